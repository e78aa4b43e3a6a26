#include "io/decimal_marks.hpp"

#include <algorithm>

#include "io/lines.hpp"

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

}  // namespace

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
  if (commas_expected && !point_.first.empty() && !point_.surely_decimal) {
    warn(
        fmt::format("{}:{}: the point in {} is read as a decimal mark, not as separating thousands",
                    file_, point_.line, excerpt(point_.first)));
  }
}

}  // namespace diatile::io
