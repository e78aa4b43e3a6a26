// This process among the ranks of a job: how they start together, and end with one message.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "cli/command.hpp"
#include "cli/launcher.hpp"

namespace diatile::cli {

inline constexpr const char* not_split =
    "multiple precision is not split, so more ranks gain nothing";

struct Ending {
  ExitStatus status = ExitStatus::done;
  std::string error;  ///< If it is still to be printed.
};

/// A process that is alone passes through all of this unchanged.
class Ranks {
 public:
  /// On every rank but 0, the program is silent from now on.
  explicit Ranks(Console& console);

  /// Starts MPI, and throws unless it is there and all ranks have these arguments.
  void join(std::span<const char* const> arguments);
  /// Throws unless the ranks can share the command. It must follow `join`.
  void share(const Command& command, Settings& settings);
  /// Every rank calls this last. Rank 0 prints the error, whichever rank had it.
  ExitStatus end(const Ending& own);

 private:
  void hear_endings();
  void stop_if_any_failed();
  ExitStatus end_for_all();

  Console& console_;
  std::optional<Launch> launch_;
  std::unique_ptr<World> world_;
  std::optional<std::string> refusal_;  // Why there is no world, though there is a launch.
  Ending ending_;                       // On rank 0, the job's.
  int ended_ = 0;                       // Of the other ranks.
};

/// Every rank calls this before the work that it shares. Throws on all if their files differ.
void check_same_inputs(Team* team);

/// For a form of a subcommand that cannot be split. `what` starts the message.
void refuse_several_ranks(const Settings& settings, std::string_view what);

}  // namespace diatile::cli
