#include "io/number.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "io/lines.hpp"
#include "io/messages.hpp"

namespace diatile::io {
namespace {

constexpr std::string_view typographic_minus = "\xE2\x88\x92";

// Takes a real number from the front of `text`.
std::errc take_real(std::string_view& text, double& value) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return error;
}

bool is_imaginary_unit(std::string_view text) {
  return text == "j" || text == "i" || text == "J" || text == "I" || text == "im";
}

// Reads a number that is spelled as from_chars wants it.
std::errc parse_plain(std::string_view text, Number& number) {
  const bool bracketed = text.starts_with('(') && text.ends_with(')');
  if (bracketed) text = trimmed(text.substr(1, text.size() - 2));
  double first = 0;
  if (const auto error = take_real(text, first); error != std::errc{}) return error;
  // To an accountant, (3) is -3.
  if (text.empty() && !bracketed) {
    number = {first, false};
    return {};
  }
  if (is_imaginary_unit(text)) {
    number = {{0, first}, true};
    return {};
  }
  text = trimmed(text);
  const bool minus = consume(text, "-");
  if (!minus && !consume(text, "+")) return std::errc::invalid_argument;
  text = trimmed(text);
  double second = 0;
  if (const auto error = take_real(text, second); error != std::errc{}) return error;
  number = {{first, minus ? -second : second}, true};
  return is_imaginary_unit(text) ? std::errc{} : std::errc::invalid_argument;
}

// With Fortran's exponents, decimal commas and typographic minus signs replaced.
std::string respelled(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    if (consume(text, typographic_minus)) {
      plain += '-';
      continue;
    }
    const char c = text.front();
    text.remove_prefix(1);
    const bool between_digits =
        !plain.empty() && is_digit(plain.back()) && !text.empty() && is_digit(text.front());
    if (c == ',' && between_digits) {
      plain += '.';
    } else {
      plain += c == 'D' || c == 'd' ? 'e' : c;
    }
  }
  return plain;
}

// Leaves the digits of an integer such as -12 or +12.0, and returns whether it had a minus.
bool strip_to_digits(std::string_view& text) {
  const std::size_t last = text.find_last_not_of('0');
  if (last != std::string_view::npos && text[last] == '.') text = text.substr(0, last);
  return !consume(text, "+") && (consume(text, "-") || consume(text, typographic_minus));
}

// With a zero in front, as in 03/2024, it is more likely a date.
bool is_fraction(std::string_view text) {
  if (!consume(text, "-")) consume(text, "+");
  const auto is_count = [](std::string_view part) {
    return !part.empty() && part.front() != '0' && std::ranges::all_of(part, is_digit);
  };
  const std::size_t slash = text.find('/');
  return slash != npos && (text.starts_with("0/") || is_count(text.substr(0, slash))) &&
         is_count(text.substr(slash + 1));
}

bool marks_missing_value(std::string_view text) {
  static constexpr std::array<std::string_view, 10> marks{"na", "n/a",  "n.a.", "<na>", "null",
                                                          "?",  "none", "--",   "—",    "missing"};
  return std::ranges::find(marks, lowercase(text)) != marks.end() ||
         starts_with_spreadsheet_error(text);
}

}  // namespace

bool has_digit_groups(std::string_view text) {
  for (const std::string_view mark : {",", ".", " ", "'", "_", "\xC2\xA0", "\xE2\x80\xAF"}) {
    const std::size_t at = text.find(mark);
    if (at == 0 || at == std::string_view::npos || !is_digit(text[at - 1])) continue;
    const std::string_view rest = text.substr(at + mark.size());
    const std::size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    if (digits != 3) continue;
    if (mark != "." && mark != ",") return true;
    if (rest.size() > 3 && (rest[3] == '.' || rest[3] == ',')) return true;
  }
  return false;
}

std::optional<Number> parse_number(std::string_view text) {
  Number number;
  if (parse_plain(text, number) == std::errc{}) return number;
  if (parse_plain(respelled(text), number) == std::errc{}) return number;
  return {};
}

std::optional<double> parse_real(std::string_view text) {
  const auto number = parse_number(text);
  if (!number || number->is_complex || text.find(',') != std::string_view::npos) return {};
  return number->value.real();
}

std::optional<std::string> exact_spelling(std::string_view text) {
  std::string plain = lowercase(respelled(text));
  if (!is_fraction(plain)) {
    std::string_view rest = plain;
    double rounded = 0;
    if (take_real(rest, rounded) == std::errc::invalid_argument || !rest.empty()) return {};
    if (std::isnan(rounded)) return "nan";
  }
  if (plain.starts_with('+')) plain.erase(0, 1);
  return plain;
}

std::optional<std::uint64_t> parse_integer_bits(std::string_view text, DType type) {
  const bool minus = strip_to_digits(text);
  std::uint64_t size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (error != std::errc{} || end != text.data() + text.size()) return {};
  const std::uint64_t bits = minus ? 0 - size : size;
  const bool negative = type.kind == Kind::signed_integer && bits >> 63U != 0;
  if (size != 0 && negative != minus) return {};
  return bits;
}

bool is_rounded_integer(std::string_view text, double value) {
  if (std::abs(value) < 0x1p53) return false;
  strip_to_digits(text);
  if (!std::ranges::all_of(text, is_digit)) return false;
  return text.substr(text.find_first_not_of('0')) != fmt::format("{:.0f}", std::abs(value));
}

std::int64_t significant_digits(std::string_view text) {
  std::int64_t count = 0;
  std::int64_t since_first = 0;
  for (const char c : text) {
    if (c >= 'A' && c <= 'z') break;
    if (is_digit(c) && (c != '0' || since_first > 0)) ++since_first;
    if (is_digit(c) && c != '0') count = since_first;
  }
  return count;
}

bool looks_like_value(std::string_view text) {
  if (parse_number(text) || marks_missing_value(text) || is_hashes(text)) return true;
  static constexpr std::array<std::string_view, 15> prefixes{
      "+", "-", ".", "(", "[", "<", ">", "~", "'", "\"", " ", "$", "€", "£", typographic_minus};
  while (std::ranges::any_of(prefixes, [&](auto prefix) { return consume(text, prefix); })) {
  }
  const bool full_width_digit = text >= "０" && text < "：";
  return full_width_digit || (!text.empty() && is_digit(text.front()));
}

std::string why_not_a_number(std::string_view text) {
  if (text.empty()) return "is empty";
  const std::string holds = "holds " + excerpt(text);
  Number ignored;
  if (parse_plain(respelled(text), ignored) == std::errc::result_out_of_range) {
    return holds + ", which is outside the range of f64";
  }
  if (marks_missing_value(text)) return holds + ", a missing value; give a number, or nan";
  if (is_hashes(text)) return holds + "; widen the spreadsheet's column, and save it again";
  if (has_digit_groups(text)) return holds + "; write numbers without thousands separators";
  if (text.starts_with('(') && text.ends_with(')')) {
    return holds + "; write a negative number as -3, and a complex one as 1+2j";
  }
  if (text.starts_with('[') || text.ends_with(']')) return holds + "; leave out the brackets";
  if (text.find('|') != std::string_view::npos) {
    return holds + "; separate the columns with commas, semicolons, tabs or spaces, not with |";
  }
  return holds + ", which is not a number";
}

}  // namespace diatile::io
