// ratios on a GPU moves the boxes of a permutation, and divides them in shared memory.
#pragma once

#include "cuda/limits.hpp"
#include "ops/permute/gpu/box.hpp"
#include "ops/ratios/problem.hpp"

namespace diatile::detail::gpu {

struct RatiosPlan {
  /// The axes of the boxes.
  static constexpr int member_axis = 0, row_axis = 1, column_axis = 2;

  /// The part of the batch that a box holds. It follows the box in shared memory.
  struct alignas(16) Window {
    Index member, row, column;
    int members, rows, columns;
  };

  BoxPlan boxes;
  /// The columns of each member that a box may divide. Their divisors follow the window.
  SmallDivisor columns;
  /// The lanes that share a column, each taking every so many rows.
  int column_lanes;
  /// Whether those lanes are neighbours, and not the ones that share a row.
  bool goes_down;
  SmallDivisor neighbours;
  /// In place, other boxes still need the diagonal, so a second kernel divides it.
  bool defers_diagonal;
  int shared_bytes;
};

RatiosPlan plan_ratios(const Ratios& ratios, const cuda::Limits& limits, BoxRules rules = {});

}  // namespace diatile::detail::gpu
