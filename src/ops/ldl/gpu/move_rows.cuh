// After a panel, moves its pivots' rows up and the rows that were in their way down.
#pragma once

#include "core/arithmetic.hpp"
#include "cuda/launch.hpp"
#include "ops/ldl/gpu/kernels.hpp"

namespace diatile::detail::ldl {

struct RowMoves {
  static constexpr int threads = 256;
  static constexpr int columns = 8;         ///< Of earlier panels, for one block.
  static constexpr int span = 4 * threads;  ///< Entries of the rest, for one block.

  const int* sources;
  int begin, end;

  /// The k-th row that receives another, or −1. First come the pivots' places, and then their old
  /// ones.
  __device__ int target(int k) const {
    const int count = end - begin;
    if (k < count) return begin + k;
    return k < 2 * count && sources[begin + k - count] >= end ? sources[begin + k - count] : -1;
  }

  /// The moves form cycles, so a block loads all of them before it stores any.
  template <class Value>
  __device__ void permute(Value* first, Index pitch, int width) const {
    constexpr int lines = threads / columns;
    constexpr int each = 2 * PanelPlan::most_depth / lines;
    const int j = threadIdx.x % columns;
    int targets[each];
    Value values[each];
#pragma unroll
    for (int k = 0; k < each; ++k) {
      targets[k] = j < width ? target(k * lines + threadIdx.x / columns) : -1;
      values[k] = targets[k] >= 0 ? first[sources[targets[k]] * pitch + j] : Value{};
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < each; ++k) {
      if (targets[k] >= 0) first[targets[k] * pitch + j] = values[k];
    }
  }

  /// The pivots' own entries are dead. So this reads only the panel's columns, and writes past
  /// them.
  template <class T>
  __device__ void displace(const Factors<T>& f, int pivot, Index first) const {
    if (pivot >= end - begin) return;
    const Index to = sources[begin + pivot];
    if (to < end) return;
    const Index from = sources[to];
#pragma unroll
    for (int step = 0; step < span; step += threads) {
      const Index other = end + first + step + threadIdx.x;
      if (other >= f.n) return;
      const Index was = sources[other];
      const T value = f.lower[min(from, was) * f.pitch + max(from, was)];
      f.lower[min(to, other) * f.pitch + max(to, other)] =
          (was < from) == (other < to) ? value : f.mirrored(value);
    }
  }
};

template <class T>
__global__ void __launch_bounds__(RowMoves::threads)
    ldl_move_rows(const __grid_constant__ Panel<T> panel, int for_earlier, int blocks) {
  const Index matrix = blockIdx.x / blocks;
  const int block = blockIdx.x % blocks;
  const Factors<T> f = panel.factors.from(matrix);
  const RowMoves moves{panel.sources + matrix * f.n, panel.begins[matrix], panel.ends[matrix]};
  if (block < for_earlier) {
    const int first = block * RowMoves::columns;
    moves.permute(f.lower + first, f.pitch, moves.begin - first);
  } else if (block == for_earlier) {
    moves.permute(f.order, 1, 1);
  } else {
    const int rest = block - for_earlier - 1;
    moves.displace(f, rest % panel.plan.depth, Index{rest / panel.plan.depth} * RowMoves::span);
  }
}

template <class T>
void move_rows(cuda::Gpu& gpu, const Panel<T>& panel) {
  const Index rest = std::max<Index>(panel.factors.n - panel.start - panel.plan.width(), 0);
  const int for_earlier = ceil_div(panel.start + 1, RowMoves::columns);
  const auto blocks =
      static_cast<int>(for_earlier + 1 + panel.plan.depth * ceil_div(rest, RowMoves::span));
  cuda::launch(gpu, {"ldl_move_rows", panel.factors.count * blocks, RowMoves::threads},
               ldl_move_rows<T>, panel, for_earlier, blocks);
}

}  // namespace diatile::detail::ldl
