// How a product is cut into items of work, and which item is which.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/arithmetic.hpp"
#include "ops/product/problem.hpp"

#ifdef __CUDACC__
#define DIATILE_HOST_DEVICE __host__ __device__
#else
#define DIATILE_HOST_DEVICE
#endif

namespace diatile::detail::gpu {

/// Real numbers in one element.
constexpr int parts_of(DType type) { return type.is_complex() ? 2 : 1; }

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
  }

  [[nodiscard]] Schedule with_slabs(Index count) const {
    Schedule result = *this;
    result.items = items / slabs * count;
    result.slabs = count;
    return result;
  }

  [[nodiscard]] DIATILE_HOST_DEVICE Item item(std::uint32_t index) const {
    Item item{index, 0, 0, 0};
    if (tiles > 1) {
      item.member = index / static_cast<std::uint32_t>(tiles);
      locate(index - item.member * static_cast<std::uint32_t>(tiles), item);
    }
    if (slabs > 1) {
      item.slab = item.member % static_cast<std::uint32_t>(slabs);
      item.member /= static_cast<std::uint32_t>(slabs);
    }
    return item;
  }

 private:
  [[nodiscard]] constexpr Index ramp_tiles(Index count) const {
    return growth * count * (count + 1) / 2;
  }

  DIATILE_HOST_DEVICE void locate(std::uint32_t tile, Item& item) const {
    if (tile < ramp_tiles(ramp_rows)) {
      auto row = static_cast<std::uint32_t>(
          sqrtf(2.0F * static_cast<float>(tile) / static_cast<float>(growth)) + 1);
      while (ramp_tiles(row) > tile) --row;
      item.tile_row = row;
      item.tile_column = tile - static_cast<std::uint32_t>(ramp_tiles(row));
      return;
    }
    // Down bands of rows, so that concurrent tiles share their strips of a and b in the L2 cache.
    constexpr std::uint32_t band = 8;
    tile -= static_cast<std::uint32_t>(ramp_tiles(ramp_rows));
    const std::uint32_t first = tile / columns / band * band;
    const std::uint32_t left = rows - ramp_rows - first;
    const std::uint32_t height = left < band ? left : band;
    tile -= first * columns;
    item.tile_row = ramp_rows + first + tile % height;
    item.tile_column = tile / height;
  }
};

/// Partial sums are doubles, laid out as [member][slab][row][column][part].
constexpr Index partial_sum_bytes(const Product& product, Index slabs) {
  return product.batch * slabs * product.m * product.n * parts_of(product.type) * 8;
}

}  // namespace diatile::detail::gpu
