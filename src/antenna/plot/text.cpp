#include "antenna/plot/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace diatile::detail::antenna::plot {
namespace {

struct Character {
  char32_t code;
  std::string_view bytes;
};

constexpr Character replacement_character{0xFFFD, "\xEF\xBF\xBD"};

// Takes one character from the front of `rest`, or one byte if no character starts there.
Character take_character(std::string_view& rest) {
  const auto lead = static_cast<unsigned char>(rest[0]);
  const unsigned ones = std::countl_one(lead);
  const std::size_t size = std::max(ones, 1U);
  bool is_valid = ones != 1 && size <= std::min<std::size_t>(4, rest.size());
  char32_t code = lead & 0x7FU >> ones;
  for (std::size_t i = 1; is_valid && i < size; ++i) {
    const auto byte = static_cast<unsigned char>(rest[i]);
    is_valid = (byte & 0xC0U) == 0x80U;
    code = code << 6U | (byte & 0x3FU);
  }
  const std::string_view bytes = rest.substr(0, is_valid ? size : 1);
  rest.remove_prefix(bytes.size());
  constexpr std::array<char32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
  if (!is_valid || code < least[size] || code > 0x10FFFF) return replacement_character;
  if (code >= '\t' && code <= '\r') return {' ', " "};
  const bool is_control = code < ' ' || (code >= 0x7F && code < 0xA0);
  const bool is_reserved = (code >= 0xD800 && code < 0xE000) || (code >= 0xFDD0 && code < 0xFDF0) ||
                           (code & 0xFFFEU) == 0xFFFEU;
  return is_control || is_reserved ? replacement_character : Character{code, bytes};
}

std::vector<Character> characters_of(std::string_view bytes) {
  std::vector<Character> characters;
  while (!bytes.empty()) characters.push_back(take_character(bytes));
  return characters;
}

double character_width(char32_t code, const Font& font) {
  constexpr std::array<std::pair<std::u32string_view, double>, 5> kinds{
      {{U" ijlIJ.,:;'|/\\·", 0.32},
       {U"frt()[]-!", 0.41},
       {U"csz_°", 0.54},
       {U"w+=<>#~^&−×±≤", 0.84},
       {U"mMW%@", 1}}};
  const double em = font.size * (font.is_bold ? 1.15 : 1);
  for (const auto& [members, width] : kinds) {
    if (members.find(code) != std::u32string_view::npos) return width * em;
  }
  const bool is_capital = code >= 'A' && code <= 'Z';
  return (code >= 0x2000 ? 1.03 : is_capital ? 0.76 : code >= 0x400 ? 0.72 : 0.635) * em;
}

std::string with_true_minus(std::string number) {
  if (!number.starts_with('-')) return number;
  return number.replace(0, 1, number.find_first_not_of("-0.") == std::string::npos ? "" : "−");
}

}  // namespace

std::string printable(std::string_view bytes) {
  std::string shown;
  for (const Character& character : characters_of(bytes)) shown += character.bytes;
  return shown;
}

double text_width(std::string_view bytes, const Font& font) {
  double width = 0;
  for (const Character& character : characters_of(bytes)) {
    width += character_width(character.code, font);
  }
  return width;
}

std::string shortened(std::string_view bytes, const Font& font, double width) {
  if (text_width(bytes, font) <= width) return std::string(bytes);
  const std::vector<Character> characters = characters_of(bytes);
  std::string head, tail;
  double left = width - text_width("…", font);
  for (std::size_t i = 0; i < characters.size() / 2; ++i) {
    const Character& first = characters[i];
    const Character& last = characters[characters.size() - 1 - i];
    left -= character_width(first.code, font) + character_width(last.code, font);
    if (left < 0) break;
    head += first.bytes;
    tail.insert(0, last.bytes);
  }
  return head + "…" + tail;
}

std::vector<std::string> wrapped(std::string_view bytes, const Font& font, double width) {
  std::vector<std::string> lines(1);
  double used = 0;
  for (const Character& character : characters_of(bytes)) {
    const double added = character_width(character.code, font);
    if (used + added > width && character.code != ' ') {
      std::string carried;
      if (const auto space = lines.back().rfind(' '); space != std::string::npos) {
        carried = lines.back().substr(space + 1);
        lines.back().resize(space);
      }
      used = text_width(carried, font);
      lines.push_back(std::move(carried));
    }
    lines.back() += character.bytes;
    used += added;
  }
  return lines;
}

std::string with_decimals(double value, int decimals) {
  return with_true_minus(fmt::format("{:.{}f}", value, decimals));
}

std::string with_digits(double value, int digits) {
  return with_true_minus(fmt::format("{:.{}g}", value, digits));
}

std::string trimmed(double value, int most_decimals) {
  std::string number = with_decimals(value, most_decimals);
  if (most_decimals == 0) return number;
  number.erase(number.find_last_not_of('0') + 1);
  if (number.ends_with('.')) number.pop_back();
  return number;
}

}  // namespace diatile::detail::antenna::plot
