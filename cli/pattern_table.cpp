#include "cli/pattern_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "cli/antenna_report.hpp"

namespace diatile::cli {
namespace {

using antenna::SweepRow;

constexpr double missing_figure = std::numeric_limits<double>::quiet_NaN();

struct TableCell {
  const char* key;      // In a file.
  const char* heading;  // For people, or null to leave it out.
  const char* format;
  double value;
};

std::vector<TableCell> cells_of(const SweepRow& row) {
  const antenna::Figures& figures = row.figures;
  const antenna::Angles nowhere{missing_figure, missing_figure};
  const antenna::Angles steer = row.steer.value_or(nowhere);
  const antenna::Lobe sidelobe = figures.sidelobe.value_or(antenna::Lobe{nowhere, missing_figure});
  const auto known = [](std::optional<double> value) { return value.value_or(missing_figure); };
  return {
      {"frequency_hz", nullptr, nullptr, known(row.frequency_hz)},
      {"wavelength", "wavelength", "{:.6g}", row.wavelength},
      {"steer_theta_deg", "steer θ", "{:.6g}", steer.theta_deg},
      {"steer_phi_deg", "φ", "{:.6g}", steer.phi_deg},
      {"peak_theta_deg", "peak θ", "{:.3f}", figures.peak.theta_deg},
      {"peak_phi_deg", "φ", "{:.3f}", figures.peak.phi_deg},
      {"peak_db", nullptr, nullptr, figures.peak_db},
      {"directivity_dbi", "dBi", "{:.3f}", known(figures.directivity_dbi)},
      {"steered_directivity_dbi", "steered dBi", "{:.3f}", known(figures.steered_directivity_dbi)},
      {"beamwidth_1_deg", "width 1", "{:#.5g}", known(figures.beamwidth_deg[0])},
      {"beamwidth_2_deg", "width 2", "{:#.5g}", known(figures.beamwidth_deg[1])},
      {"sidelobe_db", "sidelobe dB", "{:.2f}", sidelobe.level_db},
      {"sidelobe_theta_deg", nullptr, nullptr, sidelobe.at.theta_deg},
      {"sidelobe_phi_deg", nullptr, nullptr, sidelobe.at.phi_deg},
      {"grating_lobes", "grating lobes", "{}", static_cast<double>(figures.grating_lobes.size())}};
}

std::string rounded_text(const TableCell& cell) {
  if (std::isnan(cell.value)) return "-";
  std::string text = fmt::format(fmt::runtime(cell.format), cell.value);
  if (text.starts_with('-') && text.find_first_not_of("-0.") == std::string::npos) text.erase(0, 1);
  return text;
}

std::size_t width_on_screen(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

// "row 3", or "rows 1 to 4, 7".
std::string describe_rows(const std::vector<std::size_t>& numbers) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    runs.push_back(first == last ? fmt::format("{}", numbers[first])
                                 : fmt::format("{} to {}", numbers[first], numbers[last]));
  }
  return fmt::format("{} {}", numbers.size() == 1 ? "row" : "rows", fmt::join(runs, ", "));
}

std::vector<std::string> merged_lines(const std::vector<SweepRow>& rows,
                                      std::vector<std::string> (*lines_of)(const SweepRow&)) {
  std::vector<std::string> lines;
  std::map<std::string, std::vector<std::size_t>> rows_with;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const std::string& line : lines_of(rows[row])) {
      if (!rows_with.contains(line)) lines.push_back(line);
      rows_with[line].push_back(row + 1);
    }
  }
  for (std::string& line : lines) {
    const std::vector<std::size_t>& numbers = rows_with[line];
    if (numbers.size() < rows.size()) line.insert(0, describe_rows(numbers) + ": ");
  }
  return lines;
}

}  // namespace

std::string aligned_table(const std::vector<SweepRow>& rows) {
  std::vector<std::vector<std::string>> lines(1);
  lines[0].assign(rows[0].frequency_hz ? 1 : 0, "frequency");
  for (const TableCell& cell : cells_of(rows[0])) {
    if (cell.heading != nullptr) lines[0].emplace_back(cell.heading);
  }
  for (SweepRow row : rows) {
    row.figures.peak = rounded_angles(row.figures.peak, 3);
    std::vector<std::string>& line = lines.emplace_back();
    if (row.frequency_hz) line.push_back(describe_frequency(*row.frequency_hz));
    for (const TableCell& cell : cells_of(row)) {
      if (cell.heading != nullptr) line.push_back(rounded_text(cell));
    }
  }

  std::vector<std::size_t> widths(lines[0].size());
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      widths[i] = std::max(widths[i], width_on_screen(line[i]));
    }
  }
  std::string text;
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      text.append(widths[i] - width_on_screen(line[i]) + (i == 0 ? 0 : 2), ' ').append(line[i]);
    }
    text += '\n';
  }
  return text;
}

std::string delimited_table(const std::vector<SweepRow>& rows, char separator) {
  std::string text;
  for (const TableCell& cell : cells_of(rows[0])) text.append(cell.key).push_back(separator);
  text.back() = '\n';
  for (const SweepRow& row : rows) {
    for (const TableCell& cell : cells_of(row)) text += fmt::format("{}{}", cell.value, separator);
    text.back() = '\n';
  }
  return text;
}

std::vector<std::string> notes_of(const std::vector<SweepRow>& rows) {
  return merged_lines(rows, [](const SweepRow& row) { return row.figures.notes; });
}

std::vector<std::string> remarks_of(const std::vector<SweepRow>& rows) {
  return merged_lines(rows, [](const SweepRow& row) { return row.remarks; });
}

}  // namespace diatile::cli
