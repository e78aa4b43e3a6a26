// The workspace of split-fp16, which docs/accuracy.md explains.
#pragma once

#include <cstdint>

#include "ops/product/gpu/schedule.hpp"

namespace diatile::detail::gpu {

/// Operands are split into units of 128 real lines × 64 terms: the high FP16 halves and then the
/// low ones, each exactly as the tensor cores read it from shared memory.
inline constexpr int unit_lines = 128;
inline constexpr int unit_depth = 64;
inline constexpr int unit_half_bytes = unit_lines * unit_depth * 2;
inline constexpr int unit_bytes = 2 * unit_half_bytes;

/// What the passes over an operand learn of one row of a, or column of b. Integer atomics gather
/// it, so the order does not matter. The largest values are the bits of floats.
struct LineRange {
  std::uint32_t largest_weighted;
  std::uint32_t largest_unweighted;
  unsigned long long lost;  ///< The other side's weights, summed where the split lost bits.
};

/// The same, in the form that split_tiles needs.
struct alignas(16) LineScale {
  float root;   ///< Multiplying by it twice undoes the scaling.
  float lost;   ///< This times the other line's `reach` is the least |a|·|d|·|b| that hides it.
  float reach;  ///< No scaled value is larger than this times its share of the weights.
};

struct SplitOperand {
  Index units = 0;              ///< Along the outer axis, for each member.
  LineRange* ranges = nullptr;  ///< [member][slab][line], like the scales.
  LineScale* scales = nullptr;
  std::byte* halves = nullptr;  ///< [member][unit][step].
};

/// The pieces of c, 64×128 real numbers each, that split_tiles could not vouch for.
struct Undone {
  std::uint8_t* flags = nullptr;
  std::uint32_t* any = nullptr;
  Index slabs = 0, rows = 0, columns = 0;

  [[nodiscard]] constexpr std::uint8_t& flag(const Item& item, Index row, Index column) const {
    return flags[((item.member * slabs + item.slab) * rows + row) * columns + column];
  }
};

struct SplitBuffers {
  Index steps = 0;  ///< Units along k.
  Index slabs = 0;
  SplitOperand a, b;
  std::uint32_t* largest_weights = nullptr;  ///< For each member and slab, the bits of a float.
  Undone undone;
  double* partial_sums = nullptr;
  Index cleared_bytes = 0;  ///< This much, from the start, must be zero at first.
  Index bytes = 0;

  /// With a null workspace, only the sizes mean anything.
  SplitBuffers(const Product& product, Index slabs, std::byte* workspace)
      : steps(ceil_div(product.k, unit_depth)), slabs(slabs) {
    const auto take = [&]<class T>(T*& buffer, Index count) {
      if (workspace != nullptr) buffer = reinterpret_cast<T*>(workspace + bytes);
      bytes += round_up(count * Index{sizeof(T)}, 256);
    };
    const int lines = unit_lines / parts_of(product.type);
    a.units = ceil_div(product.m, lines);
    b.units = ceil_div(product.n, lines);
    undone = {nullptr, nullptr, slabs, 2 * a.units, b.units};

    take(undone.any, 1);
    const Index layers = product.batch * slabs;
    take(largest_weights, layers);
    for (SplitOperand* side : {&a, &b}) take(side->ranges, layers * side->units * lines);
    cleared_bytes = bytes;
    take(undone.flags, layers * undone.rows * undone.columns);
    for (SplitOperand* side : {&a, &b}) {
      take(side->scales, layers * side->units * lines);
      take(side->halves, product.batch * side->units * steps * unit_bytes);
    }
    if (slabs > 1) take(partial_sums, partial_sum_bytes(product, slabs) / 8);
  }
};

}  // namespace diatile::detail::gpu
