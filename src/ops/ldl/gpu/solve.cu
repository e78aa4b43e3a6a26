// Solves with a diagonal block of L, in one launch.
#include "core/arithmetic.hpp"
#include "cuda/check.hpp"
#include "cuda/launch.hpp"
#include "ops/ldl/factors.hpp"
#include "ops/ldl/gpu/mail.cuh"
#include "ops/ldl/gpu/sizes.cuh"

namespace diatile::detail::ldl {
namespace {

constexpr int side = Leaf<float>::most_rows;
constexpr int warps = 8;
constexpr int threads = 32 * warps;

template <class T>
__device__ T from_lane(T value, int lane) {
  if constexpr (has_parts<T>) {
    return {__shfl_sync(whole_warp, value.re, lane), __shfl_sync(whole_warp, value.im, lane)};
  } else {
    return __shfl_sync(whole_warp, value, lane);
  }
}

// A tile on the diagonal, in shared memory.
template <class T>
class DiagonalTile {
 public:
  __device__ void load(const Factors<T>& f, Index first, int rows, bool is_transposed) {
    const T* const corner = f.lower + first * (f.pitch + 1);
#pragma unroll 8
    for (int i = threadIdx.x / side; i < rows; i += threads / side) {
      const int j = threadIdx.x % side;
      if (j < i) at(i, j) = conjugate_if(is_transposed && f.is_hermitian, corner[i * f.pitch + j]);
    }
  }

  // By a warp, with two entries in each lane.
  __device__ void solve(const T* from, T* to, int rows, bool is_transposed) {
    const int lane = threadIdx.x % 32;
    T own[2];
    for (int half = 0; half < 2; ++half) {
      own[half] = 32 * half + lane < rows ? from[32 * half + lane] : T{};
    }
#pragma unroll 4
    for (int step = 0; step < rows - 1; ++step) {
      const int j = is_transposed ? rows - 1 - step : step;
      const T known = from_lane(j < 32 ? own[0] : own[1], j % 32);
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int i = 32 * half + lane;
        const bool is_later = is_transposed ? i < j : i > j && i < rows;
        const T l = is_later ? at(max(i, j), min(i, j)) : T{};
        const T less = less_product(own[half], l, known);
        own[half] = is_later ? less : own[half];
      }
    }
    for (int half = 0; half < 2; ++half) {
      if (32 * half + lane < rows) to[32 * half + lane] = own[half];
    }
  }

 private:
  __device__ T& at(int i, int j) { return entries_[(i * (i - 1) >> 1) + j]; }

