// The product that every operation on mp types comes down to.
#pragma once

#include "ops/mp/grid.hpp"

namespace diatile::detail::big {

/// Some rows of some members.
struct Slab {
  Index member, count, row, rows;

  [[nodiscard]] Grid of(const Grid& grid) const {
    return grid.data == nullptr ? grid : grid.members(member, count).row_range(row, rows);
  }
};

/// c = ±left·rightᵀ, or that plus c. All are floats, of any widths, with equally many members, and
/// c overlaps neither.
struct Multiplication {
  Grid c, left, right;
  bool negates = false, accumulates = false;
  Band band{};

  /// The block of c where rows of left meet rows of right, in the same members.
  [[nodiscard]] Multiplication block(const Slab& rows, const Slab& columns) const {
    const Index offset = rows.row - columns.row;
    return {rows.of(c).column_range(columns.row, columns.rows),
            rows.of(left),
            columns.of(right),
            negates,
            accumulates,
            {band.least - offset, band.most - offset}};
  }
};

/// An entry's error is at most 6 unit roundoffs of the sum of its terms' sizes, which include the
/// old entry. There is none if c is wide enough for every such sum. It may wait for the stream.
///
/// Backend::forced_method takes mp-direct and mp-residues. For a GPU, mp-threads and mp-warps also
/// choose who works on a number, in every pass, and mp-passes is residues with nothing fused.
void multiply(Context& context, const Multiplication& problem);

/// c −= left·rightᵀ.
inline void subtract_product(Context& context, const Grid& c, const Grid& left, const Grid& right,
                             Band band = {}) {
  multiply(context, {c, left, right, true, true, band});
}

/// left·diag(d), where d is a row. It is exact if that takes no more than `most_limbs`.
Owned weighted(Context& context, const Grid& left, const Grid& d, int most_limbs);

}  // namespace diatile::detail::big
