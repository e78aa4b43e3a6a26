// `diatile pattern` over several frequencies or steering directions.
#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "antenna/cost.hpp"
#include "cli/antenna_report.hpp"
#include "cli/job.hpp"
#include "cli/pattern.hpp"
#include "cli/pattern_table.hpp"
#include "cli/ranks.hpp"

namespace diatile::cli {
namespace {

using antenna::SweepRow;

// With its text, or its JSON.
constexpr double bytes_for_a_row = 4096;

void refuse_what_needs_one_antenna(const PatternRequest& request) {
  const PatternArguments& arguments = request.arguments;
  const char* const wanted = arguments.picture.path             ? "--plot needs"
                             : request.trials                   ? "--trials needs"
                             : arguments.no_figures             ? "--no-figures needs"
                             : request.directions.is_explicit() ? "directions need"
                                                                : nullptr;
  if (wanted == nullptr) return;
  io::fail("a sweep gives a table of figures; {} one frequency and one steering direction", wanted);
}

// The case that costs most.
antenna::Antenna at_shortest_wavelength(const AntennaInputs& inputs,
                                        const antenna::SweepOptions& sweep) {
  antenna::AntennaOptions options = inputs.options;
  if (options.frequency_hz) options.frequency_hz = std::ranges::max(sweep.frequencies_hz);
  if (options.wavelength) options.wavelength = std::ranges::min(sweep.wavelengths);
  return {inputs.layout, options};
}

void save_table(const io::OutputPath& path, const std::vector<SweepRow>& rows) {
  io::OutputFile file(path);
  file.write(delimited_table(rows, separator_for(path, "a sweep")));
  file.close();
  io::OutputFile::commit(std::array{&file});
}

Tuning tuning_of_row(const SweepRow& row) {
  return {row.frequency_hz, row.wavelength, row.design, row.steer};
}

Json rows_json(const std::vector<SweepRow>& rows) {
  Json list = Json::array();
  for (const SweepRow& row : rows) {
    Json object;
    add_tuning(object, tuning_of_row(row));
    add_figures(object, row.figures);
    object["remarks"] = row.remarks;
    list.push_back(std::move(object));
  }
  return list;
}

}  // namespace

void analyse_sweep(const PatternRequest& request, const Settings& settings, Console& console) {
  refuse_what_needs_one_antenna(request);
  const std::optional<std::string>& output = request.arguments.output;
  std::optional<io::OutputPath> path;
  if (output) separator_for(path.emplace(checked_output("-o", *output, settings)), "a sweep");
  const double cases = request.antenna.cases();
  check_memory({{fmt::format("the table ({:.3g} rows)", cases), cases * bytes_for_a_row}});
  Executor executor(settings, console);

  antenna::SweepOptions options{
      {}, {}, request.antenna.steers(), request.steering, request.figures};
  (request.antenna.is_by_frequency() ? options.frequencies_hz : options.wavelengths) =
      request.antenna.band().values();
  const AntennaInputs inputs = request.antenna.read_files(console);
  const auto estimate = [&](Context& cpu) {
    const antenna::Antenna hardest = at_shortest_wavelength(inputs, options);
    return cases / settings.ranks() *
           detail::antenna::estimate_seconds(cpu, hardest, request.figures, 0);
  };
  executor.choose_for_host_data(
      estimate, static_cast<double>(std::span(inputs.layout.positions).size_bytes()));
  std::vector<SweepRow> rows;
  check_same_inputs(settings.team);
  const Outcome outcome = executor.run_on_host_data([&](Context& context) {
    rows = settings.team == nullptr
               ? antenna::sweep(context, inputs.layout, inputs.options, options)
               : antenna::sweep(context, *settings.team, inputs.layout, inputs.options, options)
                     .value_or(std::vector<SweepRow>{});
  });
  if (!settings.writes()) return;

  std::vector<std::string> remarks = inputs.remarks;
  std::ranges::move(remarks_of(rows), std::back_inserter(remarks));
  console.stop_progress();
  if (path) save_table(*path, rows);
  if (settings.json) {
    Json object = start_pattern_report(outcome, executor.threads(), inputs.layout);
    object["steering"] = request.steering == antenna::Steering::phase ? "phase" : "delay";
    object["sweep"] = rows_json(rows);
    object["output"] = output ? Json(*output) : Json();
    object["notes"] = notes_of(rows);
    object["remarks"] = remarks;
    console.report(object);
    return;
  }
  if (!path) print_to_standard_output(aligned_table(rows));
  console.summary(
      as_lines(remarks) + describe_elements(inputs.layout, inputs.options.element) +
          summary_line("Steering",
                       rows[0].steer ? describe_design(tuning_of_row(rows[0])) : "none") +
          as_lines(notes_of(rows), "Note: ") +
          closing_line(io::counted(std::ssize(rows), "row"), outcome, executor.threads(), console,
                       {path}),
      !path || path->is_standard_output());
}

}  // namespace diatile::cli
