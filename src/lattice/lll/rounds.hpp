// LLL on a triangle in f64: blocks on the diagonal in threads, and the rest in products.
#pragma once

#include "lattice/lll/triangle.hpp"

namespace diatile::detail::lattice {

struct Rounds {
  Index swaps = 0;
  /// Otherwise the transform outgrew f64, and the triangle must be made afresh to go on.
  bool is_finished = true;
};

/// Reduces `lower` to the job's conditions, and applies the same transform to `lattice`. A triangle
/// of several blocks is left well conditioned, which is not the same as size-reduced.
Rounds reduce_in_rounds(const Job& job, Lower& lower, Lattice& lattice);

/// Whether such a triangle is a single block.
bool is_one_block(Index rows, const Conditions& conditions);

}  // namespace diatile::detail::lattice
