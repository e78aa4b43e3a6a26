#include "io/cells.hpp"

#include <algorithm>

#include "io/lines.hpp"

namespace diatile::io {
namespace {

std::size_t skip_spaces(std::string_view line, std::size_t at) {
  while (at < line.size() && line[at] == ' ') ++at;
  return at;
}

// The place after the quoted text that starts at `at`, or `at` if none does.
std::size_t skip_quoted(std::string_view line, std::size_t at) {
  if (at == line.size() || line[at] != '"') return at;
  for (std::size_t end = line.find('"', at + 1); end != npos; end = line.find('"', end + 2)) {
    if (!line.substr(end + 1).starts_with('"')) return end + 1;
  }
  return at;
}

std::size_t end_of_word(std::string_view line, std::size_t at) {
  while (true) {
    while (at < line.size() && !is_blank(line[at])) ++at;
    const std::size_t sign = skip_spaces(line, at);
    const std::string_view rest = line.substr(sign);
    if (!rest.starts_with("+ ") && !rest.starts_with("- ")) return at;
    at = skip_spaces(line, sign + 1);
  }
}

Cell unquoted(std::string_view text) {
  text = trimmed(text);
  if (text.size() < 2 || text.front() != '"' || text.back() != '"') return {text};
  return {trimmed(text.substr(1, text.size() - 2)), true};
}

}  // namespace

std::size_t split_cells(std::string_view line, Separator separator, std::vector<Cell>& cells) {
  cells.clear();
  for (std::size_t at = 0; at <= line.size();) {
    at = skip_spaces(line, at);
    std::size_t end = skip_quoted(line, at);
    end = separator == Separator::blanks
              ? end_of_word(line, end)
              : std::min(line.find(static_cast<char>(separator), end), line.size());
    cells.push_back(unquoted(line.substr(at, end - at)));
    if (separator == Separator::blanks) end = skip_spaces(line, end);
    const bool at_next_word =
        separator == Separator::blanks && end < line.size() && line[end] != '\t';
    at = at_next_word ? end : end + 1;
  }
  const std::size_t count = cells.size();
  while (!cells.empty() && cells.back().is_absent()) cells.pop_back();
  return count;
}

std::optional<Separator> declared_separator(std::string_view line) {
  const std::string_view text = unquoted(line).text;
  if (text == "sep=,") return Separator::comma;
  if (text == "sep=;") return Separator::semicolon;
  return {};
}

bool has_open_quote(std::string_view line) {
  for (std::size_t at = skip_spaces(line, 0); at < line.size();) {
    const std::size_t end = skip_quoted(line, at);
    if (line[at] == '"' && end == at) return true;
    at = skip_spaces(line, std::min(line.find_first_of(",;\t", end), line.size()) + 1);
  }
  return false;
}

}  // namespace diatile::io
