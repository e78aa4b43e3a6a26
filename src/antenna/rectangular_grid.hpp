// Recognises an evenly spaced line, or a full rectangular grid, from its positions alone.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "diatile/antenna/angles.hpp"
#include "diatile/view.hpp"

namespace diatile::detail::antenna {

struct RectangularGrid {
  /// Along each of 1 to 3 axes, the one nearest to x first. Each is at least 2.
  std::vector<Index> counts;
  /// For each element, its place in the grid, with the first axis varying fastest.
  std::vector<Index> cells;
};

/// The grid may lie in any direction, and its elements come in any order. Each may be off its place
/// by a twentieth of the spacing, since files round their coordinates.
std::optional<RectangularGrid> as_rectangular_grid(
    std::span<const diatile::antenna::Vector3> positions);

}  // namespace diatile::detail::antenna
