// The style in which one thread has a number of any width.
#pragma once

#include "diatile/mp/detail/unrolled.hpp"

namespace diatile::detail::big {

struct Thread : limbs::Rolled {
  using Limb = limbs::Limb;

  /// A thread reads a factor many times, and its neighbours read other cache lines.
  static constexpr bool stages_factors = true;

  /// Only whole products. Blocks of limbs are multiplied in registers.
  __device__ __noinline__ static void multiply(Limb* __restrict__ r, int n,
                                               const Limb* __restrict__ a, int a_size,
                                               const Limb* __restrict__ b, int b_size) {
    constexpr int block = 4;
    using Block = limbs::Unrolled<block>;
    for (int j = 0; j < b_size; j += block) {
      Limb y[block];
      Limb carried[2 * block] = {};
      Block::take(y, block, b, b_size, j);
      const auto store = [&](const Limb* limbs, int at) {
#pragma unroll
        for (int l = 0; l < block; ++l) {
          if (at + l < n) r[at + l] = limbs[l];
        }
      };
      int i = 0;
      for (; i < a_size; i += block) {
        Limb x[block];
        Limb sum[2 * block];
        Limb before[2 * block] = {};
        Block::take(x, block, a, a_size, i);
        Block::take(before, block, r, j == 0 ? 0 : n, i + j);
        Block::multiply(sum, 2 * block, x, block, y, block);
        Block::add(sum, sum, before, 2 * block);
        Block::add(sum, sum, carried, 2 * block);
        store(sum, i + j);
        Block::take(carried, block, sum, 2 * block, block);
      }
      store(carried, i + j);
    }
  }
};

}  // namespace diatile::detail::big
