#include "inspect/source_tokens.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

namespace diatile::inspect {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_word_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

// The text as the compiler's first phases leave it, with its lines joined at backslashes.
struct Spliced {
  std::string text;
  std::vector<std::size_t> line_starts;  // Of each line of the file but the first.

  explicit Spliced(std::string_view rest) {
    while (!rest.empty()) {
      const std::size_t end = rest.find_first_of("\r\n");
      const std::string_view line = rest.substr(0, end);
      // Compilers also join lines that have blanks after the backslash.
      const std::size_t last = line.find_last_not_of(" \t");
      const bool is_joined = last != npos && line[last] == '\\';
      text += is_joined ? line.substr(0, last) : line;
      if (!is_joined) text += '\n';
      line_starts.push_back(text.size());
      rest.remove_prefix(end == npos ? rest.size() : end + (rest.substr(end, 2) == "\r\n" ? 2 : 1));
    }
  }

  [[nodiscard]] std::int64_t line_at(std::size_t at) const {
    return 1 + (std::ranges::upper_bound(line_starts, at) - line_starts.begin());
  }
  [[nodiscard]] std::size_t next_line_after(std::size_t at) const {
    const auto next = std::ranges::upper_bound(line_starts, at);
    return next == line_starts.end() ? text.size() : *next;
  }
};

std::size_t end_after(std::string_view text, std::string_view mark, std::size_t from) {
  const std::size_t at = text.find(mark, from);
  return at == npos ? text.size() : at + mark.size();
}

// One that is never closed, as an apostrophe under #if 0, ends with its line.
std::size_t end_of_literal(std::string_view text, std::size_t start) {
  std::size_t at = start + 1;
  while (at < text.size() && text[at] != '\n') {
    if (text[at] == text[start]) return at + 1;
    at += text[at] == '\\' ? 2 : 1;
  }
  return std::min(at, text.size());
}

std::size_t end_of_raw_literal(std::string_view text, std::size_t quote) {
  constexpr std::size_t longest_delimiter = 16;
  const std::size_t size = text.substr(quote + 1, longest_delimiter + 1).find('(');
  if (size == npos) return end_of_literal(text, quote);
  const std::string closing = std::string(")").append(text.substr(quote + 1, size)).append("\"");
  return end_after(text, closing, quote + size + 2);
}

std::size_t end_of_word(std::string_view text, std::size_t at) {
  const bool is_number = text[at] >= '0' && text[at] <= '9';  // Perhaps 1'000.
  while (at < text.size() && (is_word_character(text[at]) || (is_number && text[at] == '\''))) ++at;
  return at;
}

bool is_raw_prefix(std::string_view word) {
  return word == "R" || word == "u8R" || word == "uR" || word == "UR" || word == "LR";
}

}  // namespace

bool SourceToken::is_word() const { return is_word_character(text[0]); }

std::vector<SourceToken> source_tokens(std::string_view text) {
  const Spliced source(text);
  std::vector<SourceToken> tokens;
  std::size_t swallowed_until = 0;
  std::size_t last_end = 0;
  bool in_directive = false;
  for (std::size_t at = 0; at < source.text.size();) {
    const bool is_swallowed = at < swallowed_until;
    // Nothing that starts in a comment may run past its end.
    const auto code =
        std::string_view(source.text).substr(0, is_swallowed ? swallowed_until : npos);
    const std::size_t start = at;
    const auto add = [&](std::string_view spelling) {
      const std::int64_t line = source.line_at(start);
      tokens.push_back(
          {std::string(spelling), line, is_swallowed ? line - 1 : 0, start != last_end});
      last_end = at;
    };
    const char c = code[at];
    if (code.substr(at, 2) == "//") {
      if (!is_swallowed) swallowed_until = code.find('\n', at);
      swallowed_until = std::min(swallowed_until, source.text.size());
      at = in_directive ? swallowed_until : std::min(source.next_line_after(at), swallowed_until);
    } else if (code.substr(at, 2) == "/*") {
      at = end_after(code, "*/", at + 2);
    } else if (c == '"' || c == '\'') {
      at = end_of_literal(code, at);
      add("\"");
    } else if (is_word_character(c)) {
      at = end_of_word(code, at);
      const std::string_view word = code.substr(start, at - start);
      const bool is_raw = is_raw_prefix(word) && code.substr(at, 1) == "\"";
      if (is_raw) at = end_of_raw_literal(code, at);
      add(is_raw ? "\"" : word);
    } else {
      ++at;
      const bool ends_directive = c == '\n' && std::exchange(in_directive, false);
      if (c == '#' && !is_swallowed) in_directive = true;
      if (ends_directive || static_cast<unsigned char>(c) > ' ') add(code.substr(start, 1));
    }
  }
  return tokens;
}

}  // namespace diatile::inspect
