// How a GPU factors a matrix. These are pure functions, so they are tested without one.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "cuda/limits.hpp"
#include "diatile/view.hpp"

namespace diatile::detail::ldl {

/// The most columns whose entries a thread holds in its registers.
constexpr int register_columns(int element_bytes) { return element_bytes <= 8 ? 64 : 32; }

/// One launch, in which each block has a whole matrix in shared memory.
struct TrianglePlan {
  static constexpr int most_rows = 256;
  /// For each row, beside the triangle: four elements, or a line of the matching.
  static constexpr int spare_bytes(int element_bytes) { return std::max(4 * element_bytes, 32); }

  int bytes = 0;  ///< The triangle, the spare bytes, and two ints for each row.
};

/// Empty if the matrices do not fit. Where they do, panels are slower.
std::optional<TrianglePlan> plan_triangle(const cuda::Limits& limits, int element_bytes,
                                          Index rows);

/// One launch that chooses and eliminates the pivots of some columns.
struct PanelPlan {
  static constexpr int most_depth = 128;
  static constexpr int most_threads = 512;

  /// The columns that the product after it takes. A 2×2 pivot may run one past the panel's width,
  /// and the host cannot know, so there is room for that, and what is left is zero.
  int depth = 0;
  int blocks = 1;  ///< For each matrix. Several must all run at once.
  int rows = 0;    ///< Of a block.
  int threads = 0;
  bool is_in_shared = true;  ///< Or else a block keeps its rows in global memory.

  [[nodiscard]] constexpr int width() const { return depth - 2; }
  [[nodiscard]] constexpr int pitch() const { return rows | 1; }
  /// A block's columns of L, the two that it is looking at, and one that holds an int for each row.
  [[nodiscard]] constexpr Index elements() const { return Index{depth + 2} * pitch(); }
};

/// For `count` matrices with so many rows left.
PanelPlan plan_panel(const cuda::Limits& limits, int element_bytes, Index count, Index rows);

std::string to_string(const PanelPlan& plan);

}  // namespace diatile::detail::ldl
