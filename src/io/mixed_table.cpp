#include "io/mixed_table.hpp"

#include <algorithm>
#include <cmath>

#include "io/columns.hpp"
#include "io/decimal_marks.hpp"
#include "io/elements.hpp"
#include "io/exact_file.hpp"
#include "io/formats.hpp"
#include "io/number.hpp"
#include "io/skipped_lines.hpp"

namespace diatile::io {
namespace {

constexpr std::size_t most_listed = 30;

Cell cell_at(const std::vector<Cell>& row, std::size_t place) {
  return place < row.size() ? row[place] : Cell{};
}

bool is_same_value(std::string_view cell, std::string_view value) {
  if (cell.size() == value.size() && lowercase(cell) == lowercase(value)) return true;
  if (value.empty() || (!is_digit(value.back()) && value.back() != '.')) return false;
  const auto wanted = parse_real(value);
  const auto number = wanted ? parse_number(cell) : std::nullopt;
  return wanted && number && number->value == *wanted;
}

}  // namespace

MixedTable::MixedTable(InputFile text, const KnowsName& knows, Warn warn)
    : text_(std::move(text)), warn_(std::move(warn)) {
  check_lines_are_rows(text_);
  survey_ = survey_table(text_, knows);
}

std::string_view MixedTable::title_advice(const Line& line) const {
  const bool may_be_title = survey_.names.empty() && line.number < survey_.example.number;
  return may_be_title ? " (if this line is a title or header, start it with #)" : "";
}

// Calls visit(line, cells) until it returns false.
template <class Visit>
void MixedTable::for_each_row(Visit visit) const {
  const bool has_header = !survey_.names.empty();
  std::vector<Cell> cells;
  const std::size_t padded = split_cells(survey_.example.text, survey_.separator, cells);
  const std::size_t least = has_header ? survey_.names.size() : cells.size();
  const std::size_t most = has_header || survey_.separator == Separator::blanks ? least : padded;
  Lines lines(text_.bytes);
  while (const auto line = lines.next_content()) {
    if (line->number < survey_.first_line) continue;
    const std::size_t width = split_cells(line->text, survey_.separator, cells);
    if (cells.empty()) continue;
    // A name with a space in it, or an unnamed column, would shift the others.
    if (width < least || cells.size() > most) {
      fail_at(name(), line->number, "this row has {}, but line {} has {}{}",
              counted(std::ssize(cells), "cell"),
              has_header ? survey_.header_line : survey_.example.number, least,
              title_advice(*line));
    }
    if (!visit(*line, cells)) return;
  }
}

std::vector<std::size_t> MixedTable::numeric_columns() const {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < survey_.contents.size(); ++i) {
    if (survey_.contents[i] == Content::number) places.push_back(i);
  }
  return places;
}

std::size_t MixedTable::place_of(std::string_view column) const {
  std::vector<Cell> names;
  names.reserve(survey_.names.size());
  for (const std::string& text : survey_.names) names.push_back({text});
  const std::vector<std::size_t> named = places_named(names, column);
  if (named.size() == 1) return named.front();
  if (!named.empty()) {
    fail_at(name(), survey_.header_line, "several columns are named {}; give numbers instead",
            excerpt(column));
  }
  const std::uint64_t number = parse_integer_bits(column, u64).value_or(0);
  if (number >= 1 && number <= survey_.contents.size()) return number - 1;
  fail("{}: there is no column {}; {}", name(), excerpt(column), list_columns());
}

void MixedTable::keep_rows_where(std::string_view flag, std::string_view condition) {
  const std::size_t equals = condition.find('=');
  const std::string_view column = trimmed(condition.substr(0, equals));
  if (equals == npos || column.empty()) {
    fail("{} is {}, but must be COLUMN=VALUE, as in station=CS002", flag, excerpt(condition));
  }
  const std::size_t place = place_of(column);
  auto filter = std::ranges::find(filters_, place, &Filter::place);
  if (filter == filters_.end()) filter = filters_.insert(filter, {place, {}});
  filter->values.emplace_back(trimmed(condition.substr(equals + 1)));
}

bool MixedTable::keeps(const std::vector<Cell>& row) const {
  return std::ranges::all_of(filters_, [&](const Filter& filter) {
    return std::ranges::any_of(filter.values, [&](const std::string& value) {
      return is_same_value(cell_at(row, filter.place).text, value);
    });
  });
}

// One misspelt value among several would otherwise drop its rows silently.
void MixedTable::check_values_occur() const {
  for (const Filter& filter : filters_) {
    std::vector<std::string> missing = filter.values;
    std::vector<std::string_view> found;
    for_each_row([&](const Line&, const std::vector<Cell>& row) {
      const std::string_view cell = cell_at(row, filter.place).text;
      std::erase_if(missing, [&](const std::string& value) { return is_same_value(cell, value); });
      if (found.size() <= most_listed && std::ranges::count(found, cell) == 0) {
        found.push_back(cell);
      }
      return !missing.empty();
    });
    if (missing.empty()) continue;
    std::string listed;
    for (std::size_t i = 0; i < found.size(); ++i) {
      listed += (i == 0 ? "" : ", ") + (i < most_listed ? excerpt(found[i]) : "…");
    }
    fail("{}: no row has {} in {}, which holds {}", name(), excerpt(missing.front()),
         describe_column(filter.place), listed);
  }
}

