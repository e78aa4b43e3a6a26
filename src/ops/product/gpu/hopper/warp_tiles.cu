// Small tiles, one to a warp, read straight from global memory into the tensor cores' registers.
#include "cuda/launch.hpp"
#include "ops/product/gpu/hopper/warp_sums.cuh"
#include "ops/product/gpu/kernels.hpp"

namespace diatile::detail::gpu {
namespace {

constexpr int warps = 4;

// Size counts real rows and columns.
template <class Real, bool Complex, int Size>
__global__ void __launch_bounds__(32 * warps, Size == 16 ? 6 : 3)
    warp_tiles(const __grid_constant__ Product p, const __grid_constant__ Schedule schedule,
               double* partial_sums) {
  constexpr int parts = Complex ? 2 : 1;

  const std::uint32_t index = blockIdx.x * warps + threadIdx.x / 32;
  if (index >= schedule.items) return;
  const Item item = schedule.item(index);
  const Index first_row = Index{item.tile_row} * (Size / parts);
  const Index first_column = Index{item.tile_column} * (Size / parts);

  const auto sums = sum_in_warp<Real, Complex, Size, warp_depth>(p, item, schedule.slabs, first_row,
                                                                 first_column);
  sums.template store<Real>(p, schedule, partial_sums, item, first_row, first_column);
}

}  // namespace

void launch_warp_tiles(cuda::Gpu& gpu, const Product& product, const Schedule& schedule,
                       double* partial_sums) {
  const bool small = schedule.tile_rows * parts_of(product.type) == 16;
  dispatch_parts(product.type, [&]<class Real, bool Complex>() {
    cuda::launch(gpu, {"warp_tiles", ceil_div(schedule.items, warps), 32 * warps},
                 small ? warp_tiles<Real, Complex, 16> : warp_tiles<Real, Complex, 32>, product,
                 schedule, partial_sums);
  });
}

}  // namespace diatile::detail::gpu
