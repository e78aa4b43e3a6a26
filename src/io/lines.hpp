// Text as numbered lines, and small tests on it that ignore the locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "diatile/view.hpp"

namespace diatile::io {

inline constexpr auto npos = std::string_view::npos;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Whether the text is ###, as a spreadsheet writes a number that is too wide for its column.
constexpr bool is_hashes(std::string_view text) {
  return text.size() > 1 && text.find_first_not_of('#') == std::string_view::npos;
}

/// Drops `prefix` from the front of `text` if it is there.
constexpr bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string lowercase(std::string_view text);

struct Line {
  std::string_view text;
  Index number = 0;  ///< From 1.
};

/// A place in a text whose lines end in LF, CRLF or CR. A copy goes on from the same place.
class Lines {
 public:
  explicit Lines(std::string_view text) : text_(text), feed_(text.find('\n')) {}

  std::optional<Line> next();
  /// The next line that is neither blank nor a comment, without any comment at its end.
  std::optional<Line> next_content();

  [[nodiscard]] Index bytes_left() const { return static_cast<Index>(text_.size() - at_); }
  [[nodiscard]] Index count_left() const;

 private:
  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t feed_;  // The next LF, kept so that a text with only CRs is searched once.
  Index number_ = 0;
};

/// Whether the text starts with #N/A, #DIV/0! or the like, which is a value and not a comment.
bool starts_with_spreadsheet_error(std::string_view text);

}  // namespace diatile::io
