// LLL on a triangle in f64: blocks on the diagonal in threads, and the rest in products.
#pragma once

#include "lattice/lll/triangle.hpp"

namespace diatile::detail::lattice {

struct Rounds {
  Index swaps = 0;           ///< Since the triangle was last made from the rows.
  bool is_finished = false;  ///< Otherwise f64 could make no more progress.
};

/// Reduces `lower` and the rows to the job's conditions. A triangle of several blocks is left well
/// conditioned, which is not the same as size-reduced.
Rounds reduce_in_rounds(const Job& job, Lower& lower, const Exact& rows);

}  // namespace diatile::detail::lattice
