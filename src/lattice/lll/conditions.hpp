// What a reduced basis must meet.
#pragma once

#include <algorithm>

namespace diatile::detail::lattice {

struct Conditions {
  double delta, eta;
  int depth;

  /// What floating point aims for, so that its errors seldom leave the result short of delta.
  [[nodiscard]] constexpr double aim() const { return std::min(delta + 0x1p-14, 1 - 0x1p-30); }
};

/// An f64 holds sums of integers exactly up to twice this.
inline constexpr double exact_limit = 0x1p52;

}  // namespace diatile::detail::lattice
