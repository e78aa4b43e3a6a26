// Double-double arithmetic: a number is the sum of two doubles. Errors are relative to the
// operands, not to the result. On the host it takes -ffp-contract=off.
#pragma once

#include "ops/lstsq/packs.hpp"

namespace diatile::detail::lstsq {

/// The error allowed for a long sum, relative to the size of its terms: 64 roundings.
inline constexpr double twofold_error = 0x1p-100;
/// The most that underflow takes from a long sum.
inline constexpr double underflow_error = 0x1p-1000;

template <class Pack>
struct Twofold {
  Pack high{}, low{};

  /// The same number, with `high` the nearest double to it.
  [[nodiscard]] DIATILE_HOST_DEVICE Twofold normalised() const { return sum(high, low); }

  /// Leaves `low` to grow, so normalise after a few.
  DIATILE_HOST_DEVICE void gather(const Twofold& term) {
    const Twofold highs = sum(high, term.high);
    high = highs.high;
    low += highs.low + term.low;
  }
  DIATILE_HOST_DEVICE void merge(const Twofold& term) {
    gather(term);
    *this = normalised();
  }

  [[nodiscard]] DIATILE_HOST_DEVICE Twofold<double> lanes_merged() const {
    Twofold<double> total;
    for (int lane = 0; lane < lanes<Pack>; ++lane) {
      total.gather({lane_of(high, lane), lane_of(low, lane)});
    }
    return total.normalised();
  }

  DIATILE_HOST_DEVICE static Twofold sum(Pack a, Pack b) {
    const Pack rounded = a + b;
    const Pack from_b = rounded - a;
    return {rounded, (a - (rounded - from_b)) + (b - from_b)};
  }
};

using Precise = Twofold<double>;

// Products are not normalised.
template <class Pack>
DIATILE_HOST_DEVICE Twofold<Pack> operator*(const Twofold<Pack>& a, Pack b) {
  const Pack rounded = unfused_product(a.high, b);
  return {rounded, fused(a.low, b, fused(a.high, b, -rounded))};
}

template <class Pack>
DIATILE_HOST_DEVICE Twofold<Pack> operator*(const Twofold<Pack>& a, const Twofold<Pack>& b) {
  const Twofold<Pack> most = a * b.high;
  return {most.high, fused(a.high, b.low, most.low)};
}

template <class Pack>
DIATILE_HOST_DEVICE Twofold<Pack> operator-(const Twofold<Pack>& a) {
  return {-a.high, -a.low};
}

template <class Pack>
DIATILE_HOST_DEVICE Twofold<Pack> operator+(Twofold<Pack> a, const Twofold<Pack>& b) {
  a.merge(b);
  return a;
}

template <class Pack>
DIATILE_HOST_DEVICE Twofold<Pack> operator-(const Twofold<Pack>& a, const Twofold<Pack>& b) {
  return a + -b;
}

inline Precise operator/(const Precise& a, const Precise& b) {
  const double first = a.high / b.high;
  return Precise::sum(first, (a - b * first).high / b.high);
}

/// Rounded to f64.
inline double square_root(const Precise& a) {
  const double first = std::sqrt(a.high);
  return first == 0 ? 0 : first + (a - Precise{first} * first).high / (2 * first);
}

}  // namespace diatile::detail::lstsq
