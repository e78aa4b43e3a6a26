#include "io/table_layout.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "io/number.hpp"

namespace diatile::io {
namespace {

// In this order, 1,5;2,5 has two cells, 1,5 has two, and 1,5 2,5 has two.
constexpr std::array separators{Separator::comma, Separator::semicolon, Separator::blanks};

auto is_number_by(const Reading& reading) {
  return [&reading](const Cell& cell) { return reading.takes(cell.text); };
}
bool is_value(const Cell& cell) { return looks_like_value(cell.text); }

bool holds(std::string_view text, Separator separator) {
  return text.find(static_cast<char>(separator)) != std::string_view::npos;
}

std::vector<Cell> cells_of(const Line& line, Separator separator) {
  std::vector<Cell> cells;
  split_cells(line.text, separator, cells);
  return cells;
}

// "7 x" and "x 7 8" are, but "Run 7" is not.
bool is_mostly_numbers(const std::vector<Cell>& cells, const Reading& reading) {
  if (cells.empty()) return false;
  const auto is_number = is_number_by(reading);
  const auto numbers = std::ranges::count_if(cells, is_number);
  return 2 * numbers + (is_number(cells.front()) ? 1 : 0) > std::ssize(cells);
}

Separator likely_separator(std::string_view line) {
  for (const Separator separator : {Separator::semicolon, Separator::tab, Separator::comma}) {
    if (holds(line, separator)) return separator;
  }
  return Separator::blanks;
}

std::optional<TableLayout> layout_starting_at(const Lines& place, const Line& line,
                                              std::optional<Separator> declared,
                                              const Reading& reading) {
  for (const Separator separator : separators) {
    if (declared ? separator != *declared
                 : separator != Separator::blanks && !holds(line.text, separator)) {
      continue;
    }
    const std::vector<Cell> cells = cells_of(line, separator);
    std::span<const Cell> numbers = cells;
    while (separator == Separator::blanks && !numbers.empty() && numbers.front().is_absent()) {
      numbers = numbers.subspan(1);
    }
    if (!numbers.empty() && std::ranges::all_of(numbers, is_number_by(reading))) {
      return TableLayout{place,          line, separator, cells.size() - numbers.size(),
                         numbers.size(), 0,    {}};
    }
  }
  return {};
}

[[noreturn]] void refuse_row(
    const InputFile& file, const Line& line, std::span<const Cell> cells,
    std::string_view advice = " (if this line is a title or header, start it with #)") {
  const auto bad = std::ranges::find_if_not(cells, is_number_by(file.reading));
  if (bad == cells.end()) fail_at(file.name, line.number, "the line mixes kinds of separator");
  const bool unnamed_index = bad == cells.begin() && bad->text.empty() && cells.size() > 1 &&
                             (cells[1].text == "0" || !is_value(cells[1]));
  fail_at(file.name, line.number, "column {} {}{}", bad - cells.begin() + 1,
          file.reading.why_not(bad->text),
          unnamed_index ? "; if that column holds row labels, as pandas and R write them, save "
                          "the table without them"
          : bad->text.empty() || is_hashes(bad->text) || bad->text.find('|') != npos ||
                  (!file.reading.remedy.empty() && exact_spelling(bad->text))
              ? ""
              : advice);
}

[[noreturn]] void refuse_text_without_rows(const InputFile& file) {
  // A title may hold a number, so the line with the most values is the likeliest row.
  Line likeliest;
  std::ptrdiff_t most = 0;
  Lines lines(file.bytes);
  while (const auto line = lines.next_content()) {
    const auto values =
        std::ranges::count_if(cells_of(*line, likely_separator(line->text)), is_value);
    if (values > most) {
      most = values;
      likeliest = *line;
    }
  }
  if (most == 0) {
    fail("{}: the file {}", file.name, file.bytes.empty() ? "is empty" : "holds no numbers");
  }
  try {
    refuse_row(file, likeliest, cells_of(likeliest, likely_separator(likeliest.text)),
               "; every column must hold numbers, so save the table without labels");
  } catch (const ValueError& error) {
    throw LabelError(error.what());
  }
}

void check_spaces_between_tabs(const InputFile& file, const TableLayout& layout, const Warn& warn) {
  const Line& row = layout.first_row;
  if (layout.visible_separator() != Separator::tab) return;
  for (const Cell& cell : cells_of(row, Separator::tab)) {
    if (!has_digit_groups(cell.text)) continue;
    warn(fmt::format("{}:{}: the space in {} is read as separating columns, not thousands",
                     file.name, row.number, excerpt(cell.text)));
    return;
  }
}

// The checks of the lines above the first row.
class Heading {
 public:
  Heading(const InputFile& file, TableLayout& layout, const Warn& warn)
      : file_(file),
        layout_(layout),
        warn_(warn),
        row_(cells_of(layout.first_row, layout.separator)) {}

