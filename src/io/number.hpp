// Turns the text of one cell into a number.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "diatile/dtype.hpp"

namespace diatile::io {

struct Number {
  std::complex<double> value;
  bool is_complex = false;  ///< Written with an imaginary part, even a zero one.
};

/// Reads 1.5, 1,5, +2, 1e-3, 1D-3, inf, nan, 2j, 1+2i, 1 - 2i and (1+2j), correctly rounded.
/// Whether a comma may be a decimal mark is for the caller to judge.
std::optional<Number> parse_number(std::string_view text);

/// The same for one real number with a decimal point.
std::optional<double> parse_real(std::string_view text);

/// A real number of any size, or a fraction such as -1/3, as mp::parse takes it: in lower case, and
/// with no plus in front. Null for anything else.
std::optional<std::string> exact_spelling(std::string_view text);

/// The bits of an integer such as -12 or 12.0 as `type`, i64 or u64. Null if it cannot hold it.
std::optional<std::uint64_t> parse_integer_bits(std::string_view text, DType type);

/// Whether the text is such an integer, of any size, and `value`, the nearest f64, is another.
bool is_rounded_integer(std::string_view text, double value);

/// Of a real number, from its first digit that is not zero to its last.
std::int64_t significant_digits(std::string_view text);

/// Whether the text is meant as a value, if perhaps a damaged or missing one, and not as a name.
bool looks_like_value(std::string_view text);

/// Whether the text has thousands separators, as 1 234 and 1,234.5 do.
bool has_digit_groups(std::string_view text);

/// What is wrong with a text that parse_number refuses, worded to follow "column 2".
std::string why_not_a_number(std::string_view text);

}  // namespace diatile::io
