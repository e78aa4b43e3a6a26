// Runs a pass of core/passes.hpp on a GPU: a thread for each item, or a warp if it reduces.
#pragma once

#include <algorithm>
#include <cstring>

#include "core/arithmetic.hpp"
#include "core/passes.hpp"
#include "cuda/launch.hpp"

namespace diatile::detail::cuda {

inline constexpr int pass_threads = 128;

template <class Value>
__device__ Value from_lane_apart(const Value& value, int apart) {
  static_assert(sizeof(Value) % sizeof(int) == 0);
  int words[sizeof(Value) / sizeof(int)];
  memcpy(words, &value, sizeof(Value));
  for (int& word : words) word = __shfl_xor_sync(0xffffffffU, word, apart);
  Value other;
  memcpy(&other, words, sizeof(Value));
  return other;
}

template <class Pass>
__global__ void __launch_bounds__(pass_threads) each_item(const __grid_constant__ Pass pass) {
  constexpr int sharing = Reduces<Pass> ? 32 : 1;
  const Index step = Index{gridDim.x} * (pass_threads / sharing);
  const Index items = pass.items();
  for (Index item = (Index{blockIdx.x} * pass_threads + threadIdx.x) / sharing; item < items;
       item += step) {
    if constexpr (Reduces<Pass>) {
      const int lane = threadIdx.x % 32;
      const Index terms = pass.terms(item);
      typename Pass::Sum sum{};
#pragma unroll 2
      for (Index j = lane; j < terms; j += 32) sum.merge(pass.term(item, j));
      DIATILE_ROLLED
      for (int apart = 16; apart > 0; apart /= 2) sum.merge(from_lane_apart(sum, apart));
      __syncwarp();
      if (lane == 0) pass.finish(item, sum);
    } else {
      pass(item);
    }
  }
}

/// The GPU must be current.
template <class Pass>
void run_pass(Gpu& gpu, const char* name, const Pass& pass) {
  const Index blocks = ceil_div(pass.items() * (Reduces<Pass> ? 32 : 1), pass_threads);
  launch(gpu, {name, std::min<Index>(blocks, 64 * gpu.processors()), pass_threads}, each_item<Pass>,
         pass);
}

}  // namespace diatile::detail::cuda