// Calls visit(line, text, number), and gives the count of rows, or null once it returns false.
template <class Visit>
std::optional<Index> MixedTable::for_each_number(const std::vector<std::size_t>& places,
                                                 Visit visit) const {
  const bool may_have_tabs =
      survey_.separator == Separator::blanks && trimmed(survey_.example.text).find('\t') != npos;
  DecimalMarks marks(name(), may_have_tabs ? Separator::tab : survey_.separator);
  const bool is_lone_column =
      survey_.contents.size() == 1 && survey_.separator == Separator::blanks;
  Index rows = 0;
  bool fits = true;
  for_each_row([&](const Line& line, const std::vector<Cell>& row) {
    if (!keeps(row)) return true;
    check_row_label(name(), line, row.front().text);
    for (const std::size_t place : places) {
      const Cell cell = cell_at(row, place);
      auto number = parse_number(cell.text);
      if (!number && text_.reading.takes(cell.text)) number.emplace();  // Finite, but no f64.
      if (!number || !std::isfinite(number->value.real()) || !std::isfinite(number->value.imag())) {
        std::string why = number ? "holds " + excerpt(cell.text) + ", but must be finite"
                                 : text_.reading.why_not(cell.text);
        if (why.ends_with(", or nan")) why.resize(why.rfind(','));
        fail_at(name(), line.number, "{} {}{}", describe_column(place), why, title_advice(line));
      }
      if (is_lone_column && !cell.quoted && cell.text.find(',') != npos) {
        fail_at(name(), line.number, "{} may be two numbers; {}", excerpt(cell.text),
                decimal_comma_remedy);
      }
      fits = visit(line, cell.text, *number);
      if (!fits) return false;
      marks.observe(cell.text, line.number);
      text_.reading.observe(cell.text);
    }
    ++rows;
    return true;
  });
  if (!fits) return {};
  marks.conclude(warn_);
  return rows;
}

// Null if `type` is real and a number is not.
std::optional<Array> MixedTable::read_as(DType type, const std::vector<std::size_t>& places) const {
  const auto values = std::make_shared<std::vector<double>>();
  const auto rows =
      for_each_number(places, [&](const Line&, std::string_view, const Number& number) {
        values->push_back(number.value.real());
        if (type.is_complex()) values->push_back(number.value.imag());
        return type.is_complex() || !number.is_complex;
      });
  if (!rows) return {};
  return Array({Device::cpu(), values->data(), type, {*rows, std::ssize(places)}}, values);
}

Array MixedTable::read_exactly(const std::vector<std::size_t>& places) const {
  Spellings spellings(name());
  const Index width = std::ssize(places);
  const auto rows =
      for_each_number(places, [&](const Line& line, std::string_view text, const Number&) {
        const Index count = std::ssize(spellings.entries());
        spellings.add(count / width, count % width, text, line.number);
        return true;
      });
  const FileInfo info{name(), f64, {rows.value_or(0), width}, {}};
  return ExactFile(info, std::move(spellings), text_.reading).load();
}

Array MixedTable::read(const std::vector<std::size_t>& places) const {
  // With nothing but numbers, the reader of matrices knows more ways to misread them.
  if (survey_.names.empty() && filters_.empty() && places.size() == survey_.contents.size() &&
      std::ranges::is_sorted(places)) {
    Array whole = open_delimited(text_, warn_)->load();
    if (whole.shape()[1] == std::ssize(places) && !find_non_finite(whole)) {
      if (whole.dtype() == f64 || whole.dtype() == c128 || whole.dtype().is_mp()) return whole;
      return convert(whole, f64, name(), warn_);
    }
  }
  check_values_occur();
  std::optional<Array> numbers =
      text_.reading.is_exact() ? read_exactly(places) : read_as(f64, places);
  if (!numbers) numbers = read_as(c128, places);
  if (!numbers || numbers->shape()[0] == 0) {
    fail("{}: no row meets all of the conditions at once, though each is met by some", name());
  }
  TableLayout layout{
      Lines(text_.bytes), survey_.example, survey_.separator, 0, survey_.contents.size(), 0, {}};
  layout.last_title_line = survey_.first_line - 1;
  warn_of_skipped_rows(text_, layout, warn_);
  if (std::ranges::count(places, 0) == 0) {
    warn_of_label_as_comment(text_, survey_.separator, survey_.contents.size(), survey_.header_line,
                             warn_);
  }
  return std::move(*numbers);
}

Index MixedTable::line_of(Index row) const {
  Index number = 0;
  for_each_row([&](const Line& line, const std::vector<Cell>& cells) {
    number = line.number;
    return !keeps(cells) || row-- > 0;
  });
  return number;
}

std::string MixedTable::describe_column(std::size_t place) const {
  const bool named = place < survey_.names.size() && !survey_.names[place].empty();
  return fmt::format("column {}{}", place + 1,
                     named ? " (" + excerpt(survey_.names[place]) + ")" : "");
}

std::string MixedTable::list_columns() const {
  std::vector<Cell> example;
  split_cells(survey_.example.text, survey_.separator, example);
  const bool named = !survey_.names.empty();
  std::string listed =
      named ? "the columns are"
            : fmt::format("the columns have no names, and on line {} hold", survey_.example.number);
  for (std::size_t i = 0; i < survey_.contents.size(); ++i) {
    if (i == most_listed) return listed + ", …";
    listed += fmt::format("{} {}: {}", i == 0 ? "" : ",", i + 1,
                          excerpt(named ? survey_.names[i] : cell_at(example, i).text));
  }
  return listed;
}

}  // namespace diatile::io
