// The sizes, windows and precision of a non-uniform FFT in one or two dimensions. This is a pure
// function of the problem, so it is tested without a device.
#pragma once

#include <vector>

#include "ops/fourier/method.hpp"

namespace diatile::detail::fourier {

/// The positions or the directions. Each has a plane of its own with only the rows that it reaches,
/// and one side's rows are the other's columns.
struct Side {
  Ruler rows, columns;
  const Window* window = nullptr;  ///< None for a lattice, whose values are the cells themselves.
};

struct Design {
  bool is_single = false;
  Side positions, directions;
  Cost cost;
};

/// Those that keep the tolerance, fastest first. If there are none, it sets `refusal`.
std::vector<Design> design_nufft(const Problem& problem, std::string& refusal);

}  // namespace diatile::detail::fourier