  void check() {
    // A line of names closes the title: whatever stands above it is not a row.
    std::optional<std::pair<Line, std::vector<Cell>>> suspect;
    std::optional<Line> last;
    Lines lines(file_.bytes);
    for (auto line = lines.next_content(); line && line->number < layout_.first_row.number;
         line = lines.next_content()) {
      const std::vector<Cell> cells = cells_of(*line, separator_of(*line));
      if (cells.empty() || declared_separator(line->text)) continue;
      ++layout_.title_lines;
      last = line;
      // With another separator, it may be the first row that is the odd one.
      const std::vector<Cell> otherwise = cells_of(*line, likely_separator(line->text));
      if (could_be_row(cells) || is_mostly_numbers(otherwise, file_.reading)) {
        if (!suspect) suspect = {*line, could_be_row(cells) ? cells : otherwise};
      } else if (cells.size() >= layout_.columns && std::ranges::none_of(cells, is_value)) {
        suspect.reset();
      }
    }
    if (suspect) refuse_row(file_, suspect->first, suspect->second);
    if (last) check_header(*last);
  }

 private:
  // Names between tabs may hold spaces.
  [[nodiscard]] Separator separator_of(const Line& line) const {
    if (layout_.separator != Separator::blanks) return layout_.separator;
    return holds(line.text, Separator::tab) ? Separator::tab : Separator::blanks;
  }

  [[nodiscard]] bool could_be_row(const std::vector<Cell>& cells) const {
    if (row_.size() == 1 && cells.size() == 1 && cells.front().text.empty()) return true;
    if (cells.size() == row_.size()) return std::ranges::any_of(cells, is_value);
    return is_mostly_numbers(cells, file_.reading) ||
           (cells.size() > 1 && std::ranges::all_of(cells, is_value));
  }

  void check_header(const Line& line) {
    const Separator separator = separator_of(line);
    const std::vector<Cell> names = cells_of(line, separator);
    layout_.last_title_line = line.number;
    if (std::ranges::none_of(names, is_value) && names.size() > layout_.indent) {
      layout_.header_cells = names.size() - layout_.indent;
    }
    if (names.size() == row_.size()) {
      const auto unnamed =
          std::ranges::count_if(names, [](auto name) { return name.text.empty(); });
      if (layout_.indent == 0 && unnamed == 1 && names.front().text.empty() && row_counts()) {
        refuse_row(file_, line, names);
      }
      for (const Cell& name : std::span(names).subspan(layout_.indent)) {
        layout_.names.push_back(name.text);
      }
    }
    if (layout_.indent > 0 && separator == Separator::tab && !names.front().is_absent()) {
      fail_at(file_.name, layout_.first_row.number, "column 1 ({}) is empty",
              excerpt(names.front().text));
    }
    std::vector<Cell> cells;
    if (separator != Separator::blanks && names.size() > row_.size() &&
        split_cells(layout_.first_row.text, separator, cells) > row_.size()) {
      fail_at(file_.name, layout_.first_row.number, "column {} ({}) is empty", row_.size() + 1,
              excerpt(names[row_.size()].text));
    }
    if (separator == Separator::comma && names.size() < row_.size() &&
        row_.size() <= 2 * names.size() && !has_point(layout_.first_row)) {
      warn_(fmt::format("{}:{}: {} stand under {}; every comma is read as separating columns",
                        file_.name, layout_.first_row.number, counted(std::ssize(row_), "number"),
                        counted(std::ssize(names), "name")));
    }
    // Above a single column, "about 1.5" cannot be told from "Sensor 2".
    if (row_.size() == 1 && names.size() <= 2 &&
        std::ranges::any_of(names, is_number_by(file_.reading))) {
      warn_(fmt::format("{}:{}: {} is skipped as a header", file_.name, line.number,
                        excerpt(line.text)));
    }
  }

  // Whether the first row starts with a whole number, as a row label would be.
  [[nodiscard]] bool row_counts() const { return std::ranges::all_of(row_.front().text, is_digit); }

  static bool has_point(const Line& line) { return line.text.find('.') != std::string_view::npos; }

  const InputFile& file_;
  TableLayout& layout_;
  const Warn& warn_;
  std::vector<Cell> row_;
};

}  // namespace

std::string TableLayout::describe_column(std::size_t column) const {
  const bool named = column < names.size() && !names[column].empty();
  return fmt::format("column {}{}", column + 1, named ? " (" + excerpt(names[column]) + ")" : "");
}

Separator TableLayout::visible_separator() const {
  const bool tabs =
      separator == Separator::blanks && holds(trimmed(first_row.text), Separator::tab);
  return tabs ? Separator::tab : separator;
}

TableLayout find_layout(const InputFile& text, const Warn& warn) {
  std::optional<Separator> declared;
  Lines lines(text.bytes);
  while (true) {
    const Lines place = lines;
    const auto line = lines.next_content();
    if (!line) refuse_text_without_rows(text);
    if (!declared) declared = declared_separator(line->text);
    if (auto layout = layout_starting_at(place, *line, declared, text.reading)) {
      layout->separator_is_declared = declared.has_value();
      Heading(text, *layout, warn).check();
      check_spaces_between_tabs(text, *layout, warn);
      return *layout;
    }
  }
}

}  // namespace diatile::io
