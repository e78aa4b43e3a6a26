// CUB's radix sort, which is stable.
#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "ops/fourier/gpu/kernels.hpp"

namespace diatile::detail::fourier {

// Sorting by cell as well brings a warp's reads of the plane together.
void GpuKernels::sort(Context& context, const MakeKeys& made, std::byte* work, Index bytes) const {
  const OnGpu on(context);
  const Sorted& sorted = made.sorted;
  const int bits = cell_bits + std::bit_width(static_cast<unsigned>(sorted.bins() - 1));
  auto size = static_cast<std::size_t>(bytes);
  cuda::check(cub::DeviceRadixSort::SortPairs(work, size, made.keys, sorted.keys, made.order,
                                              sorted.order, static_cast<int>(sorted.count), 0, bits,
                                              on.gpu.stream()),
              "sorting points");
}

}  // namespace diatile::detail::fourier