  T entries_[side * (side - 1) / 2];
};

template <class T>
__global__ void __launch_bounds__(threads)
    ldl_solve_tile(const __grid_constant__ Leaf<T> leaf, unsigned blocks) {
  __shared__ DiagonalTile<T> tile;
  const Index matrix = blockIdx.x / blocks;
  const int rows = static_cast<int>(leaf.end - leaf.first);
  tile.load(leaf.factors.from(matrix), leaf.first, rows, leaf.is_transposed);
  __syncthreads();
  for (Index vector = blockIdx.x % blocks * warps + threadIdx.x / 32; vector < leaf.vectors;
       vector += blocks * warps) {
    T* const x = leaf.data + (matrix * leaf.vectors + vector) * leaf.factors.n + leaf.first;
    tile.solve(x, x, rows, leaf.is_transposed);
  }
}

// A chain is a matrix and a vector for each warp, and has a block for each tile of rows. Blocks
// take tickets, so those that one waits for have always started. `counters` has the next ticket,
// and then how many tiles each chain has solved.
template <class T>
__global__ void __launch_bounds__(threads)
    ldl_solve_chain(const __grid_constant__ Leaf<T> leaf, int tiles, int groups) {
  Word* const counters = leaf.counters;
  constexpr int sharing = threads / side;
  __shared__ DiagonalTile<T> tile;
  __shared__ T known[warps][side];
  __shared__ Word ticket;
  if (threadIdx.x == 0) ticket = atomicAdd(counters, 1);
  __syncthreads();
  const auto chains = static_cast<Word>(leaf.factors.count * groups);
  const auto chain = static_cast<Index>(ticket % chains);
  const auto turn = static_cast<int>(ticket / chains);
  const Factors<T> f = leaf.factors.from(chain / groups);
  const int vectors = min(warps, static_cast<int>(leaf.vectors - chain % groups * warps));
  T* const x = leaf.data + (chain / groups * leaf.vectors + chain % groups * warps) * f.n;
  const auto first_of = [&](int step) {
    return leaf.first + Index{side} * (leaf.is_transposed ? tiles - 1 - step : step);
  };
  const auto rows_from = [&](Index first) {
    return static_cast<int>(min(Index{side}, leaf.end - first));
  };
  const Index top = first_of(turn);
  const int rows = rows_from(top);
  tile.load(f, top, rows, leaf.is_transposed);

  const int row = threadIdx.x / sharing;
  const int part = threadIdx.x % sharing;
  const int warp = threadIdx.x / 32;
  const Index across = leaf.is_transposed ? f.pitch : 1;
  const T* const own = f.lower + (top + row) * (leaf.is_transposed ? 1 : f.pitch) + part * across;
  T sums[warps];
#pragma unroll
  for (int v = 0; v < warps; ++v) {
    sums[v] = v < vectors && part == 0 && row < rows ? x[v * f.n + top + row] : T{};
  }
  Word ready = 0;
  for (int step = 0; step < turn; ++step) {
    const Index left = first_of(step);
    const int columns = rows_from(left);
    T l[side / sharing];
#pragma unroll
    for (int k = 0; k < side / sharing; ++k) {
      l[k] = row < rows && k * sharing + part < columns ? own[(left + k * sharing) * across] : T{};
    }
    if (threadIdx.x == 0) {
      while (ready <= static_cast<Word>(step)) ready = collect(counters + 1 + chain);
    }
    __syncthreads();
    for (int j = threadIdx.x % 32; j < side && warp < vectors; j += 32) {
      known[warp][j] = j < columns ? fresh(x + warp * f.n + left + j) : T{};
    }
    __syncthreads();
#pragma unroll
    for (int v = 0; v < warps; ++v) {
      if (v >= vectors) break;
#pragma unroll
      for (int k = 0; k < side / sharing; ++k) {
        sums[v] = less_product(sums[v], conjugate_if(leaf.is_transposed && f.is_hermitian, l[k]),
                               known[v][k * sharing + part]);
      }
    }
  }

  __syncthreads();
#pragma unroll
  for (int v = 0; v < warps; ++v) {
    if (v >= vectors) break;
    for (int apart = 1; apart < sharing; apart *= 2) {
      sums[v] = sums[v] + from_lane(sums[v], (threadIdx.x ^ apart) % 32);
    }
    if (part == 0) known[v][row] = sums[v];
  }
  __syncthreads();
  if (warp < vectors) tile.solve(known[warp], x + warp * f.n + top, rows, leaf.is_transposed);
  __syncthreads();
  if (threadIdx.x != 0) return;
  release_stores();
  post(counters + 1 + chain, turn + 1);
}

}  // namespace

template <class T>
void solve_leaf_on_gpu(Context& context, const Leaf<T>& leaf) {
  cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  const cuda::DeviceScope on_device(gpu.device().index());
  const Index count = leaf.factors.count;
  const Index groups = ceil_div(leaf.vectors, warps);
  const Index tiles = ceil_div(leaf.end - leaf.first, side);
  if (tiles <= 1) {
    const Index blocks = std::min(groups, ceil_div(Index{6} * gpu.processors(), count));
    return cuda::launch(gpu, {"ldl_solve_tile", count * blocks, threads}, ldl_solve_tile<T>, leaf,
                        static_cast<unsigned>(blocks));
  }
  gpu.clear(leaf.counters, (1 + count * groups) * Index{sizeof(Word)});
  cuda::launch(gpu, {"ldl_solve_chain", count * groups * tiles, threads}, ldl_solve_chain<T>, leaf,
               static_cast<int>(tiles), static_cast<int>(groups));
}

#define DIATILE_INSTANTIATE(T) template void solve_leaf_on_gpu(Context&, const Leaf<T>&);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)

}  // namespace diatile::detail::ldl
