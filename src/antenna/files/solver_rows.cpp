#include "antenna/files/solver_rows.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "io/messages.hpp"
#include "io/number.hpp"

namespace diatile::detail::antenna {
namespace {

constexpr bool parts_solver_words(char c) { return io::is_blank(c) || c == ',' || c == ';'; }

// Whether a sign at `at` starts the next number, and is not part of an exponent.
bool starts_touching_number(std::string_view text, std::size_t at) {
  if ((text[at] != '-' && text[at] != '+') || !io::is_digit(text[at - 1])) return false;
  const std::size_t end = std::min(text.find_first_not_of("0123456789", at + 1), text.size());
  return end < text.size() && text[end] == '.';
}

std::vector<std::string_view> solver_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at + 1;
    if (!parts_solver_words(text[at])) {
      while (end < text.size() && !parts_solver_words(text[end]) &&
             !starts_touching_number(text, end)) {
        ++end;
      }
      words.push_back(text.substr(at, end - at));
    }
    at = end;
  }
  return words;
}

std::optional<double> solver_number(std::string_view word) {
  if (const auto value = io::parse_real(word)) return value;
  const std::size_t sign = word.find_last_of("+-");
  if (sign == io::npos || sign + 4 != word.size() || word.find('.') > sign) return std::nullopt;
  return io::parse_real(fmt::format("{}E{}", word.substr(0, sign), word.substr(sign)));
}

}  // namespace

std::optional<std::vector<double>> numbers_in_row(std::string_view text) {
  std::vector<double> numbers;
  for (const std::string_view word : solver_words(text)) {
    const std::optional<double> number = solver_number(word);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

std::vector<double> required_numbers(const io::InputFile& file, const io::Line& line,
                                     std::size_t count, std::string_view what) {
  std::vector<double> numbers;
  for (const std::string_view word : solver_words(line.text)) {
    numbers.push_back(solver_number(word).value_or(NAN));
    if (!std::isfinite(numbers.back())) {
      io::fail_at(file.name, line.number, "expected {}, but {} is not a finite number", what,
                  io::excerpt(word));
    }
  }
  if (numbers.size() != count) {
    io::fail_at(file.name, line.number, "expected {} numbers ({}), but the line has {}", count,
                what, numbers.size());
  }
  return numbers;
}

Index required_count(const io::InputFile& file, const io::Line& line, double value,
                     std::string_view what) {
  if (!(value >= 1 && value <= 2e9 && value == std::floor(value))) {
    io::fail_at(file.name, line.number, "{} must be a whole number from 1 to 2e9, not {}", what,
                value);
  }
  return static_cast<Index>(value);
}

Index last_line_number(const io::InputFile& file) {
  return std::max<Index>(io::Lines(file.bytes).count_left(), 1);
}

void check_last_number(const io::InputFile& file) {
  const std::vector<std::string_view> words =
      solver_words(file.bytes.substr(file.bytes.find_last_of("\r\n") + 1));
  if (words.size() < 4) return;
  const auto decimals = [](std::string_view word) {
    return word.size() - std::min(word.find('.'), word.size());
  };
  // Only a fixed format tells how long the number should be.
  const std::size_t usual = decimals(words[0]);
  const bool is_fixed = usual > 4 && std::ranges::all_of(std::span(words).first(words.size() - 1),
                                                         [&](std::string_view word) {
                                                           return decimals(word) == usual;
                                                         });
  if (is_fixed && decimals(words.back()) < usual) {
    io::fail_at(file.name, last_line_number(file),
                "the file seems to be cut short in {}; if that number is whole, end its line",
                io::excerpt(words.back()));
  }
}

}  // namespace diatile::detail::antenna
