// The sizes, windows and precision of a non-uniform FFT: a pure function of the problem.
#pragma once

#include <vector>

#include "ops/fourier/method.hpp"

namespace diatile::detail::fourier {

/// The positions or the directions. Their axes run in opposite orders, and the directions' columns
/// are their last, so that a lattice is read as it is stored.
struct Side : Frame {
  const Window* window = nullptr;  ///< None for a lattice, whose values are the cells themselves.
};

struct Design {
  bool is_single = false;
  Side positions, directions;
  Cost cost;
};

/// In three dimensions, the rows that are transformed between one side's and the other's.
inline Index middle_rows(const Design& design) {
  return Index{design.positions.layers.span.count} * design.directions.layers.span.count;
}

Cost estimate(const Problem& problem, const Design& design);

/// Those that keep the tolerance, fastest first. If there are none, it sets `refusal`.
std::vector<Design> design_nufft(const Problem& problem, std::string& refusal);

}  // namespace diatile::detail::fourier
