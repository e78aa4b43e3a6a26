// The exact value of a number's text. Each `spelling` is from exact_spelling.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ops/mp/numbers.hpp"

namespace diatile::io {

using BigInteger = detail::big::Integer;

/// A few characters could otherwise stand for gigabytes of digits.
inline constexpr int most_exact_exponent = 100'000;

/// In lowest terms, with a positive denominator.
struct Fraction {
  BigInteger numerator{0}, denominator{1};

  [[nodiscard]] bool is_whole() const { return mpz_cmp_ui(denominator, 1) == 0; }
};

/// Null for infinity and NaN, and past `most_exact_exponent`.
std::optional<Fraction> fraction_of(std::string_view spelling);

bool spells_zero(std::string_view spelling);
std::string spelling_of_negative(std::string_view spelling);
/// Null if either has no fraction.
std::optional<std::string> spelling_of_sum(std::string_view first, std::string_view second);

/// Without the sign.
std::int64_t bits_in(const BigInteger& value);

}  // namespace diatile::io
