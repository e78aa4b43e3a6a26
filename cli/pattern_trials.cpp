#include "cli/pattern_trials.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "antenna/trials/limits.hpp"
#include "cli/antenna_report.hpp"
#include "cli/options.hpp"
#include "cli/series.hpp"
#include "io/lines.hpp"

namespace diatile::cli {
namespace {

using antenna::Trials;
using detail::antenna::most_amplitude_error_db;
using detail::antenna::most_phase_error_deg;

struct TrialFigure {
  const char *key, *label;
  std::vector<double> Trials::* values;
  bool is_in_db;
};

constexpr std::array trial_figures{
    TrialFigure{"sidelobe_db", "Sidelobe, dB", &Trials::sidelobe_db, true},
    TrialFigure{"gain_change_db", "Gain change, dB", &Trials::gain_change_db, true},
    TrialFigure{"peak_change_db", "Peak change, dB", &Trials::peak_change_db, true},
    TrialFigure{"pointing_error_deg", "Pointing error, °", &Trials::pointing_error_deg, false}};

std::optional<double> if_up_to(double most, std::optional<double> value) {
  return value && *value >= 0 && *value <= most ? value : std::nullopt;
}

std::string_view without_unit(std::string_view text, std::string_view unit) {
  text = io::trimmed(text);
  return io::lowercase(text).ends_with(unit) ? text.substr(0, text.size() - unit.size()) : text;
}

std::optional<double> read_amplitude_error(std::string_view text) {
  return if_up_to(most_amplitude_error_db, read_finite(without_unit(text, "db")));
}

std::optional<double> read_phase_error(std::string_view text) {
  return if_up_to(most_phase_error_deg, read_degrees(text));
}

std::optional<double> read_percent(std::string_view text) {
  return if_up_to(100, read_finite(without_unit(text, "%")));
}

std::optional<double> read_chance(std::string_view text) {
  std::optional<double> chance = read_percent(text);
  if (chance && io::trimmed(text).ends_with('%')) *chance /= 100;
  return chance && *chance < 1 ? chance : std::nullopt;
}

antenna::Vector3 parse_position_error(const std::string& text) {
  const std::vector<std::string_view> parts = split_at(',', text);
  antenna::Vector3 errors{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    errors[axis] = read_finite(parts[axis % parts.size()]).value_or(-1);
    if (errors[axis] >= 0 && (parts.size() == 1 || parts.size() == 3)) continue;
    refuse_option("--position-error", text,
                  "a number that is not negative, in the layout's unit; or X,Y,Z, as in 0,0,0.001");
  }
  return errors;
}

std::vector<double> parse_percents(const std::string& text) {
  constexpr double most = 1001;
  const std::optional<Series> percents = read_series(text, read_percent);
  if (percents && percents->count() <= most) return percents->values();
  refuse_option("--percentiles", text,
                fmt::format("up to {} numbers from 0 to 100, as in 50,95 or 0:100:11", most));
}

std::string describe_errors(const antenna::TrialOptions& options) {
  std::vector<std::string> parts;
  const auto add = [&](double size, const char* form) {
    if (size > 0) parts.push_back(fmt::format(fmt::runtime(form), size));
  };
  add(options.amplitude_error_db, "amplitude {:g} dB rms");
  add(options.phase_error_deg, "phase {:g}° rms");
  if (const auto [x, y, z] = options.position_error; x == y && y == z) {
    add(x, "position {:g} rms along each axis");
  } else {
    parts.push_back(fmt::format("position ({:g}, {:g}, {:g}) rms", x, y, z));
  }
  add(100 * options.failures, "{:g}% failed");
  return parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string trial_cell(double value, bool is_in_db) {
  if (std::isnan(value)) return "-";
  return is_in_db ? fmt::format("{:.3f}", rounded_to(3, value)) : fmt::format("{:.3g}", value);
}

}  // namespace

std::vector<Option> TrialArguments::options() {
  return {{"--trials", "N", "Also give percentiles over N trials of these random errors", &count},
          {"--amplitude-error", "DB", "Of each element's amplitude, rms", &amplitude},
          {"--phase-error", "DEGREES", "Of its phase, rms", &phase},
          {"--position-error", "LENGTH", "Along each axis, rms, in the layout's unit; or X,Y,Z",
           &position},
          {"--failures", "P", "The chance that it fails, such as 0.02 or 2%", &failures},
          {"--seed", "N", "For the errors (default: 0)", &seed},
          {"--percentiles", "LIST", "Those to report (default: 0,5,10,50,90,95,100)", &percentiles},
          {"--trials-output", "FILE", "Each trial's figures, as .csv or .tsv", &output}};
}

std::optional<TrialRequest> parse_trials(const TrialArguments& arguments) {
  if (!arguments.count) {
    TrialArguments given = arguments;
    for (const Option& option : given.options()) {
      if (!*std::get<std::optional<std::string>*>(option.target)) continue;
      io::fail("{} is for random trials; add --trials N", option.names);
    }
    return {};
  }
  TrialRequest request{{}, parse_percents(arguments.percentiles.value_or("0,5,10,50,90,95,100"))};
  antenna::TrialOptions& options = request.options;
  options.count =
      parse_whole("--trials", arguments.count, 1, detail::antenna::most_trials).value_or(0);
  if (!arguments.amplitude && !arguments.phase && !arguments.position && !arguments.failures) {
    io::fail(
        "--trials needs errors; add --amplitude-error, --phase-error, --position-error or "
        "--failures");
  }
  options.seed = parse_seed(arguments.seed);
  options.amplitude_error_db =
      parse_with(read_amplitude_error, "--amplitude-error", arguments.amplitude,
                 fmt::format("decibels, from 0 to {}", most_amplitude_error_db))
          .value_or(0);
  options.phase_error_deg = parse_with(read_phase_error, "--phase-error", arguments.phase,
                                       fmt::format("degrees, from 0 to {}", most_phase_error_deg))
                                .value_or(0);
  options.position_error = parse_position_error(arguments.position.value_or("0"));
  options.failures = parse_with(read_chance, "--failures", arguments.failures,
                                "a chance from 0 to below 1, such as 0.02 or 2%")
                         .value_or(0);
  return request;
}

Json trials_json(const TrialRequest& request, const Trials& trials) {
  const antenna::TrialOptions& options = request.options;
  Json object;
  object["count"] = options.count;
  object["seed"] = options.seed;
  object["amplitude_error_db"] = options.amplitude_error_db;
  object["phase_error_deg"] = options.phase_error_deg;
  object["position_error"] = options.position_error;
  object["failures"] = options.failures;
  object["method"] = trials.method;
  object["percentiles"] = request.percents;
  for (const TrialFigure& figure : trial_figures) {
    for (const double percent : request.percents) {
      const double value = antenna::percentile(trials.*figure.values, percent);
      object[figure.key].push_back(std::isfinite(value) ? Json(value) : Json());
    }
  }
  object["notes"] = trials.notes;
  return object;
}

std::string describe_trials(const TrialRequest& request, const Trials& trials) {
  const auto row = [&](const char* label, const auto& cell) {
    std::string cells;
    for (const double percent : request.percents) cells += fmt::format(" {:>8}", cell(percent));
    return summary_line(label, cells);
  };
  std::string text = summary_line("Trials", fmt::format("{}, with seed {}", request.options.count,
                                                        request.options.seed)) +
                     summary_line("Errors", describe_errors(request.options)) +
                     row("Percentile", [](double percent) { return fmt::format("{:g}", percent); });
  for (const TrialFigure& figure : trial_figures) {
    text += row(figure.label, [&](double percent) {
      return trial_cell(antenna::percentile(trials.*figure.values, percent), figure.is_in_db);
    });
  }
  return text + as_lines(trials.notes, "Note: ");
}

void write_trials(io::OutputFile& file, const Trials& trials, char separator) {
  std::string text = fmt::format("trial{}failed", separator);
  for (const TrialFigure& figure : trial_figures)
    text += fmt::format("{}{}", separator, figure.key);
  for (std::size_t trial = 0; trial < trials.failed.size(); ++trial) {
    if (text.size() > 1 << 16) file.write(std::exchange(text, {}));
    text += fmt::format("\n{}{}{}", trial, separator, trials.failed[trial]);
    for (const TrialFigure& figure : trial_figures) {
      text += fmt::format("{}{}", separator, (trials.*figure.values)[trial]);
    }
  }
  file.write(text + '\n');
}

}  // namespace diatile::cli
