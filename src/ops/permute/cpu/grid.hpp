// How an array is cut into tiles, and the order in which they are moved.
#pragma once

#include <array>
#include <span>

#include "ops/permute/problem.hpp"

namespace diatile::detail::cpu::tiles {

using Axis = Permutation::Axis;

inline constexpr int most_axes = max_rank + 1;
inline constexpr Index line_bytes = 64;

using PerAxis = std::array<Index, most_axes>;

struct Offset {
  Index from, to;
};

inline Offset offset_of(const PerAxis& index, std::span<const Axis> axes) {
  Offset offset{};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    offset = {offset.from + index[i] * axes[i].from, offset.to + index[i] * axes[i].to};
  }
  return offset;
}

/// Some of an array's axes, by number.
struct AxisList {
  void push_back(int axis) { axes[count++] = axis; }
  [[nodiscard]] const int* begin() const { return axes.data(); }
  [[nodiscard]] const int* end() const { return axes.data() + count; }

  std::array<int, most_axes> axes{};
  int count = 0;
};

/// The axes by the size of one of their strides, least first, but with zero last.
AxisList sorted_by(std::span<const Axis> axes, Index Axis::* stride);

struct Tile {
  /// At most two axes are cut into pieces, and the last piece of each may be short.
  static constexpr int shapes = 4;

  PerAxis first{};
  PerAxis extents{};
  int shape = 0;     ///< Tiles with the same number have the same extents.
  Index column = 0;  ///< Its place across the panel.
};

/// Reads wait for memory and writes do not. So tiles follow each other across a panel, along the
/// input's rows, and only then down, along the output's.
class Grid {
 public:
  Grid() = default;
  /// A large array is one that is not in the cache.
  Grid(std::span<const Axis> axes, int element_bytes, bool is_large);

  [[nodiscard]] Index count() const { return across_tiles_ * down_tiles_; }
  [[nodiscard]] Tile tile(Index number) const;
  /// The extents of a whole tile.
  [[nodiscard]] const PerAxis& pieces() const { return pieces_; }
  [[nodiscard]] Index tile_bytes() const;
  /// The number of tiles across a panel.
  [[nodiscard]] Index panel() const { return panel_; }

 private:
  void lengthen_runs(const AxisList& order, Index bytes, Index uncut = 0);
  [[nodiscard]] Index run_bytes(const AxisList& order) const;

  int rank_ = 0;
  int element_bytes_ = 0;
  PerAxis extents_{};
  PerAxis pieces_{};
  AxisList across_;
  AxisList down_;
  Index across_tiles_ = 1;
  Index down_tiles_ = 1;
  Index panel_ = 1;
};

}  // namespace diatile::detail::cpu::tiles
