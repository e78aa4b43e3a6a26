// The parts of a case's name. Errors are ValueError, and start with that name.
#pragma once

#include <fmt/ranges.h>

#include <array>
#include <charconv>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/fail.hpp"
#include "diatile/view.hpp"

namespace diatile::bench {

inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

/// The peers count in 32 bits.
inline Index parse_number(std::string_view name, std::string_view text, int least = 1) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < least) {
    detail::fail("{}: \"{}\" is not a number from {} to 2147483647", name, text, least);
  }
  return number;
}

inline DType parse_type(std::string_view name, std::string_view text,
                        std::span<const DType> types) {
  std::vector<std::string> known;
  for (const DType type : types) {
    if (text == known.emplace_back(to_string(type))) return type;
  }
  detail::fail("{}: the type is \"{}\", but must be one of {}", name, text, fmt::join(known, ", "));
}

inline constexpr std::array floating_types{f32, f64, c64, c128};

}  // namespace diatile::bench
