// Which entries of c are computed, in a form that survives cutting and transposing.
#pragma once

#include <algorithm>

#include "diatile/view.hpp"

namespace diatile::detail::cpu {

/// The entries with lowest ≤ column − row ≤ highest.
struct Band {
  static constexpr Index far = Index{1} << 61U;
  Index lowest = -far;
  Index highest = far;

  static constexpr Band lower() { return {-far, 0}; }
  [[nodiscard]] constexpr Band transposed() const { return {-highest, -lowest}; }
  /// As seen from a block that starts at this entry.
  [[nodiscard]] constexpr Band from(Index row, Index column) const {
    return {lowest + row - column, highest + row - column};
  }

  /// A row keeps the columns from begin to before end.
  [[nodiscard]] constexpr Index begin(Index row) const { return std::max<Index>(lowest + row, 0); }
  [[nodiscard]] constexpr Index end(Index row, Index columns) const {
    return std::min(highest + row + 1, columns);
  }
  [[nodiscard]] constexpr bool holds(Index row, Index column) const {
    return lowest <= column - row && column - row <= highest;
  }
  [[nodiscard]] constexpr bool covers(Index rows, Index columns) const {
    return lowest <= 1 - rows && highest >= columns - 1;
  }
  [[nodiscard]] constexpr bool misses(Index rows, Index columns) const {
    return lowest >= columns || highest <= -rows;
  }
};

}  // namespace diatile::detail::cpu
