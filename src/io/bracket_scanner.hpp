#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "io/lines.hpp"

namespace diatile::io {

/// A place among brackets, commas and words, which is never at white space or in a comment. A copy
/// goes on from the same place.
class BracketScanner {
 public:
  explicit BracketScanner(const Lines& lines) : lines_(lines) { skip(0); }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] bool at(char c) const { return !rest_.empty() && rest_.front() == c; }
  [[nodiscard]] bool at_opening() const { return at('[') || at('('); }
  [[nodiscard]] Index line() const { return line_; }
  [[nodiscard]] std::string_view rest_of_line() const { return rest_; }
  /// Whether a blank line stands between this line and the last that was not a comment.
  [[nodiscard]] bool follows_blank_line() const { return follows_blank_line_; }

  /// Empty at a mark, such as a bracket, and at the end.
  [[nodiscard]] std::string_view word() const {
    std::size_t size = 0;
    while (size < rest_.size() && !ends_word(rest_[size])) ++size;
    return rest_.substr(0, size);
  }

  void skip(std::size_t count) {
    while (count < rest_.size() && is_space(rest_[count])) ++count;
    rest_.remove_prefix(count);
    if (rest_.empty()) go_to_next_line();
  }

  bool take(char c) {
    if (!at(c)) return false;
    skip(1);
    return true;
  }

  /// Takes the word if it is an integer of up to 18 digits, as nearly all are.
  std::optional<std::int64_t> take_short_integer() {
    const std::size_t start = at('-') ? 1 : 0;
    const std::size_t limit = std::min(rest_.size(), start + 18);
    std::size_t end = start;
    std::int64_t size = 0;
    for (; end < limit && is_digit(rest_[end]); ++end) size = 10 * size + (rest_[end] - '0');
    if (end == start || (end < rest_.size() && !ends_word(rest_[end]))) return {};
    skip(end);
    return start == 0 ? size : -size;
  }

 private:
  static bool is_space(char c) { return is_blank(c) || c == '\f' || c == '\v'; }
  static bool ends_word(char c) {
    return is_space(c) || c == ',' || c == '[' || c == ']' || c == '(' || c == ')' || c == '|';
  }

  void go_to_next_line() {
    follows_blank_line_ = false;
    while (rest_.empty()) {
      Lines skipped = lines_;
      const auto next = lines_.next_content();
      if (!next) return;
      for (Index number = line_ + 1; line_ > 0 && number < next->number; ++number) {
        if (trimmed(skipped.next().value_or(Line{}).text).empty()) follows_blank_line_ = true;
      }
      line_ = next->number;
      rest_ = next->text;
      while (!rest_.empty() && is_space(rest_.front())) rest_.remove_prefix(1);
    }
  }

  Lines lines_;
  std::string_view rest_;
  Index line_ = 0;
  bool follows_blank_line_ = false;
};

}  // namespace diatile::io
