// What the two forms of `diatile pattern` share: one antenna, and a sweep.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/antenna_options.hpp"
#include "cli/executor.hpp"
#include "cli/pattern_directions.hpp"
#include "cli/pattern_trials.hpp"
#include "diatile/antenna/sweep.hpp"
#include "io/output_file.hpp"

namespace diatile::cli {

struct PatternArguments {
  AntennaArguments antenna;
  DirectionArguments directions;
  PictureArguments picture;
  TrialArguments trials;
  std::optional<std::string> output, tolerance, steering;
  std::optional<std::string> search_theta, search_radius, beam, max_seconds;
  bool no_figures = false;
};

/// The options, checked.
struct PatternRequest {
  const PatternArguments& arguments;
  AntennaRequest antenna;
  DirectionRequest directions;
  antenna::FigureOptions figures;
  antenna::PatternOptions pattern;
  antenna::Steering steering;
  antenna::PlotOptions picture;
  std::optional<TrialRequest> trials;
};

void analyse_one_antenna(PatternRequest& request, const Settings& settings, Console& console);
void analyse_sweep(const PatternRequest& request, const Settings& settings, Console& console);

/// Throws unless a file can be written there, and leaves standard output to --json.
io::OutputPath checked_output(std::string_view flag, const std::string& path,
                              const Settings& settings);
/// Throws unless the name suits a table. `what` is for that message.
char separator_for(const io::OutputPath& path, std::string_view what);
/// The keys that every report starts with.
Json start_pattern_report(const Outcome& outcome, int threads, const antenna::Layout& layout);
/// The last line of a summary. `what` was computed, and saved to those of `files` that are there.
std::string closing_line(const std::string& what, const Outcome& outcome, int threads,
                         const Console& console,
                         const std::vector<std::optional<io::OutputPath>>& files);

}  // namespace diatile::cli
