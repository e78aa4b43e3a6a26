// A few long rows beside short ones, as in Kannan's embedding. They are shortened on their own, so
// that the others need not follow them through all of their bits.
#pragma once

#include <vector>

#include "lattice/lll/reduce.hpp"

namespace diatile::detail::lattice {

struct RowsByLength {
  std::vector<Index> short_rows, long_rows;
  Index short_bits = 0, long_bits = 0;  ///< Of the longest entry of each.
};

/// Nothing, unless a gap in length sets at most half of the rows apart.
std::optional<RowsByLength> split_by_length(const ConstView& basis, const Conditions& conditions);

/// Those rows of a matrix.
Array picked_rows(const ConstView& matrix, std::span<const Index> rows);

/// The reduced short rows, and then the long ones less their nearest combinations of those. It has
/// a transform from `basis` if `shorts` has one.
Reduced shorten_long_rows(Context& host, const ConstView& basis, const RowsByLength& split,
                          const Reduced& shorts);

}  // namespace diatile::detail::lattice
