// The diagonal blocks of a triangular solve, and the passes round it.
#include "cuda/check.hpp"
#include "cuda/passes.cuh"
#include "ops/ldl/gpu/sizes.cuh"
#include "ops/ldl/passes.hpp"

namespace diatile::detail::ldl {
namespace {

constexpr int leaf_warps = 8;

template <class T>
__device__ T from_lane(T value, int lane) {
  if constexpr (has_parts<T>) {
    return {__shfl_sync(whole_warp, value.re, lane), __shfl_sync(whole_warp, value.im, lane)};
  } else {
    return __shfl_sync(whole_warp, value, lane);
  }
}

// A warp for each vector, with two entries in each lane.
template <class T>
__global__ void __launch_bounds__(32 * leaf_warps)
    ldl_solve_leaf(const __grid_constant__ Leaf<T> leaf, unsigned blocks) {
  constexpr int most = Leaf<T>::most_rows;
  __shared__ T triangle[most * (most - 1) / 2];
  const auto at = [&](int i, int j) -> T& { return triangle[i * (i - 1) / 2 + j]; };
  const Index matrix = blockIdx.x / blocks;
  const Factors<T> f = leaf.factors.from(matrix);
  const int rows = static_cast<int>(leaf.end - leaf.first);
  const int lane = threadIdx.x % 32;
  const int warp = threadIdx.x / 32;

  const T* const corner = f.lower + leaf.first * (f.pitch + 1);
#pragma unroll
  for (int step = 0; step < most * most; step += 32 * leaf_warps) {
    const int i = (step + threadIdx.x) / most;
    const int j = threadIdx.x % most;
    if (j < i && i < rows) at(i, j) = conjugate_if(leaf.is_transposed && f.is_hermitian, corner[i * f.pitch + j]);
  }
  __syncthreads();

  for (Index vector = blockIdx.x % blocks * leaf_warps + warp; vector < leaf.vectors;
       vector += blocks * leaf_warps) {
    T* const x = leaf.data + (matrix * leaf.vectors + vector) * f.n + leaf.first;
    T own[2];
    for (int half = 0; half < 2; ++half) own[half] = 32 * half + lane < rows ? x[32 * half + lane] : T{};
#pragma unroll 4
    for (int step = 0; step < rows - 1; ++step) {
      const int j = leaf.is_transposed ? rows - 1 - step : step;
      const T known = from_lane(j < 32 ? own[0] : own[1], j % 32);
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int i = 32 * half + lane;
        if (leaf.is_transposed ? i < j : i > j && i < rows) {
          own[half] = less_product(own[half], at(max(i, j), min(i, j)), known);
        }
      }
    }
    for (int half = 0; half < 2; ++half) {
      if (32 * half + lane < rows) x[32 * half + lane] = own[half];
    }
  }
}

}  // namespace

template <class T>
void solve_leaf_on_gpu(Context& context, const Leaf<T>& leaf) {
  cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  const cuda::DeviceScope on_device(gpu.device().index());
  const Index blocks = std::min(ceil_div(leaf.vectors, leaf_warps),
                                ceil_div(Index{6} * gpu.processors(), leaf.factors.count));
  cuda::launch(gpu, {"ldl_solve_leaf", leaf.factors.count * blocks, 32 * leaf_warps},
               ldl_solve_leaf<T>, leaf, static_cast<unsigned>(blocks));
}

template <class T>
void run_pass_on_gpu(Context& context, const Pass<T>& pass) {
  cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  const cuda::DeviceScope on_device(gpu.device().index());
  std::visit([&](const auto& each) { cuda::run_pass(gpu, "ldl_pass", each); }, pass);
}

#define DIATILE_INSTANTIATE(T)                               \
  template void solve_leaf_on_gpu(Context&, const Leaf<T>&); \
  template void run_pass_on_gpu<T>(Context&, const Pass<T>&);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)

}  // namespace diatile::detail::ldl
