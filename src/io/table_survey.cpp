#include "io/table_survey.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "io/decimal_marks.hpp"
#include "io/messages.hpp"
#include "io/number.hpp"

namespace diatile::io {
namespace {

constexpr std::array surest_separators_first{Separator::semicolon, Separator::tab, Separator::comma,
                                             Separator::blanks};

struct SplitLine {
  std::vector<Cell> cells;
  std::size_t width;  // With any empty cells at the end.

  SplitLine(std::string_view text, Separator separator)
      : width(split_cells(text, separator, cells)) {
    if (separator == Separator::blanks) width = cells.size();
  }
};

Content content_of(const Cell& cell, const Reading& reading) {
  if (reading.takes(cell.text)) return Content::number;
  return cell.text.empty() || looks_like_value(cell.text) ? Content::other : Content::text;
}

std::vector<Content> contents_of(std::string_view line, Separator separator,
                                 const Reading& reading) {
  std::vector<Content> contents;
  for (const Cell& cell : SplitLine(line, separator).cells)
    contents.push_back(content_of(cell, reading));
  return contents;
}

// Enough lines with digits to outvote a title.
std::vector<Line> sample_lines(const InputFile& text) {
  std::vector<Line> sample;
  std::size_t bytes = 0;
  Lines lines(text.bytes);
  while (const auto line = lines.next_content()) {
    if (std::ranges::none_of(line->text, is_digit)) continue;
    sample.push_back(*line);
    bytes += line->text.size();
    if (sample.size() == 500 || bytes > 200'000) break;
  }
  return sample;
}

std::optional<Separator> separator_in_sep_line(const InputFile& text) {
  const auto first = Lines(text.bytes).next_content();
  return first ? declared_separator(first->text) : std::nullopt;
}

// The kind of line that accounts for the most numbers, when split one way.
struct RowKind {
  Separator separator = Separator::blanks;
  std::vector<Content> contents;
  Index lines = 0;

  [[nodiscard]] Index count(Content content) const { return std::ranges::count(contents, content); }
  // A wrong separator leaves pieces such as "5;2".
  [[nodiscard]] double score() const {
    return static_cast<double>(lines * count(Content::number)) /
           (1 + 0.01 * static_cast<double>(count(Content::other)));
  }
};

RowKind commonest_row(const std::vector<Line>& sample, Separator separator, bool is_declared,
                      const Reading& reading) {
  std::map<std::vector<Content>, RowKind> kinds;
  RowKind best;
  for (const Line& line : sample) {
    if (!is_declared && separator != Separator::blanks &&
        line.text.find(static_cast<char>(separator)) == npos) {
      continue;
    }
    const std::vector<Content> contents = contents_of(line.text, separator, reading);
    RowKind& kind = kinds.try_emplace(contents, RowKind{separator, contents}).first->second;
    ++kind.lines;
    if (kind.score() >= best.score()) best = kind;
  }
  return best;
}

RowKind find_row_kind(const InputFile& text) {
  const std::vector<Line> sample = sample_lines(text);
  if (const auto declared = separator_in_sep_line(text)) {
    return commonest_row(sample, *declared, true, text.reading);
  }
  RowKind best;
  for (const Separator separator : surest_separators_first) {
    const RowKind kind = commonest_row(sample, separator, false, text.reading);
    // Blanks would also find the number in "Tile 7", and commas two in "1,5".
    const bool is_settled = 2 * best.lines >= kind.lines && best.count(Content::other) == 0 &&
                            best.count(Content::number) > 1;
    if (kind.score() > best.score() && !is_settled) best = kind;
  }
  return best;
}

std::string_view without_comment_mark(std::string_view line) {
  if (Lines(line).next_content()) return line;
  return line.substr(std::min(line.find_first_not_of("#%!/ \t"), line.size()));
}

bool is_rule(std::string_view line) { return line.find_first_not_of("-=_ \t,;") == npos; }

bool is_bracketed(std::string_view text) { return text.starts_with('(') || text.starts_with('['); }

bool is_unit(std::string_view text) {
  static constexpr std::array<std::string_view, 13> units{
      "m", "mm", "cm", "km", "ft", "in", "metres", "meters", "deg", "degrees", "°", "rad", "db"};
  return is_bracketed(text) || std::ranges::count(units, lowercase(text)) > 0;
}

// Between blanks, "x (m)" is one name, and "columns:" is none.
std::vector<std::string> names_in(std::string_view line, Separator separator) {
  std::vector<std::string> names;
  for (const Cell& cell : SplitLine(line, separator).cells) {
    if (separator == Separator::blanks && cell.text.ends_with(':')) {
      names.clear();
    } else if (separator == Separator::blanks && !names.empty() && is_bracketed(cell.text)) {
      names.back().append(" ").append(cell.text);
    } else {
      names.emplace_back(cell.text);
    }
  }
  return names;
}

class Surveyor {
 public:
  Surveyor(const InputFile& text, const KnowsName& knows) : text_(text), knows_(knows) {
    RowKind kind = find_row_kind(text);
    if (kind.count(Content::number) == 0) refuse_for_lack_of_numbers();
    survey_.separator = kind.separator;
    survey_.contents = std::move(kind.contents);
  }

  TableSurvey survey() {
    const std::vector<Line> above = lines_above_example();
    survey_.first_line = survey_.example.number;
    find_header(above);
    for (const Line& line : above) {
      const auto content = Lines(line.text).next_content();
      if (!content || line.number == survey_.header_line || declared_separator(line.text) ||
          SplitLine(content->text, survey_.separator).cells.empty()) {
        continue;
      }
      // It is then refused as a row, unless only columns that nobody wants are damaged.
      if (line.number > survey_.header_line && may_be_row(content->text)) {
        survey_.first_line = line.number;
        break;
      }
      ++survey_.title_lines;
    }
    return std::move(survey_);
  }

 private:
  [[noreturn]] void refuse_for_lack_of_numbers() const {
    find_layout(text_, [](const std::string&) {});  // It knows the likeliest cause.
    fail("{}: the file holds no finite numbers", text_.name);
  }

  std::vector<Line> lines_above_example() {
    std::vector<Line> above;
    Lines lines(text_.bytes);
    while (const auto line = lines.next()) {
      const auto content = Lines(line->text).next_content();
      if (content && is_whole_row(content->text)) {
        survey_.example = {content->text, line->number};
        break;
      }
      if (!trimmed(line->text).empty()) above.push_back(*line);
    }
    return above;
  }

  [[nodiscard]] bool is_whole_row(std::string_view line) const {
    const std::vector<Content> contents = contents_of(line, survey_.separator, text_.reading);
    for (std::size_t i = 0; i < survey_.contents.size(); ++i) {
      if (survey_.contents[i] != Content::number) continue;
      if (i >= contents.size() || contents[i] != Content::number) return false;
    }
    // "Site 7" is no row above "Tile 0.5 1.5", nor is "Run 7 of 8" above "1 2".
    return survey_.separator != Separator::blanks || contents.size() == survey_.contents.size();
  }

  [[nodiscard]] bool may_be_row(std::string_view line) const {
    const SplitLine split(line, survey_.separator);
    const bool has_value = std::ranges::any_of(split.cells, looks_like_value, &Cell::text);
    if (is_rule(line)) return false;
    if (survey_.header_line != 0) return has_value || !is_line_of_units(line);
    if (split.cells.size() == survey_.contents.size()) return has_value;
    const std::vector<Content> start = contents_of(line, survey_.separator, text_.reading);
    if (has_value && std::ranges::mismatch(start, survey_.contents).in1 == start.end()) return true;
    // With another separator, or with a cell too few or too many.
    return std::ranges::any_of(surest_separators_first, [&](Separator separator) {
      const std::vector<Content> contents = contents_of(line, separator, text_.reading);
      return 2 * std::ranges::count(contents, Content::number) > std::ssize(contents);
    });
  }

  [[nodiscard]] bool is_line_of_units(std::string_view line) const {
    const std::vector<Cell> cells = SplitLine(line, survey_.separator).cells;
    for (std::size_t i = 0; i < std::min(cells.size(), survey_.contents.size()); ++i) {
      if (survey_.contents[i] == Content::number && is_unit(cells[i].text)) return true;
    }
    return false;
  }

  // The nearest line with names that the caller knows, a comment if need be; or else with any.
  void find_header(const std::vector<Line>& above) {
    enum class Sought : std::uint8_t { known_names, known_names_in_comment, any_names };
    for (const Sought sought :
         {Sought::known_names, Sought::known_names_in_comment, Sought::any_names}) {
      const bool must_be_known = sought != Sought::any_names;
      for (auto line = above.rbegin(); line != above.rend(); ++line) {
        const auto content = Lines(line->text).next_content();
        if (content.has_value() == (sought == Sought::known_names_in_comment)) continue;
        if (declared_separator(line->text) || is_rule(line->text)) continue;
        // In "Element #,x,y", the # starts no comment.
        if ((content && take_as_header({content->text, line->number}, must_be_known)) ||
            take_as_header({without_comment_mark(line->text), line->number}, must_be_known)) {
          if (line != above.rbegin()) add_units(*std::prev(line));
          return;
        }
        if (content) refuse_if_misfit_header(*line);
      }
    }
  }

  bool take_as_header(const Line& line, bool must_be_known) {
    const SplitLine row(survey_.example.text, survey_.separator);
    // A comment often has other separators than the rows.
    for (const Separator separator : {survey_.separator, Separator::semicolon, Separator::tab,
                                      Separator::comma, Separator::blanks}) {
      if (!must_be_known && separator != survey_.separator) continue;
      std::vector<std::string> names = names_in(line.text, separator);
      if (names.empty() || std::ranges::any_of(names, looks_like_value)) continue;
      const Index known = std::ranges::count_if(names, knows_);
      if (must_be_known && known < std::min<Index>(2, std::ssize(names))) continue;
      if (must_be_known && names.size() + 1 == row.cells.size() && has_row_labels()) {
        names.insert(names.begin(), "");
        survey_.lacks_first_name = true;
      }
      if (names.size() < row.cells.size() || names.size() > row.width) continue;
      survey_.names = std::move(names);
      survey_.contents.resize(std::max(survey_.contents.size(), survey_.names.size()),
                              Content::other);
      survey_.names.resize(survey_.contents.size());
      survey_.header_line = line.number;
      return true;
    }
    return false;
  }

  // R and pandas give the column of labels no name. "0,5" under one name is a decimal comma.
  [[nodiscard]] bool has_row_labels() const {
    if (survey_.contents.front() != Content::number) return true;
    if (is_one_number_or_two(survey_.example.text)) return false;
    Index expected = -1;
    Lines lines(text_.bytes);
    while (const auto line = lines.next_content()) {
      const SplitLine row(line->text, survey_.separator);
      if (line->number < survey_.example.number || row.cells.empty()) continue;
      if (expected < 0) expected = row.cells.front().text == "0" ? 0 : 1;
      if (row.cells.front().text != std::to_string(expected++)) return false;
    }
    return expected > 2;
  }

  void refuse_if_misfit_header(const Line& line) const {
    const std::vector<std::string> names = names_in(line.text, survey_.separator);
    if (std::ranges::any_of(names, looks_like_value) ||
        2 * std::ranges::count_if(names, knows_) <= std::ssize(names)) {
      return;
    }
    const SplitLine row(survey_.example.text, survey_.separator);
    if (names.size() == 1 && !is_one_number_or_two(survey_.example.text)) return;  // A title.
    fail_at(text_.name, survey_.example.number, "this row has {}, but line {} has {}; {}",
            counted(std::ssize(row.cells), "cell"), line.number, counted(std::ssize(names), "name"),
            names.size() == 1 ? decimal_comma_remedy
                              : "name each column, or start that line with # if it is a title");
  }

  void add_units(const Line& line) {
    const std::string_view text = without_comment_mark(line.text);
    const std::vector<Cell> units = SplitLine(text, survey_.separator).cells;
    if (std::ranges::any_of(units, looks_like_value, &Cell::text)) return;
    // Between blanks, a column of names leaves no gap for its lack of a unit.
    const std::size_t width = survey_.names.size();
    const std::size_t first =
        survey_.separator == Separator::blanks ? width - std::min(width, units.size()) : 0;
    for (std::size_t i = 0; i < units.size() && first + i < width; ++i) {
      if (is_unit(units[i].text)) survey_.names[first + i].append(" ").append(units[i].text);
    }
  }

  const InputFile& text_;
  const KnowsName& knows_;
  TableSurvey survey_;
};

}  // namespace

TableSurvey survey_table(const InputFile& text, const KnowsName& knows) {
  return Surveyor(text, knows).survey();
}

}  // namespace diatile::io
