// Stable sorting: by counting for a few points, and else CUB's radix sort.

// So that this copy of CUB's kernels is never taken for a user's.
#define CUB_WRAPPED_NAMESPACE diatile_cub

#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "core/arithmetic.hpp"
#include "cuda/launch.hpp"
#include "ops/fourier/costs.hpp"
#include "ops/fourier/gpu/kernels.hpp"

namespace diatile::detail::fourier {
namespace {

constexpr int lanes = 32;
constexpr int rank_warps = 16;

// A point's place is the number of points that go before it. A block has a point in each lane, and
// its warps share out the others.
__global__ void __launch_bounds__(rank_warps* lanes)
    rank_points(const std::uint32_t* __restrict__ keys, const Sorted sorted) {
  __shared__ int ranks[rank_warps][lanes];
  const int count = static_cast<int>(sorted.count);
  const int warp = threadIdx.x / lanes;
  const int lane = threadIdx.x % lanes;
  const int own_first = blockIdx.x * lanes;
  const int own = own_first + lane;
  const std::uint32_t key = own < count ? keys[own] : 0;
  int rank = 0;
  for (int first = warp * lanes; first < count; first += rank_warps * lanes) {
    if (first == own_first || first + lanes > count) {
      for (int i = first; i < min(first + lanes, count); ++i) rank += keys[i] < key + (i < own);
      continue;
    }
    const std::uint32_t above = key + (first < own);
#pragma unroll
    for (int i = 0; i < lanes; i += 4) {
      const uint4 four = *reinterpret_cast<const uint4*>(keys + first + i);
      rank += (four.x < above) + (four.y < above) + (four.z < above) + (four.w < above);
    }
  }
  ranks[warp][lane] = rank;
  __syncthreads();
  if (warp != 0 || own >= count) return;
  for (int other = 1; other < rank_warps; ++other) rank += ranks[other][lane];
  sorted.keys[rank] = key;
  sorted.order[rank] = own;
}

}  // namespace

// Sorting by cell as well brings a warp's reads of the plane together.
void GpuKernels::sort(Context& context, const MakeKeys& made, std::byte* work, Index bytes) const {
  const OnGpu on(context);
  const Sorted& sorted = made.sorted;
  if (sorted.count <= few_points) {
    return cuda::launch(on.gpu, {"rank_points", ceil_div(sorted.count, lanes), rank_warps * lanes},
                        rank_points, made.keys, sorted);
  }
  const int bits = cell_bits + std::bit_width(static_cast<unsigned>(sorted.bins() - 1));
  auto size = static_cast<std::size_t>(bytes);
  cuda::check(diatile_cub::cub::DeviceRadixSort::SortPairs(
                  work, size, made.keys, sorted.keys, made.order, sorted.order,
                  static_cast<int>(sorted.count), 0, bits, on.gpu.stream()),
              "sorting points");
}

}  // namespace diatile::detail::fourier
