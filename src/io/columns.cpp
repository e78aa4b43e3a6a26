#include "io/columns.hpp"

#include <algorithm>
#include <charconv>

#include "diatile/copy.hpp"
#include "io/cells.hpp"
#include "io/formats.hpp"
#include "io/lines.hpp"
#include "io/number.hpp"
#include "io/skipped_lines.hpp"

namespace diatile::io {
namespace {

// The line that shows where the chosen columns are: the header, or else the first row.
struct Pattern {
  Line line;
  Separator separator;
  std::vector<Cell> cells;
  std::vector<std::size_t> places;
};

bool holds_number(std::string_view text) { return parse_number(text).has_value(); }

// A header may be a comment, as numpy.savetxt writes it.
std::string_view uncommented(std::string_view line) {
  std::string_view rest = trimmed(line);
  return consume(rest, "# ") || consume(rest, "#") || consume(rest, "%") ? rest : line;
}

// Each way to split a line, the surest first.
std::vector<Pattern> readings_of(const Line& line) {
  std::vector<Pattern> readings;
  for (const Separator separator :
       {Separator::semicolon, Separator::tab, Separator::comma, Separator::blanks}) {
    if (separator != Separator::blanks && line.text.find(static_cast<char>(separator)) == npos) {
      continue;
    }
    split_cells(line.text, separator,
                readings.emplace_back(Pattern{line, separator, {}, {}}).cells);
  }
  return readings;
}

[[noreturn]] void refuse_names(const InputFile& file, const std::vector<std::string>& names) {
  // The header is the last line before any number.
  std::string found;
  Lines lines(file.bytes);
  while (const auto line = lines.next_content()) {
    const std::vector<Cell> cells = readings_of(*line).front().cells;
    if (std::ranges::any_of(cells, holds_number, &Cell::text)) break;
    found.clear();
    constexpr std::size_t most_shown = 30;
    for (std::size_t i = 0; i < std::min(cells.size(), most_shown); ++i) {
      found += (i == 0 ? fmt::format("line {} has ", line->number) : ", ") + excerpt(cells[i].text);
    }
  }
  std::string wanted;
  for (const std::string& name : names) wanted += (wanted.empty() ? "" : ", ") + excerpt(name);
  fail("{}: no header names the columns {}; {}", file.name, wanted,
       found.empty() ? "give their numbers instead" : found);
}

Pattern find_header(const InputFile& file, const std::vector<std::string>& names) {
  // A remark such as "# x and y in metres" holds the names too, but lies further from the rows.
  std::optional<Pattern> header;
  Lines lines(file.bytes);
  while (const auto line = lines.next()) {
    const std::string_view text = uncommented(line->text);
    if (header && text == line->text) {
      std::vector<Cell> cells;
      split_cells(text, header->separator, cells);
      if (std::ranges::any_of(cells, looks_like_value, &Cell::text)) break;
    }
    for (Pattern& reading : readings_of({text, line->number})) {
      for (const std::string& name : names) {
        const std::vector<std::size_t> places = places_named(reading.cells, name);
        if (!places.empty()) reading.places.push_back(places.front());
      }
      if (reading.places.size() < names.size()) continue;
      header = std::move(reading);
      break;
    }
  }
  if (!header) refuse_names(file, names);
  for (const std::string& name : names) {
    if (places_named(header->cells, name).size() == 1) continue;
    fail_at(file.name, header->line.number, "several columns are named {}; give numbers instead",
            excerpt(name));
  }
  return *header;
}

// Failing a whole row, a damaged one, so that its fault can be named.
Pattern find_first_row(const InputFile& file, const std::vector<std::size_t>& places) {
  std::optional<Pattern> damaged;
  Lines lines(file.bytes);
  while (const auto line = lines.next_content()) {
    for (Pattern& reading : readings_of(*line)) {
      if (std::ranges::max(places) >= reading.cells.size()) continue;
      reading.places = places;
      const auto text_at = [&](std::size_t place) { return reading.cells[place].text; };
      if (std::ranges::all_of(places, holds_number, text_at)) return reading;
      if (!damaged && std::ranges::any_of(places, looks_like_value, text_at)) damaged = reading;
    }
  }
  if (damaged) return *damaged;
  fail("{}: no line has numbers in the chosen columns, up to column {}", file.name,
       std::ranges::max(places) + 1);
}

// Copies the chosen cells to a text with the same line numbers, for the reader of whole tables.
class Extractor {
 public:
  Extractor(const InputFile& file, const Columns& columns)
      : file_(file),
        has_header_(!columns.names.empty()),
        pattern_(has_header_ ? find_header(file, columns.names)
                             : find_first_row(file, columns.places)) {}

  std::string extract(const Warn& warn) {
    Lines lines(file_.bytes);
    while (const auto line = lines.next_content()) {
      const std::size_t width = split_cells(line->text, pattern_.separator, cells_);
      if (cells_.empty()) {
        move_to(*line);
        text_ += line->text;
      } else if (is_row(*line)) {
        check_width(*line, width);
        check_row_label(file_.name, *line, cells_.front().text);
        copy_row(*line);
      } else {
        stand_in_for_title(*line);
      }
    }
    if (rows_ == 0) fail_at(file_.name, pattern_.line.number, "there are no rows under the header");
    if (std::ranges::count(pattern_.places, 0) == 0) {
      warn_of_label_as_comment(file_, pattern_.separator, pattern_.cells.size(),
                               has_header_ ? pattern_.line.number : 0, warn);
    }
    return std::move(text_);
  }

