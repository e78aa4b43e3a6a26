// GRASP's spherical cuts. Each is a line of text, a line of parameters, and a row for each angle.
#include <array>
#include <set>

#include "antenna/files/element_formats.hpp"
#include "antenna/files/polarisation.hpp"
#include "antenna/files/solver_rows.hpp"

namespace diatile::detail::antenna {
namespace {

constexpr std::string_view cut_parameters = "V_INI V_INC V_NUM C ICOMP ICUT NCOMP";

struct CutHeader {
  Index line = 0;
  double start = 0, step = 0;
  Index count = 0;
  double constant = 0;
  FieldBasis basis = FieldBasis::spherical;
  bool is_conical = false;
  std::size_t components = 2;
};

FieldBasis basis_of_icomp(const io::InputFile& text, Index line, double icomp) {
  if (icomp == 1) return FieldBasis::spherical;
  if (icomp == 2) return FieldBasis::circular;
  if (icomp == 3) return FieldBasis::ludwig3;
  constexpr std::array<std::string_view, 6> others{
      "the axes of the polarisation ellipse", "ratios of Eθ and Eφ",
      "ratios of the circular components",    "ratios of the co- and cross-polar components",
      "ratios of the ellipse's axes",         "total power and a ratio"};
  const std::string_view meaning = icomp >= 4 && icomp <= 9
                                       ? others[static_cast<std::size_t>(icomp) - 4]
                                   : icomp < 0 ? "components in another coordinate system"
                                               : "no known pair of components";
  io::fail_at(text.name, line,
              "ICOMP {} stands for {}; export the cuts with ICOMP 1 (θ and φ), 2 (circular) or 3 "
              "(Ludwig-3)",
              icomp, meaning);
}

CutHeader cut_header(const io::InputFile& text, const io::Line& line) {
  // Old files leave out NCOMP.
  const bool is_short = numbers_in_row(line.text).value_or(std::vector<double>{}).size() == 6;
  std::vector<double> numbers = required_numbers(text, line, is_short ? 6 : 7, cut_parameters);
  numbers.resize(7, 2);
  if (numbers[5] != 1 && numbers[5] != 2) {
    io::fail_at(text.name, line.number, "ICUT must be 1 (polar) or 2 (conical), not {}",
                numbers[5]);
  }
  if (numbers[6] != 2 && numbers[6] != 3) {
    io::fail_at(text.name, line.number, "NCOMP must be 2 or 3, not {}", numbers[6]);
  }
  const CutHeader header{line.number,     numbers[0],
                         numbers[1],      required_count(text, line, numbers[2], "V_NUM"),
                         numbers[3],      basis_of_icomp(text, line.number, numbers[4]),
                         numbers[5] == 2, static_cast<std::size_t>(numbers[6])};
  const double stop = header.start + header.step * (numbers[2] - 1);
  if (std::max(std::abs(header.start), std::abs(stop)) > 720 ||
      (header.count > 1 && header.step == 0)) {
    io::fail_at(text.name, line.number, "a cut cannot go from {}° to {}° in {}", header.start, stop,
                io::counted(header.count, "value"));
  }
  return header;
}

// Null at the end of the file.
std::optional<CutHeader> next_cut_header(const io::InputFile& text, io::Lines& lines) {
  bool has_title = false;
  while (const auto line = lines.next()) {
    if (io::trimmed(line->text).empty()) continue;
    const auto numbers = numbers_in_row(line->text);
    // A title may be anything, even a number or two.
    if (has_title || (numbers && numbers->size() >= 4)) return cut_header(text, *line);
    has_title = true;
  }
  if (has_title) {
    io::fail_at(text.name, last_line_number(text), "the file ends before {}", cut_parameters);
  }
  return std::nullopt;
}

void read_cut_rows(const io::InputFile& text, io::Lines& lines, const CutHeader& header,
                   std::vector<ElementSample>& samples) {
  for (Index row = 0; row < header.count; ++row) {
    const auto line = lines.next_content();
    if (!line) {
      io::fail_at(text.name, last_line_number(text),
                  "the file ends after {} of the {} rows that line {} promises", row, header.count,
                  header.line);
    }
    const std::vector<double> e = required_numbers(
        text, *line, 2 * header.components,
        fmt::format("row {} of the {} that line {} promises", row + 1, header.count, header.line));
    const double angle = header.start + header.step * static_cast<double>(row);
    const Angles at =
        header.is_conical ? Angles{header.constant, angle} : Angles{angle, header.constant};
    samples.push_back(sample_in_basis(header.basis, at, {e[0], e[1]}, {e[2], e[3]}));
  }
}

}  // namespace

bool is_grasp_cut(const io::InputFile& text) {
  io::Lines lines(text.bytes);
  const auto next_width = [&]() -> std::size_t {
    const auto line = lines.next_content();
    return line ? numbers_in_row(line->text).value_or(std::vector<double>{}).size() : 0;
  };
  std::size_t parameters = next_width();
  if (parameters < 4) parameters = next_width();
  const std::size_t row = next_width();
  return (parameters == 7 && (row == 4 || row == 6)) || (parameters == 6 && row == 4);
}

ElementTables parse_grasp_cut(const io::InputFile& text, const io::Warn& warn) {
  io::Lines lines(text.bytes);
  ElementTable table;
  std::set<std::pair<bool, double>> seen;
  Index repeat_line = 0;
  bool has_radial = false;
  while (const std::optional<CutHeader> header = next_cut_header(text, lines)) {
    if (repeat_line == 0 && !seen.emplace(header->is_conical, header->constant).second) {
      repeat_line = header->line;
    }
    std::vector<ElementSample> unused;
    read_cut_rows(text, lines, *header, repeat_line == 0 ? table.samples : unused);
    has_radial = has_radial || header->components == 3;
  }
  if (table.samples.empty()) fail("{}: the file holds no cuts", text.name);
  check_last_number(text);
  if (repeat_line != 0) {
    warn(
        fmt::format("{}:{}: the cuts start again here, as for another frequency; the file names no "
                    "frequencies, so only the first set is used",
                    text.name, repeat_line));
  }
  if (has_radial) {
    warn(fmt::format("{}: the third, radial, component is left out, since a far field has none",
                     text.name));
  }
  return {table};
}

}  // namespace diatile::detail::antenna
