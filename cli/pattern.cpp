#include "cli/pattern.hpp"

#include <memory>
#include <nlohmann/json.hpp>

#include "cli/job.hpp"
#include "cli/ranks.hpp"
#include "diatile/fourier.hpp"
#include "io/lines.hpp"
#include "io/number.hpp"

namespace diatile::cli {
namespace {

constexpr const char* pattern_examples =
    R"(  diatile pattern station.csv --freq 160MHz --steer 30,45 --plot beam.png
  diatile pattern mics.xml --freq 4kHz --speed 343 --json
  diatile pattern grid.csv --wavelength 1 --taper taylor:35:5 --element cos:1 --uv 801 -o uv.npz
  diatile pattern grid.csv --wavelength 1 --cut 0,90 --theta -90:90:721 -o cuts.csv
  diatile pattern wide.csv --freq 50MHz --columns x,y,z --where station=CS002
  diatile pattern panel.csv --freq 8GHz:12GHz:5 --steer 0:60:3,0 --design 10GHz
  diatile pattern panel.csv --freq 10GHz --trials 1000 --phase-error 5 --failures 2%

A list or a START:STOP:COUNT in --freq, --wavelength or --steer, or a second --steer, gives a sweep:
a table of the figures. Without -o, directions that are asked for are printed as CSV.

)";

std::optional<double> read_pattern_tolerance(std::string_view text) {
  const std::optional<double> tolerance = read_finite(text);
  const bool fits = tolerance && *tolerance >= least_fourier_tolerance_c128 && *tolerance < 1;
  return fits ? tolerance : std::nullopt;
}

std::optional<double> read_search_angle(std::string_view text) {
  const std::optional<double> angle = read_degrees(text);
  return angle && *angle > 0 && *angle <= 180 ? angle : std::nullopt;
}

// "inf" lifts the limit.
std::optional<double> read_seconds(std::string_view text) {
  const std::optional<double> seconds = io::parse_real(text);
  return seconds && *seconds > 0 ? seconds : std::nullopt;
}

antenna::FigureOptions parse_figure_options(const PatternArguments& arguments) {
  const char* const angle = "degrees, above 0 and at most 180";
  antenna::FigureOptions options{
      parse_with(read_search_angle, "--search-theta", arguments.search_theta, angle),
      parse_with(read_search_angle, "--search-radius", arguments.search_radius, angle)};
  if (arguments.beam) options.beam = parse_angles("--beam", *arguments.beam);
  options.max_seconds =
      parse_with(read_seconds, "--max-seconds", arguments.max_seconds, "a positive number, or inf")
          .value_or(options.max_seconds);
  return options;
}

antenna::PatternOptions parse_pattern_options(const PatternArguments& arguments,
                                              double co_polar_deg) {
  const antenna::PatternOptions defaults;
  return {parse_with(read_pattern_tolerance, "--tolerance", arguments.tolerance,
                     fmt::format("at least {} and below 1", least_fourier_tolerance_c128))
              .value_or(defaults.tolerance),
          co_polar_deg};
}

antenna::Steering parse_steering(const PatternArguments& arguments) {
  const std::string name = io::lowercase(arguments.steering.value_or("phase"));
  if (name == "phase") return antenna::Steering::phase;
  if (name != "delay") refuse_option("--steering", *arguments.steering, "phase or delay");
  if (!arguments.antenna.design) return antenna::Steering::delay;
  io::fail("--design is for phase shifters, so it does not go with --steering delay");
}

ExitStatus run_pattern(const PatternArguments& arguments, const Settings& settings,
                       Console& console) {
  const antenna::PlotOptions picture = parse_picture(arguments.picture);
  PatternRequest request{arguments,
                         AntennaRequest(arguments.antenna),
                         DirectionRequest(arguments.directions, arguments.picture, picture),
                         parse_figure_options(arguments),
                         parse_pattern_options(arguments, picture.co_polar_deg),
                         parse_steering(arguments),
                         picture,
                         parse_trials(arguments.trials)};
  const AntennaArguments& files = arguments.antenna;
  const int piped = (files.layout == "-") + (files.weights == "-") + (files.element == "-") +
                    (arguments.directions.file == "-");
  if (piped > 1) io::fail("only one of the files can be -, which is standard input");

  if (request.antenna.is_sweep()) {
    analyse_sweep(request, settings, console);
  } else {
    if (!request.trials) refuse_several_ranks(settings, "a pattern with no sweep and no trials");
    analyse_one_antenna(request, settings, console);
  }
  return ExitStatus::done;
}

}  // namespace