 private:
  // A line above the first whole row may be a damaged one, which copy_row then refuses.
  [[nodiscard]] bool is_row(const Line& line) const {
    if (has_header_) return line.number > pattern_.line.number;
    return line.number >= pattern_.line.number ||
           (cells_.size() == pattern_.cells.size() &&
            std::ranges::any_of(pattern_.places,
                                [&](auto place) { return looks_like_value(cells_[place].text); }));
  }

  // A name with a space in it, or an unnamed column, would shift the others.
  void check_width(const Line& line, std::size_t width) {
    if (rows_ == 0 && !has_header_) width_ = width;
    const std::size_t least = pattern_.cells.size();
    if (width >= least && cells_.size() <= std::max(least, width_)) return;
    fail_at(file_.name, line.number, "this row has {}, but line {} has {}",
            counted(std::ssize(cells_), "cell"), pattern_.line.number, least);
  }

  void copy_row(const Line& line) {
    move_to(line);
    for (const std::size_t place : pattern_.places) {
      const Cell cell = place < cells_.size() ? cells_[place] : Cell{};
      if (!holds_number(cell.text)) {
        fail_at(file_.name, line.number, "column {}{} {}", place + 1,
                has_header_ ? " (" + excerpt(pattern_.cells[place].text) + ")" : "",
                why_not_a_number(cell.text));
      }
      const bool needs_quotes = cell.quoted && cell.text.find(',') != npos;
      text_ += needs_quotes ? fmt::format("\"{}\"", cell.text) : std::string(cell.text);
      text_ += static_cast<char>(pattern_.separator);
    }
    ++rows_;
  }

  void stand_in_for_title(const Line& line) {
    move_to(line);
    for (std::size_t i = 0; i < pattern_.places.size(); ++i) {
      text_.append("name").push_back(static_cast<char>(pattern_.separator));
    }
  }

  void move_to(const Line& line) {
    text_.append(static_cast<std::size_t>(line.number - line_number_), '\n');
    line_number_ = line.number;
  }

  const InputFile& file_;
  bool has_header_;
  Pattern pattern_;
  std::vector<Cell> cells_;
  std::size_t width_ = 0;  // Of a first row, with any empty cells at its end.
  std::string text_;
  Index line_number_ = 1;
  Index rows_ = 0;
};

class SomeColumns final : public MatrixFile {
 public:
  SomeColumns(FileInfo info, std::unique_ptr<MatrixFile> whole, std::vector<std::size_t> places)
      : MatrixFile(std::move(info)), whole_(std::move(whole)), places_(std::move(places)) {}

  [[nodiscard]] Array load() const override {
    const Array whole = whole_->load();
    Array chosen(info().dtype, info().shape);
    Context host;
    for (Index i = 0; i < std::ssize(places_); ++i) {
      copy(host, whole.view().selected(1, static_cast<Index>(places_[i])),
           chosen.view().selected(1, i));
    }
    return chosen;
  }

  [[nodiscard]] double load_bytes() const override {
    return whole_->load_bytes() + MatrixFile::load_bytes();
  }

 private:
  std::unique_ptr<MatrixFile> whole_;
  std::vector<std::size_t> places_;
};

}  // namespace

std::vector<std::size_t> places_named(const std::vector<Cell>& cells, std::string_view name) {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> loose;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].text == name) exact.push_back(i);
    if (lowercase(cells[i].text) == lowercase(name)) loose.push_back(i);
  }
  return exact.empty() ? loose : exact;
}

void check_row_label(std::string_view file, const Line& line, std::string_view first_cell) {
  if (first_cell.empty() || first_cell.front() < 'A') return;
  const std::string label = lowercase(first_cell);
  if (label != "total" && label != "totals" && label != "grand total" && label != "sum") return;
  fail_at(file, line.number, "the row {} seems to add up the others; start it with #",
          excerpt(first_cell));
}

Columns parse_columns(std::string_view flag, std::string_view text) {
  std::vector<Cell> cells;
  const std::size_t count = split_cells(text, Separator::comma, cells);
  Columns columns;
  bool is_valid = cells.size() == count;
  for (const Cell& cell : cells) {
    is_valid =
        is_valid && !cell.text.empty() && std::ranges::count(cells, cell.text, &Cell::text) == 1;
    if (!std::ranges::all_of(cell.text, is_digit)) {
      columns.names.emplace_back(cell.text);
      continue;
    }
    int number = 0;
    std::from_chars(cell.text.data(), cell.text.data() + cell.text.size(), number);
    is_valid = is_valid && number >= 1;
    columns.places.push_back(static_cast<std::size_t>(number) - 1);
  }
  if (is_valid && columns.names.empty() != columns.places.empty()) return columns;
  fail("{} is {}, but must be different names, as in x,y, or numbers from 1, as in 4,5", flag,
       excerpt(text));
}

std::unique_ptr<MatrixFile> open_delimited_columns(const InputFile& text, const Columns& columns,
                                                   const Warn& warn) {
  check_lines_are_rows(text);
  const std::string chosen = Extractor(text, columns).extract(warn);
  return open_delimited({text.name, chosen, nullptr}, warn);
}

std::unique_ptr<MatrixFile> keep_columns(std::unique_ptr<MatrixFile> file, const Columns& columns) {
  if (columns.empty()) return file;
  FileInfo info = file->info();
  if (!columns.names.empty()) {
    fail("{}: its columns have no names; give their numbers instead", info.name);
  }
  const auto last = static_cast<Index>(std::ranges::max(columns.places));
  if (info.shape.size() != 2 || last >= info.shape[1]) {
    fail("{}: it is {}, so it has no column {}", info.name, to_string(info.shape), last + 1);
  }
  info.shape[1] = std::ssize(columns.places);
  return std::make_unique<SomeColumns>(std::move(info), std::move(file), columns.places);
}

}  // namespace diatile::io
