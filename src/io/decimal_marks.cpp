#include "io/decimal_marks.hpp"

#include <algorithm>

#include "io/lines.hpp"
#include "io/number.hpp"

namespace diatile::io {
namespace {

bool could_separate_thousands(std::string_view number, char mark) {
  while (!number.empty() && !is_digit(number.front()) && number.front() != mark) {
    number.remove_prefix(1);
  }
  const std::size_t at = number.find(mark);
  return at >= 1 && at <= 3 && number.size() == at + 4 && number.front() != '0' &&
         std::ranges::all_of(number, [&](char c) { return is_digit(c) || c == mark; });
}

bool has_leading_zero(std::string_view digits) {
  return digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]);
}

}  // namespace

bool is_one_number_or_two(std::string_view line) {
  line = trimmed(line);
  return line.find(',') != std::string_view::npos && !has_leading_zero(line) &&
         parse_number(line).has_value();
}

bool check_for_single_column(const InputFile& text, const TableLayout& layout, const Warn& warn) {
  if (layout.separator != Separator::comma || layout.columns != 2 || layout.separator_is_declared ||
      !layout.names.empty()) {
    return false;
  }
  std::optional<Line> telling;
  Lines lines = layout.rows;
  while (const auto line = lines.next_content()) {
    if (!is_one_number_or_two(line->text)) return false;
    // Nobody writes 05 or -0 as a number of its own.
    if (!telling && (has_leading_zero(line->text.substr(line->text.find(',') + 1)) ||
                     trimmed(line->text).starts_with("-0,"))) {
      telling = line;
    }
  }
  if (telling) {
    fail_at(text.name, telling->number, "{} seems to be one number; {} (or sep=, for two columns)",
            excerpt(telling->text), decimal_comma_remedy);
  }
  warn(fmt::format("{}:{}: {} is read as two numbers; {} (or sep=, for two columns)", text.name,
                   layout.first_row.number, excerpt(layout.first_row.text), decimal_comma_remedy));
  return true;
}

void DecimalMarks::Use::observe(char mark, std::string_view number, Index at_line) {
  if (surely_decimal || number.find(mark) == std::string_view::npos) return;
  if (first.empty()) {
    first = number;
    line = at_line;
  }
  surely_decimal = !could_separate_thousands(number, mark);
}

void DecimalMarks::observe(std::string_view number, Index line) {
  point_.observe('.', number, line);
  comma_.observe(',', number, line);
  if (!point_.first.empty() && !comma_.first.empty()) {
    fail_at(file_, line,
            "{} on line {} has a point, but {} on line {} has a comma; use one decimal mark, and "
            "no thousands separators",
            excerpt(point_.first), point_.line, excerpt(comma_.first), comma_.line);
  }
}

void DecimalMarks::conclude(const Warn& warn) const {
  // Semicolons are what spreadsheets write where the comma is the decimal mark.
  const bool commas_expected = separator_ == Separator::semicolon;
  if (!commas_expected && !comma_.first.empty() && !comma_.surely_decimal) {
    fail_at(file_, comma_.line,
            "the comma in {} may be a decimal mark or separate thousands; use decimal points, or "
            "semicolons between the columns",
            excerpt(comma_.first));
  }
  // Spreadsheets of every country write tabs.
  if ((commas_expected || separator_ == Separator::tab) && !point_.first.empty() &&
      !point_.surely_decimal) {
    warn(
        fmt::format("{}:{}: the point in {} is read as a decimal mark, not as separating thousands",
                    file_, point_.line, excerpt(point_.first)));
  }
}

}  // namespace diatile::io
