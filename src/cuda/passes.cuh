// Runs a pass of core/passes.hpp on a GPU: a thread for each item, or several if it reduces.
#pragma once

#include <algorithm>
#include <cstring>

#include "core/arithmetic.hpp"
#include "core/passes.hpp"
#include "cuda/check.hpp"
#include "cuda/launch.hpp"

namespace diatile::detail::cuda {

inline constexpr int pass_threads = 256;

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

// With `sharing` threads for each item: a power of two, up to the whole block.
template <Reduces Pass>
__global__ void __launch_bounds__(pass_threads)
    reduce_items(const __grid_constant__ Pass pass, int sharing) {
  using Sum = typename Pass::Sum;
  __shared__ int of_warps[pass_threads / 32][sizeof(Sum) / sizeof(int)];
  const int in_block = pass_threads / sharing;
  const int lane = threadIdx.x % sharing;
  const Index items = pass.items();
  for (Index first = Index{blockIdx.x} * in_block; first < items;
       first += Index{gridDim.x} * in_block) {
    const Index item = first + threadIdx.x / sharing;
    const Index terms = item < items ? pass.terms(item) : 0;
    Sum sum{};
#pragma unroll 2
    for (Index j = lane; j < terms; j += sharing) sum.merge(pass.term(item, j));
    DIATILE_ROLLED
    for (int apart = 1; apart < sharing; apart *= 2) {
      Sum other = from_lane_apart(sum, apart % 32);
      if (apart >= 32) {
        if (lane % 32 == 0) memcpy(of_warps[threadIdx.x / 32], &sum, sizeof(Sum));
        __syncthreads();
        memcpy(&other, of_warps[(threadIdx.x ^ apart) / 32], sizeof(Sum));
        __syncthreads();
      }
      sum.merge(other);
    }
    __syncwarp();
    if (lane == 0 && item < items) pass.finish(item, sum);
  }
}

template <class Pass>
__global__ void __launch_bounds__(pass_threads) each_item(const __grid_constant__ Pass pass) {
  const Index step = Index{gridDim.x} * pass_threads;
  const Index items = pass.items();
  for (Index item = Index{blockIdx.x} * pass_threads + threadIdx.x; item < items; item += step) {
    pass(item);
  }
}

/// The GPU must be current. `terms` is about how many an item has, and only affects the speed.
template <class Pass>
void run_pass(Gpu& gpu, const char* name, const Pass& pass, Index terms = 256) {
  const auto blocks_for = [&](int sharing) {
    const Index blocks =
        std::min<Index>(ceil_div(pass.items() * sharing, pass_threads), 32 * gpu.processors());
    return Launch{name, blocks, pass_threads};
  };
  if constexpr (Reduces<Pass>) {
    // Merging costs more than a term does, so threads share an item only to fill the GPU.
    const Index to_fill =
        ceil_div(Index{1024} * gpu.processors(), std::max<Index>(pass.items(), 1));
    int sharing = terms > pass_threads && to_fill > 32 ? pass_threads : 32;
    while (sharing > 4 && sharing / 2 >= to_fill && 8 * sharing > terms) sharing /= 2;
    launch(gpu, blocks_for(sharing), reduce_items<Pass>, pass, sharing);
  } else {
    launch(gpu, blocks_for(1), each_item<Pass>, pass);
  }
}

/// The same on a context's GPU, which need not be current.
template <class Pass>
void run_pass_on(Context& context, const char* name, const Pass& pass) {
  Gpu& gpu = Gpu::of(context.backend());
  const DeviceScope on_device(gpu.device().index());
  run_pass(gpu, name, pass);
}

}  // namespace diatile::detail::cuda
