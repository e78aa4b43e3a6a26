// Ruiz's scaling by powers of two, which brings the largest entry of every row near 1. It works on
// exponents alone, so it rounds nothing and cannot overflow.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "ops/ldl/numbers.hpp"

namespace diatile::detail::ldl {

/// Of zero, NaN and infinity, which no scaling can help.
inline constexpr int no_exponent = -(1 << 20);

/// Each round halves what is left, from the range of f64 to a few bits.
inline constexpr int scaling_rounds = 9;

template <class T>
DIATILE_HOST_DEVICE int exponent_of(T x) {
  const Complex<double> wide = widened(x);
  const double size = has_parts<T> ? std::fmax(std::fabs(wide.re), std::fabs(wide.im)) : wide.re;
  const auto biased = static_cast<int>(std::bit_cast<std::uint64_t>(size) >> 52U & 0x7ffU);
  return size == 0 || biased == 0x7ff ? no_exponent : biased - 1023;
}

/// The least and the greatest of the exponents of the rows' largest entries.
struct ExponentRange {
  int low = -no_exponent, high = no_exponent;

  static constexpr ExponentRange of(int exponent) {
    return exponent == no_exponent ? ExponentRange{} : ExponentRange{exponent, exponent};
  }
  constexpr void merge(const ExponentRange& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
  /// A matrix whose rows are alike, and far from the ends of its type, is left as it is.
  template <class T>
  [[nodiscard]] constexpr bool needs_scaling() const {
    constexpr int far = sizeof(Part<T>) == sizeof(float) ? 20 : 200;
    return low <= high && (high - low > 6 || high > far || low < -far);
  }
};

/// A row's next exponent. `largest` is the greatest of exponent_of(K[i][j]) + exponents[j].
constexpr int rescaled(int exponent, int largest) {
  return largest < no_exponent / 2 ? exponent : exponent - (largest + exponent) / 2;
}

}  // namespace diatile::detail::ldl
