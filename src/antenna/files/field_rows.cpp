#include "antenna/files/field_rows.hpp"

#include <algorithm>
#include <cmath>

#include "antenna/files/element_formats.hpp"
#include "antenna/files/solver_rows.hpp"
#include "io/cells.hpp"
#include "io/decimal_marks.hpp"
#include "io/lines.hpp"
#include "io/number.hpp"

namespace diatile::detail::antenna {
namespace {

struct FieldHeader {
  io::Line line;
  std::vector<FieldColumn> columns;
  io::Lines rest;
  bool is_comment = false;
};

bool names_theta(const std::vector<FieldColumn>& columns) {
  return columns.size() > 1 &&
         std::ranges::find(columns, FieldRole::theta, &FieldColumn::role) != columns.end();
}

// Unlike a title, which may hold a number too.
bool is_field_row(std::string_view line) {
  const auto digits = std::ranges::count_if(line, io::is_digit);
  const auto letters = std::ranges::count_if(line, [](char c) { return c >= 'A' && c <= 'z'; });
  return digits > letters || (digits > 0 && io::is_digit(io::trimmed(line)[0]) &&
                              line.find_first_of(",;\t") != io::npos);
}

// The last line above the rows that names θ. It may be a comment, as NumPy writes it, if no other
// does.
std::optional<FieldHeader> find_field_header(const io::InputFile& text) {
  constexpr Index most_lines = 1000;
  std::optional<FieldHeader> header;
  io::Lines lines(text.bytes);
  for (auto line = lines.next(); line && line->number <= most_lines; line = lines.next()) {
    std::string_view names = line->text;
    const std::size_t start = std::min(names.find_first_not_of(" \t#%!/"), names.size());
    const bool is_comment = !io::trimmed(names.substr(0, start)).empty();
    if (is_comment) names.remove_prefix(start);
    if (is_field_row(names)) {
      if (header && !is_comment) break;
      continue;
    }
    if (is_comment && header && !header->is_comment) continue;
    std::vector<FieldColumn> columns = field_columns(names.substr(0, names.find(" #")));
    if (names_theta(columns)) header = {*line, std::move(columns), lines, is_comment};
  }
  return header;
}

// Passes rules such as "-----", and takes a line such as "deg,deg,dB" as part of the names.
void read_below_header(FieldHeader& header) {
  for (io::Lines ahead = header.rest; const auto line = ahead.next_content(); header.rest = ahead) {
    if (line->text.find_first_not_of("-=_ \t,;") == io::npos) continue;
    if (std::ranges::any_of(line->text, io::is_digit)) return;
    const std::vector<FieldColumn> units = field_columns(line->text);
    if (units.size() > header.columns.size()) return;
    for (std::size_t i = 0; i < units.size(); ++i) {
      header.columns[i] = field_column(header.columns[i].name + " " + units[i].name);
    }
  }
}

// Rows need not be separated as the header is.
io::Separator field_separator(std::string_view row, std::size_t width) {
  if (row.find(';') != io::npos) return io::Separator::semicolon;
  std::vector<io::Cell> cells;
  io::split_cells(row, io::Separator::comma, cells);
  // A tab within a cell shows that the comma is a decimal mark.
  const auto has_tab = [](const io::Cell& cell) { return cell.text.find('\t') != io::npos; };
  if (cells.size() == width && std::ranges::none_of(cells, has_tab)) return io::Separator::comma;
  const bool has_commas = cells.size() > 1;
  if (row.find('\t') != io::npos) {
    io::split_cells(row, io::Separator::tab, cells);
    if (cells.size() == width) return io::Separator::tab;
  }
  io::split_cells(io::trimmed(row), io::Separator::blanks, cells);
  return has_commas && cells.size() != width ? io::Separator::comma : io::Separator::blanks;
}

std::complex<double> field_cell(const io::InputFile& text, Index line, const FieldColumn& column,
                                std::string_view cell) {
  const std::optional<io::Number> number = io::parse_number(cell);
  const auto refuse = [&](std::string_view why) {
    io::fail_at(text.name, line, "column {} {}", io::excerpt(column.name), why);
  };
  if (!number) {
    const std::string why = io::why_not_a_number(cell);
    refuse(why.substr(0, why.find(", or nan")));
    return {};
  }
  const std::complex<double> value = number->value * column.scale;
  if (value.imag() != 0 && !std::isnan(value.imag()) && column.role != FieldRole::value) {
    refuse(fmt::format("holds {}, but must be real", io::excerpt(cell)));
  }
  const bool is_silence = column.is_db && std::isinf(value.real()) && value.real() < 0;
  if (!is_silence && !std::isfinite(std::abs(value))) {
    refuse(fmt::format("holds {}, which is not finite", io::excerpt(cell)));
  }
  return value;
}

}  // namespace

bool is_field_table(const io::InputFile& text) { return find_field_header(text).has_value(); }

FieldRows read_field_rows(const io::InputFile& text, const io::Warn& warn) {
  std::optional<FieldHeader> header = find_field_header(text);
  if (!header) {
    fail(
        "{}: this is not an HFSS .ffd, NEC output or a GRASP .cut, and has no header that names "
        "theta; start a table with a line such as "
        "\"theta,phi,etheta_re,etheta_im,ephi_re,ephi_im\" "
        "or \"theta,phi,gain_db\"",
        text.name);
  }
  read_below_header(*header);
  FieldRows rows{header->line.number, std::move(header->columns), {}, {}};
  const std::size_t width = rows.columns.size();
  rows.values.resize(width);

  const auto first = io::Lines(header->rest).next_content();
  if (!first) io::fail_at(text.name, rows.header_line, "no rows follow the header");
  const io::Separator separator = field_separator(first->text, width);
  io::DecimalMarks marks(text.name, separator);
  std::vector<io::Cell> cells;
  while (const auto line = header->rest.next_content()) {
    const std::size_t found =
        io::split_cells(separator == io::Separator::blanks ? io::trimmed(line->text) : line->text,
                        separator, cells);
    if (cells.empty()) continue;
    if (cells.size() > width || found < width) {
      io::fail_at(text.name, line->number, "this row has {}, but the header, on line {}, has {}",
                  io::counted(std::ssize(cells), "value"), rows.header_line,
                  io::counted(std::ssize(rows.columns), "name"));
    }
    cells.resize(width);
    for (std::size_t i = 0; i < width; ++i) {
      if (rows.columns[i].role <= FieldRole::unneeded) continue;
      rows.values[i].push_back(field_cell(text, line->number, rows.columns[i], cells[i].text));
      marks.observe(cells[i].text, line->number);
    }
    rows.lines.push_back(line->number);
  }
  if (rows.lines.empty()) io::fail_at(text.name, rows.header_line, "no rows follow the header");
  marks.conclude(warn);
  check_last_number(text);
  return rows;
}

}  // namespace diatile::detail::antenna
