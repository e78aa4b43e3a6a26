#include "ops/permute/cpu/grid.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <utility>

#include "core/arithmetic.hpp"

namespace diatile::detail::cpu::tiles {
namespace {

// Measured on a Zen 3, which has 32 KiB of L1 and 512 KiB of L2. A tile that fits L1 is best,
// unless memory would then be read in short runs.
constexpr Index small_tile_bytes = 12 * kib;
constexpr Index large_tile_bytes = 96 * kib;
constexpr Index long_read_bytes = 1536;
constexpr Index least_read_bytes = 2 * line_bytes;
// An odd number of lines, so that the buffer's rows spread over the sets of the cache.
constexpr Index written_bytes = 5 * line_bytes;
// Rows within both limits are streamed whole. Cut, many of their lines would be written in parts.
constexpr Index uncut_bytes = 1536;
constexpr Index uncut_elements = 400;
// Each run may leave part of a cache line waiting.
constexpr Index runs_in_panel = 4096;

}  // namespace

AxisList sorted_by(std::span<const Axis> axes, Index Axis::* stride) {
  const auto key = [&](int axis) {
    return static_cast<std::uint64_t>(std::abs(axes[axis].*stride)) - 1;
  };
  AxisList order;
  for (int next = 0; next < std::ssize(axes); ++next) {
    int axis = next;
    for (int i = 0; i < order.count; ++i) {
      if (key(axis) < key(order.axes[i])) std::swap(axis, order.axes[i]);
    }
    order.push_back(axis);
  }
  return order;
}

Grid::Grid(std::span<const Axis> axes, int element_bytes, bool is_large)
    : rank_(static_cast<int>(axes.size())), element_bytes_(element_bytes) {
  extents_.fill(1);
  pieces_.fill(1);
  for (int axis = 0; axis < rank_; ++axis) extents_[axis] = axes[axis].extent;
  const AxisList read_order = sorted_by(axes, &Axis::from);
  const AxisList write_order = sorted_by(axes, &Axis::to);

  lengthen_runs(write_order, written_bytes,
                is_large ? std::min(uncut_bytes, uncut_elements * element_bytes) : 0);
  for (Index bytes = least_read_bytes; pieces_ != extents_; bytes *= 2) {
    lengthen_runs(read_order, bytes);
    const bool reads_well = !is_large || run_bytes(read_order) > long_read_bytes;
    if (tile_bytes() >= (reads_well ? small_tile_bytes : large_tile_bytes)) break;
    lengthen_runs(write_order, bytes / 8);
  }

  const auto tiles_along = [&](int axis) { return ceil_div(extents_[axis], pieces_[axis]); };
  const auto is_cut = [&](int axis) { return tiles_along(axis) > 1; };
  const int* const first_down = std::ranges::find_if(write_order, is_cut);
  for (const int axis : read_order) {
    if (!is_cut(axis)) continue;
    if (axis == *first_down) break;
    across_.push_back(axis);
    across_tiles_ *= tiles_along(axis);
  }
  for (const int axis : write_order) {
    if (!is_cut(axis) || std::ranges::count(across_, axis) > 0) continue;
    down_.push_back(axis);
    down_tiles_ *= tiles_along(axis);
  }
  panel_ = even_piece(across_tiles_, runs_in_panel * run_bytes(write_order) / tile_bytes(), 1);
}

// Widens the tile until it has about so many bytes in a row, in that order of the axes. An axis
// is not cut if the row would have at most twice that, or `uncut`.
void Grid::lengthen_runs(const AxisList& order, Index bytes, Index uncut) {
  Index run = element_bytes_;
  for (const int axis : order) {
    if (run >= bytes) return;
    const Index wanted = ceil_div(bytes, run);
    if (extents_[axis] > std::max(2 * bytes, uncut) / run && extents_[axis] > wanted) {
      const Index whole_lines = line_bytes / std::gcd(run, line_bytes);
      const Index step = whole_lines <= wanted ? whole_lines : 1;
      pieces_[axis] =
          std::max(pieces_[axis], even_piece(extents_[axis], round_up(wanted, step), step));
      return;
    }
    pieces_[axis] = extents_[axis];
    run *= extents_[axis];
  }
}

Index Grid::run_bytes(const AxisList& order) const {
  Index bytes = element_bytes_;
  for (const int axis : order) {
    bytes *= pieces_[axis];
    if (pieces_[axis] < extents_[axis]) break;
  }
  return bytes;
}

Index Grid::tile_bytes() const {
  return std::accumulate(pieces_.begin(), pieces_.end(), Index{element_bytes_}, std::multiplies());
}

Tile Grid::tile(Index number) const {
  const Index left = number / (panel_ * down_tiles_) * panel_;
  const Index width = std::min(panel_, across_tiles_ - left);
  const Index in_panel = number - left * down_tiles_;
  Tile tile{.extents = pieces_, .column = in_panel % width};
  const auto place = [&](const AxisList& axes, Index index) {
    for (const int axis : axes) {
      const Index piece = pieces_[axis];
      const Index count = ceil_div(extents_[axis], piece);
      tile.first[axis] = index % count * piece;
      tile.extents[axis] = std::min(piece, extents_[axis] - tile.first[axis]);
      if (piece > 1) tile.shape = 2 * tile.shape + (tile.extents[axis] < piece ? 1 : 0);
      index /= count;
    }
  };
  place(across_, left + tile.column);
  place(down_, in_panel / width);
  return tile;
}

}  // namespace diatile::detail::cpu::tiles