io::OutputPath checked_output(std::string_view flag, const std::string& path,
                              const Settings& settings) {
  io::OutputPath checked(path);
  if (!settings.json || !checked.is_standard_output()) return checked;
  io::fail("--json keeps standard output for its report; give {} a file", flag);
}

char separator_for(const io::OutputPath& path, std::string_view what) {
  const std::optional<io::Format> format = io::format_of_name(path.name());
  if (format == io::Format::tsv) return '\t';
  if (format == io::Format::csv || (!format && path.is_stream())) return ',';
  io::fail("{}: {} is a table; use .csv or .tsv", path.name(), what);
}

Json start_pattern_report(const Outcome& outcome, int threads, const antenna::Layout& layout) {
  Json object;
  object["command"] = "pattern";
  object["device"] = to_string(outcome.context->device());
  object["seconds"] = outcome.seconds;
  object["threads"] = threads;
  object["elements"] = layout.positions.size();
  return object;
}

std::string closing_line(const std::string& what, const Outcome& outcome, int threads,
                         const Console& console,
                         const std::vector<std::optional<io::OutputPath>>& files) {
  std::string written;
  for (const auto& file : files) {
    if (!file || file->is_standard_output()) continue;
    written += (written.empty() ? ", written to " : " and ") + file->name();
  }
  const Device device = outcome.context->device();
  return fmt::format("pattern: {} in {} on {}{}{}\n", what, describe_seconds(outcome.seconds),
                     to_string(device),
                     device.is_cuda() ? "" : " (" + io::counted(threads, "thread") + ")",
                     console.describe_ranks() + written);
}

Command pattern_command() {
  const auto arguments = std::make_shared<PatternArguments>();
  const std::vector<Option> results{
      {"-o,--output", "FILE", "The complex pattern, as .npz or .csv; a sweep, as .csv or .tsv",
       &arguments->output},
      {"--co-polar", "AXIS", "Ludwig-3 co-polar direction: x (the default), y, or φ in degrees",
       &arguments->picture.co_polar},
      {"--tolerance", "NUMBER", "The largest error in -o, over Σ|weights| (default: 1e-9)",
       &arguments->tolerance}};
  const std::vector<Option> picture = arguments->picture.options(
      "A .png or .svg picture; --uv (default: 1024) and --zoom set its map");
  const std::vector<Option> figures{
      {"--search-theta", "DEGREES", "Seek lobes up to this θ (default: 90)",
       &arguments->search_theta},
      {"--search-radius", "DEGREES", "Seek lobes no further than this from the beam",
       &arguments->search_radius},
      {"--beam", "THETA,PHI", "Take the lobe that holds this direction for the beam",
       &arguments->beam},
      {"--max-seconds", "S", "The most that the directivity or the search may cost (default: 20)",
       &arguments->max_seconds},
      {"--no-figures", "", "Only compute the pattern", &arguments->no_figures},
      {"--steering", "KIND", "In a sweep: phase (the default), or delay for true time delay",
       &arguments->steering}};
  std::vector<Option> options = arguments->antenna.options();
  for (const std::vector<Option>& group :
       {arguments->directions.options(arguments->picture), results, picture, figures,
        arguments->trials.options()}) {
    options.insert(options.end(), group.begin(), group.end());
  }
  return {"pattern",
          "An array's pattern, directivity, beamwidths, sidelobes and picture",
          std::string(pattern_examples) + angle_convention,
          options,
          [arguments](const Settings& settings, Console& console) {
            return run_pattern(*arguments, settings, console);
          },
          true};
}

}  // namespace diatile::cli
