#include "io/skipped_lines.hpp"

#include <algorithm>

namespace diatile::io {
namespace {

bool is_overflow(const Cell& cell) { return cell.text.size() >= 3 && is_hashes(cell.text); }

bool could_be_row_with_overflow(std::string_view line, const TableLayout& layout,
                                const Reading& reading) {
  std::vector<Cell> cells;
  const std::size_t width = split_cells(trimmed(line), layout.separator, cells);
  // A comment has words between blanks, but hardly a row's commas or semicolons.
  if (layout.separator != Separator::blanks && width == layout.columns && !cells.empty() &&
      is_overflow(cells.front())) {
    return true;
  }
  return cells.size() >= layout.columns && std::ranges::any_of(cells, is_overflow) &&
         std::ranges::all_of(cells, [&](const Cell& cell) {
           return is_overflow(cell) || reading.takes(cell.text);
         });
}

void warn_of_overflow(const InputFile& text, const TableLayout& layout, const Warn& warn) {
  if (text.bytes.find("###") == npos) return;
  std::optional<Line> suspect;
  Lines lines(text.bytes);
  while (const auto line = lines.next()) {
    if (line->text.find('#') == npos) continue;
    if (could_be_row_with_overflow(line->text, layout, text.reading)) {
      if (!suspect) suspect = line;
    } else if (trimmed(line->text).starts_with('#')) {
      return;  // No spreadsheet wrote this comment, so the others are rules round it.
    }
  }
  if (!suspect) return;
  warn(
      fmt::format("{}:{}: {} is read as a comment from its first #, but a spreadsheet writes ### "
                  "for a number that is too wide for its column",
                  text.name, suspect->number, excerpt(suspect->text)));
}

// Those below the last row are left over from a spreadsheet's formatting.
void warn_of_empty_row(const InputFile& text, const TableLayout& layout, const Warn& warn) {
  const auto separator = static_cast<char>(layout.visible_separator());
  if (separator == ' ') return;
  const std::string filler{separator, ' ', '\t'};
  Lines lines(text.bytes);
  while (const auto line = lines.next()) {
    if (line->number <= layout.last_title_line || line->text.find_first_not_of(filler) != npos ||
        line->text.find(separator) == npos) {
      continue;
    }
    while (const auto later = lines.next_content()) {
      if (later->text.find_first_not_of(filler) == npos) continue;
      warn(fmt::format("{}:{}: a row of empty cells is skipped", text.name, line->number));
      return;
    }
  }
}

}  // namespace

void check_octave_comments(const InputFile& text) {
  if (text.bytes.find("# type: ") == npos) return;
  int variables = 0;
  bool after_name = false;
  Lines lines(text.bytes);
  while (const auto line = lines.next()) {
    std::string_view rest = trimmed(line->text);
    if (consume(rest, "# type: ")) {
      if (after_name && ++variables > 1) {
        fail_at(text.name, line->number, "a second Octave variable; save each in its own file");
      }
      if ((rest.find("sparse ") != npos && rest.ends_with(" matrix")) ||
          rest.ends_with("diagonal matrix") || rest.ends_with("permutation matrix") ||
          (after_name && (rest == "range" || rest == "double_range"))) {
        fail_at(text.name, line->number,
                "Octave's {} is not stored row by row; save it with dlmwrite(file, full(x))",
                excerpt(rest));
      }
    } else if (variables > 0 && rest.starts_with("# ndims: ")) {
      fail_at(text.name, line->number,
              "Octave has listed this array in one column; save a matrix with dlmwrite(file, x)");
    }
    after_name = rest.starts_with("# name: ");
  }
}

void check_lines_are_rows(const InputFile& text) {
  check_octave_comments(text);
  if (text.bytes.find('"') == npos) return;
  Lines lines(text.bytes);
  while (const auto line = lines.next_content()) {
    if (!has_open_quote(line->text)) continue;
    fail_at(text.name, line->number,
            "a quote is not closed on this line; if a cell holds a line break, remove that");
  }
}

void warn_of_label_as_comment(const InputFile& text, Separator separator, std::size_t width,
                              Index heading, const Warn& warn) {
  if (separator == Separator::blanks) return;
  std::vector<Cell> cells;
  Lines lines(text.bytes);
  while (const auto line = lines.next()) {
    const std::string_view row = trimmed(line->text);
    // A blank after the mark shows that a comment was meant.
    if (line->number <= heading || row.size() < 2 || is_blank(row[1]) || Lines(row).next_content())
      continue;
    split_cells(row, separator, cells);
    const auto is_number = [&](const Cell& cell) { return text.reading.takes(cell.text); };
    if (cells.size() != width || std::ranges::none_of(cells, is_number)) continue;
    warn(fmt::format("{}:{}: {} is skipped as a comment; if it is a row, put its label in quotes",
                     text.name, line->number, excerpt(row)));
    return;
  }
}

void warn_of_skipped_rows(const InputFile& text, const TableLayout& layout, const Warn& warn) {
  warn_of_empty_row(text, layout, warn);
  warn_of_overflow(text, layout, warn);
}

std::string describe_title(Index title_lines, Index line) {
  return fmt::format("skipped {} of text above line {}", counted(title_lines, "line"), line);
}

}  // namespace diatile::io
