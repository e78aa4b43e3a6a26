// What a subcommand is. It lists its options as data, so only parser.cpp compiles CLI11.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/console.hpp"
#include "diatile/team.hpp"

namespace diatile::cli {

enum class ExitStatus : std::uint8_t { done, answer_is_no, bad_input, out_of_resources };

/// The options of every subcommand.
struct Settings {
  std::optional<std::string> device, threads;
  std::int64_t memory_limit = 0;  ///< Of the subcommands that have --memory; 0 is none.
  bool json = false;
  Team* team = nullptr;  ///< If mpirun started more than one rank. Only rank 0 writes and reports.
  int rank_on_node = 0;  ///< With a team, it picks the GPU.
  int default_threads = 0;  ///< Without --threads. 0 is the library's default.

  [[nodiscard]] int ranks() const { return team == nullptr ? 1 : team->size(); }
  /// Whether this process writes the results.
  [[nodiscard]] bool writes() const { return team == nullptr || team->rank() == 0; }
};

struct Option {
  /// "-o,--output", or a positional argument's "A". A word may have one dash, as fplll's -of has.
  std::string names;
  std::string value;  ///< What the help calls its value.
  std::string help;   ///< If it is empty, the help leaves the option out.
  /// A required value, an optional one, one that may be repeated, or a flag.
  std::variant<std::string*, std::optional<std::string>*, std::vector<std::string>*, bool*> target;
};

struct Command {
  std::string name, summary, examples;
  std::vector<Option> options;
  /// Owns the options' targets.
  std::function<ExitStatus(const Settings&, Console&)> run;
  bool splits = false;  ///< Whether several ranks can share it.
};

Command adb_command();
Command gram_command();
Command transpose_command();
Command ratios_command();
Command ldl_command();
Command lstsq_command();
Command gso_command();
Command lll_command();
Command fourier_sum_command();
Command layout_command();
Command pattern_command();
Command synthesize_command();
Command kernels_command();
Command devices_command();

/// Fills in the targets and returns the chosen command, or null after printing help or the version.
/// Bad usage throws ValueError.
const Command* parse_arguments(int argc, const char* const* argv,
                               const std::vector<Command>& commands, Settings& settings);

}  // namespace diatile::cli
