#include "io/lines.hpp"

#include <algorithm>
#include <array>

namespace diatile::io {
namespace {

// Whether the #s at `at` fill one cell of a row, unlike those of a rule or of "## Title".
bool is_cell_of_hashes(std::string_view line, std::size_t at) {
  const std::size_t end = std::min(line.find_first_of(",;\t", at), line.size());
  const std::string_view cell = trimmed(line.substr(at, end - at));
  if (!is_hashes(cell)) return false;
  if (!trimmed(line.substr(0, at)).empty()) {
    const char before = line[line.find_last_not_of(' ', at - 1)];
    return before == ',' || before == ';' || (before == '\t' && cell.size() > 2);
  }
  const std::size_t next = line.find_first_not_of(",;\t \"+-.", end);
  return next != npos && (is_digit(line[next]) || line[next] == '#') &&
         (line[end] != '\t' || cell.size() > 2);
}

// As in "Ant #1,0,0", or within quotes.
bool is_inside_label(std::string_view line, std::size_t at) {
  const std::string_view before = trimmed(line.substr(0, at)), after = line.substr(at + 1);
  if (std::ranges::count(before, '"') % 2 == 1 && after.find('"') != npos) return true;
  return !before.empty() && before.back() >= 'A' && !after.empty() && is_digit(after.front()) &&
         after.find_first_of(",;\t") != npos;
}

std::string_view without_comment(std::string_view line) {
  const std::string_view start = trimmed(line);
  if (start.starts_with('%') || start.starts_with('!') || start.starts_with("//") ||
      start.starts_with("```")) {
    return {};
  }
  for (std::size_t at = line.find('#'); at != npos; at = line.find('#', at + 1)) {
    // Inside a word, as in 1.#INF, it is no comment.
    if ((at == 0 || is_blank(line[at - 1])) && !starts_with_spreadsheet_error(line.substr(at)) &&
        !is_cell_of_hashes(line, at) && !is_inside_label(line, at)) {
      return line.substr(0, at);
    }
  }
  return line;
}

}  // namespace

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::optional<Line> Lines::next() {
  if (at_ == text_.size()) return {};
  if (feed_ < at_) feed_ = text_.find('\n', at_);
  std::string_view line = text_.substr(at_, feed_ - at_);
  line = line.substr(0, line.find('\r'));
  at_ += line.size();
  at_ = std::min(text_.size(), at_ + (text_.substr(at_).starts_with("\r\n") ? 2 : 1));
  return Line{line, ++number_};
}

std::optional<Line> Lines::next_content() {
  while (auto line = next()) {
    line->text = without_comment(line->text);
    if (!trimmed(line->text).empty()) return line;
  }
  return {};
}

Index Lines::count_left() const {
  Lines rest = *this;
  while (rest.next()) {
  }
  return rest.number_ - number_;
}

bool starts_with_spreadsheet_error(std::string_view text) {
  if (!consume(text, "#")) return false;
  // Their names vary with the language, but all are capitals that end in ! or ?, save these.
  static constexpr std::array<std::string_view, 5> not_available{"N/A", "NV", "N/D", "N/B", "NA"};
  const std::string_view word = text.substr(0, text.find_first_of(" \t,;\""));
  if (std::ranges::find(not_available, word) != not_available.end()) return true;
  return word.size() > 3 && (word.ends_with('!') || word.ends_with('?')) &&
         std::ranges::none_of(word, [](char c) { return (c >= 'a' && c <= 'z') || c == '#'; });
}

}  // namespace diatile::io
