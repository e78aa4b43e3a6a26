// Scaling by powers of two. Ruiz's method brings the largest entry of every row near 1, and a
// matching mends what that leaves. Both work on exponents alone, so they round nothing.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "ops/ldl/matching.hpp"
#include "ops/ldl/numbers.hpp"

namespace diatile::detail::ldl {

/// Of zero, NaN and infinity, which no scaling can help.
inline constexpr int no_exponent = -(1 << 20);

/// Each round halves what is left, from the range of f64 to a few bits.
inline constexpr int scaling_rounds = 9;

template <class T>
DIATILE_HOST_DEVICE int exponent_of(T x) {
  const Complex<double> wide = widened(x);
  const double size = has_parts<T> ? std::max(std::fabs(wide.re), std::fabs(wide.im)) : wide.re;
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
  /// Whether a row with this on its diagonal gives no cause to scale or to match.
  template <class T>
  [[nodiscard]] DIATILE_HOST_DEVICE bool is_content_with(T diagonal) const {
    return !needs_scaling<T>() && high - exponent_of(diagonal) <= usual_slack;
  }
};

/// A row's next exponent. `largest` is the greatest of exponent_of(K[i][j]) + exponents[j].
constexpr int rescaled(int exponent, int largest) {
  return largest < no_exponent / 2 ? exponent : exponent - (largest + exponent) / 2;
}

/// Shifts `exponents` if some row lacks a heavy entry of its own, and says whether it did.
/// `entry(i, j)` is of K, `range` is from before Ruiz's method, and `lines` has room for n.
template <class T, class Team, class Entry>
DIATILE_HOST_DEVICE bool mend_scaling(const Team& team, int n, const Entry& entry,
                                      ExponentRange range, int* exponents,
                                      MatchedLine<int>* lines) {
  if (range.low > range.high) return false;
  const bool is_levelled = range.needs_scaling<T>();
  const int top = is_levelled ? 0 : range.high;
  // Slack adds up along a chain of rows, and f32 has few bits to give.
  const int slack = is_levelled && sizeof(Part<T>) == sizeof(float) ? 3 : usual_slack;
  const auto depth = [=](int i, int j) {
    const int exponent = exponent_of(entry(i, j));
    return exponent == no_exponent ? bottomless<int> : top - exponent - exponents[i] - exponents[j];
  };
  Matching<int, Team, decltype(depth)> matching(team, n, depth, slack, lines);
  // The worst case is n² reads, each as slow on a GPU as the choice of a pivot.
  if (!matching.run(std::int64_t{16} * n + (1 << 18))) return false;
  team.each(n, [&](int i) { exponents[i] += matching.lift(i); });
  return true;
}

}  // namespace diatile::detail::ldl
