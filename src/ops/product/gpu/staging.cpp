#include "ops/product/gpu/staging.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/arithmetic.hpp"

namespace diatile::detail::gpu {
namespace {

constexpr int widest_chunk = 16;
constexpr int most_stages = 8;

Factor as_factor(const Weights& d) { return {d.data, d.batch_stride, 0, d.stride, false}; }

// A part of an operand keeps the direction of the whole, so can_stage holds for it too.
bool runs_along_k(const Factor& factor, Index outer) {
  if (factor.outer_stride == 0 || (outer == 1 && factor.k_stride == 1)) return true;
  return factor.k_stride != 0 && std::abs(factor.k_stride) < std::abs(factor.outer_stride);
}

// The widest chunk that an address and its steps are all multiples of.
int alignment(const std::byte* data, Index steps) {
  const auto bits = reinterpret_cast<std::uintptr_t>(data) | static_cast<std::uintptr_t>(steps);
  return 1 << std::countr_zero(bits | widest_chunk);
}

bool can_stage(const Factor& factor, Index outer, int element) {
  const Index stride = runs_along_k(factor, outer) ? factor.k_stride : factor.outer_stride;
  return stride == 1 || alignment(factor.data, 0) >= element;
}

// The least value from `bytes` up that is an odd multiple of `unit`.
int odd_multiple(int bytes, int unit) { return round_up(bytes + unit, 2 * unit) - unit; }

StagedTile lay_out(const Factor& factor, Index outer, int width, int depth, int element) {
  StagedTile tile;
  tile.along_k = runs_along_k(factor, outer);
  tile.element = element;
  tile.batch_stride = factor.batch_stride * element;
  tile.outer_stride = factor.outer_stride * element;
  tile.k_stride = factor.k_stride * element;
  tile.line_stride = tile.along_k ? tile.outer_stride : tile.k_stride;
  tile.chunk = element;
  tile.chunk_stride = tile.along_k ? tile.k_stride : tile.outer_stride;

  int line_bytes =
      element * (tile.along_k ? depth : static_cast<int>(std::min<Index>(outer, width)));
  // These pitches spread a fragment's 4 terms × 8 rows over all the banks.
  tile.pitch = odd_multiple(line_bytes, tile.along_k ? 4 * element : 32);

  if (tile.chunk_stride == element) {
    const int flat_chunk = alignment(factor.data, tile.batch_stride);
    tile.chunk = tile.along_k && outer == 1
                     ? flat_chunk
                     : alignment(factor.data, tile.batch_stride | tile.line_stride);
    // Wide chunks are worth more than the bank conflicts of an unpadded tile cost.
    if (!tile.along_k && outer <= width && tile.line_stride == line_bytes &&
        flat_chunk > tile.chunk) {
      tile.flat = true;
      tile.chunk = flat_chunk;
      tile.pitch = line_bytes;
      line_bytes *= depth;
    }
    tile.chunk_stride = tile.chunk;
  }
  const int lanes = std::min(ceil_div(line_bytes, tile.chunk), loading_threads);
  tile.lane_shift = std::countr_zero(std::bit_ceil(static_cast<unsigned>(lanes)));

  // Warps read the whole width, and discard what they make of the part past `outer`.
  tile.slot_bytes =
      round_up(tile.along_k ? width * tile.pitch : (depth - 1) * tile.pitch + width * element, 128);
  return tile;
}

}  // namespace

bool can_stage(const Product& product) {
  return can_stage(product.a, product.m, product.type.size) &&
         can_stage(product.b, product.n, product.type.size) &&
         can_stage(as_factor(product.d), 1, product.weight_type().size);
}

Staging plan_staging(const Product& p, const Schedule& schedule, int depth, int shared_bytes,
                     bool gram) {
  Staging staging;
  staging.depth = depth;
  if (!gram) staging.a = lay_out(p.a, p.m, schedule.tile_rows, depth, p.type.size);
  staging.b = lay_out(p.b, p.n, schedule.tile_columns, depth, p.type.size);
  staging.d = lay_out(as_factor(p.d), 1, 1, depth, p.weight_type().size);

  const Index steps = ceil_div(p.k, depth);
  const auto stays = [&](const StagedTile& tile, Index strips) {
    return !gram && schedule.slabs == 1 && strips == 1 &&
           (p.batch == 1 || tile.batch_stride == 0) &&
           steps * tile.slot_bytes <= shared_bytes * 2 / 5;
  };
  staging.b.resident = stays(staging.b, schedule.columns);
  staging.a.resident = !staging.b.resident && stays(staging.a, schedule.rows);
  staging.d.resident = (staging.a.resident || staging.b.resident) && stays(staging.d, 1);

  const auto place = [&](int stages) {
    staging.stages = stages;
    staging.barriers = 0;
    for (StagedTile* tile : {&staging.a, &staging.b, &staging.d}) {
      tile->offset = staging.barriers;
      staging.barriers += tile->slot_bytes * (tile->resident ? static_cast<int>(steps) : stages);
    }
  };
  place(most_stages);
  while (staging.stages > 0 && staging.shared_bytes() > shared_bytes) place(staging.stages - 1);
  return staging;
}

}  // namespace diatile::detail::gpu
