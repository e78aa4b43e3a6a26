// How a product is cut into items of work, and which item is which.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "core/arithmetic.hpp"
#include "core/host_device.hpp"
#include "ops/product/problem.hpp"

namespace diatile::detail::gpu {

/// Real numbers in one element.
constexpr int parts_of(DType type) { return type.is_complex() ? 2 : 1; }

/// Divides numbers below 2³¹ by multiplying, which a GPU does far sooner.
class Divisor {
 public:
  constexpr Divisor() = default;
  constexpr explicit Divisor(Index value)
      : shift_(31 + static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value - 1)))),
        factor_(static_cast<std::uint32_t>(shift_ > 62 ? 0 : ceil_div(Index{1} << shift_, value))) {
  }

  [[nodiscard]] constexpr std::uint32_t divide(std::uint32_t number) const {
    return static_cast<std::uint32_t>(std::uint64_t{number} * factor_ >> (shift_ & 63));
  }

 private:
  int shift_ = 31;
  std::uint32_t factor_ = 1U << 31U;
};

/// One tile of one member's c, summed over one slab of k.
struct Item {
  std::uint32_t member, slab, tile_row, tile_column;
};

/// Slab s takes steps s, s + slabs, … along k, so that concurrent items read neighbouring memory.
/// With several slabs, items store partial sums, which sum_slabs adds in a fixed order.
struct Schedule {
  int tile_rows = 0;  ///< Entries of c. In a triangle, a multiple of tile_columns.
  int tile_columns = 0;
  std::uint32_t rows = 0;  ///< Tiles.
  std::uint32_t columns = 0;
  bool lower = false;
  /// In a triangle, the first rows of tiles, each `growth` tiles longer than the one before.
  std::uint32_t ramp_rows = 0;
  std::uint32_t growth = 0;
  Index tiles = 0;
  Index slabs = 1;
  Index items = 0;  ///< Below 2³¹ in any plan.

  Schedule() = default;
  Schedule(const Product& product, int tile_rows, int tile_columns)
      : tile_rows(tile_rows),
        tile_columns(tile_columns),
        rows(static_cast<std::uint32_t>(ceil_div(product.m, tile_rows))),
        columns(static_cast<std::uint32_t>(ceil_div(product.n, tile_columns))),
        lower(product.part != Part::full),
        growth(tile_rows / tile_columns) {
    if (lower) ramp_rows = std::min(rows, columns / growth);
    tiles = ramp_tiles(ramp_rows) +
            (ceil_div(product.m, tile_rows) - ramp_rows) * ceil_div(product.n, tile_columns);
    items = tiles * product.batch;
    by_tiles_ = Divisor(tiles);
    by_band_ = Divisor(Index{columns} * band);
    by_last_height_ = Divisor(std::max((rows - ramp_rows) % band, 1U));
  }

  [[nodiscard]] Schedule with_slabs(Index count) const {
    Schedule result = *this;
    result.items = items / slabs * count;
    result.slabs = count;
    result.by_slabs_ = Divisor(count);
    return result;
  }

  [[nodiscard]] DIATILE_HOST_DEVICE Item item(std::uint32_t index) const {
    const std::uint32_t layer = by_tiles_.divide(index);
    const std::uint32_t member = by_slabs_.divide(layer);
    Item item{member, layer - member * static_cast<std::uint32_t>(slabs), 0, 0};
    locate(index - layer * static_cast<std::uint32_t>(tiles), item);
    return item;
  }

 private:
  static constexpr std::uint32_t band = 8;

  [[nodiscard]] constexpr Index ramp_tiles(Index count) const {
    return growth * count * (count + 1) / 2;
  }

  // Down bands of rows, so that concurrent tiles share their strips of a and b in the L2 cache.
  DIATILE_HOST_DEVICE void locate(std::uint32_t tile, Item& item) const {
    if (tile < ramp_tiles(ramp_rows)) return locate_in_ramp(tile, item);
    tile -= static_cast<std::uint32_t>(ramp_tiles(ramp_rows));
    const std::uint32_t first = by_band_.divide(tile) * band;
    const std::uint32_t left = rows - ramp_rows - first;
    tile -= first * columns;
    item.tile_column = left < band ? by_last_height_.divide(tile) : tile / band;
    item.tile_row = ramp_rows + first + tile - item.tile_column * (left < band ? left : band);
  }

  // A band is a rectangle, and then a small triangle that goes row by row.
  DIATILE_HOST_DEVICE void locate_in_ramp(std::uint32_t tile, Item& item) const {
    auto row = static_cast<std::uint32_t>(
        sqrtf(2.0F * static_cast<float>(tile) / static_cast<float>(growth)) + 1);
    while (ramp_tiles(row) > tile) --row;
    const std::uint32_t first = row / band * band;
    const std::uint32_t height = ramp_rows - first < band ? ramp_rows - first : band;
    const std::uint32_t width = growth * first;
    tile -= static_cast<std::uint32_t>(ramp_tiles(first));
    if (tile < height * width) {
      item.tile_row = first + tile % height;
      item.tile_column = tile / height;
      return;
    }
    tile -= height * width;
    for (row = 0; tile >= growth * (row + 1); ++row) tile -= growth * (row + 1);
    item.tile_row = first + row;
    item.tile_column = width + tile;
  }

  Divisor by_tiles_, by_slabs_, by_band_, by_last_height_;
};

/// Partial sums are doubles, laid out as [member][slab][row][column][part].
constexpr Index partial_sum_bytes(const Product& product, Index slabs) {
  return product.batch * slabs * product.m * product.n * parts_of(product.type) * 8;
}

}  // namespace diatile::detail::gpu
