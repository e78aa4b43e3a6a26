// The short passes that come before or after a product's main kernel.
#include <bit>

#include "cuda/launch.hpp"
#include "ops/product/gpu/element.cuh"
#include "ops/product/gpu/kernels.hpp"
#include "ops/product/gpu/store.cuh"

namespace diatile::detail::gpu {
namespace {

constexpr int threads = 256;

// threadIdx.x picks a pair of c. threadIdx.y shares out its slabs, and a tree adds the shares.
template <class Real, bool Complex>
__global__ void __launch_bounds__(threads)
    sum_slabs(const __grid_constant__ Product p, const __grid_constant__ Schedule schedule,
              const double* partial_sums) {
  constexpr int parts = Complex ? 2 : 1;
  __shared__ double2 shares[threads];

  const Index pairs = ceil_div(p.n * parts, 2);
  const Index index = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  const Index member = index / (pairs * p.m);
  const Index row = index / pairs % p.m;
  const Index column = index % pairs * 2 / parts;
  // A whole product on a triangle of tiles is a flight of stairs.
  const Index edge = p.part == Part::full ? round_up(row + 1, schedule.tile_rows) : row + 1;
  const Index width = member >= p.batch ? 0 : schedule.lower ? min(p.n, edge) : p.n;
  const Index slabs = schedule.slabs;

  double2 sum{};
  if (column < width) {
    const bool both = Complex || column + 1 < width;
    const double* first = partial_sums + ((member * slabs * p.m + row) * p.n + column) * parts;
#pragma unroll 8
    for (Index slab = threadIdx.y; slab < slabs; slab += blockDim.y) {
      const double* pair = first + slab * p.m * p.n * parts;
      sum.x += pair[0];
      sum.y += both ? pair[1] : 0;
    }
  }
  double2* const own = shares + threadIdx.y * blockDim.x + threadIdx.x;
  for (unsigned half = blockDim.y / 2; half > 0; half /= 2) {
    if (threadIdx.y >= half && threadIdx.y < 2 * half) *own = sum;
    __syncthreads();
    if (threadIdx.y < half) {
      sum.x += own[half * blockDim.x].x;
      sum.y += own[half * blockDim.x].y;
    }
  }
  if (threadIdx.y == 0 && column < width) {
    Patch<double, Complex, 1, 1, 2, 2>{{{{sum.x, sum.y}}}}.template finish<Real>(p, member, row,
                                                                                 column);
  }
}

constexpr int mirror_tile = 32;

// Both triangles move in whole rows, turned round in shared memory.
template <class Real, bool Complex>
__global__ void __launch_bounds__(threads)
    mirror_lower(const __grid_constant__ Product p, const __grid_constant__ Schedule schedule) {
  constexpr int parts = Complex ? 2 : 1;
  __shared__ Real tile[parts][mirror_tile][mirror_tile + 1];

  const Item item = schedule.item(blockIdx.x);
  Real* const c = reinterpret_cast<Real*>(p.c.data) + item.member * p.c.batch_stride * parts;
  const auto at = [&](Index row, Index column) {
    return c + (row * p.c.row_stride + column * p.c.column_stride) * parts;
  };
  const auto for_each_lower = [&](bool along_rows, auto body) {
    for (int i = threadIdx.x; i < mirror_tile * mirror_tile; i += threads) {
      const int r = along_rows ? i / mirror_tile : i % mirror_tile;
      const int s = along_rows ? i % mirror_tile : i / mirror_tile;
      const Index row = Index{item.tile_row} * mirror_tile + r;
      const Index column = Index{item.tile_column} * mirror_tile + s;
      if (row < p.n && column <= row) body(row, column, r, s);
    }
  };

  const bool row_major = llabs(p.c.column_stride) < llabs(p.c.row_stride);
  for_each_lower(row_major, [&](Index row, Index column, int r, int s) {
    for (int h = 0; h < parts; ++h) tile[h][r][s] = at(row, column)[h];
  });
  __syncthreads();
  for_each_lower(!row_major, [&](Index row, Index column, int r, int s) {
    at(column, row)[0] = tile[0][r][s];
    if constexpr (Complex) {
      const Real adjoint = row == column ? 0 : -tile[1][r][s];
      at(column, row)[1] = p.part == Part::hermitian ? adjoint : tile[1][r][s];
    }
  });
}

constexpr int scaled_per_thread = 4;

// A block takes blockDim.y lines, and blockDim.x × scaled_per_thread elements of each.
template <class Real, bool Complex>
__global__ void __launch_bounds__(threads)
    scale_panel(const __grid_constant__ ScaledPanel panel, std::uint32_t blocks_per_line,
                std::uint32_t blocks_per_member) {
  const Index member = blockIdx.x / blocks_per_member;
  const std::uint32_t block = blockIdx.x % blocks_per_member;
  const Index line = Index{block / blocks_per_line} * blockDim.y + threadIdx.y;
  const Index first = Index{block % blocks_per_line} * blockDim.x * scaled_per_thread + threadIdx.x;
  if (line >= panel.lines()) return;

  // The values' loads all start before anything branches on the kind of weights.
  const auto place_of = [&](int i) { return first + i * blockDim.x; };
  const auto clamped = [&](int i) { return min(place_of(i), panel.line_length() - 1); };
  Number<Real> values[scaled_per_thread];
#pragma unroll
  for (int i = 0; i < scaled_per_thread; ++i) {
    values[i] = load<Real, Complex>(panel.from, member, panel.along_k ? line : clamped(i),
                                    panel.along_k ? clamped(i) : line);
  }
#pragma unroll
  for (int i = 0; i < scaled_per_thread; ++i) {
    const auto weight = load<Real, Complex>(panel.d, member, panel.along_k ? clamped(i) : line);
    values[i] = weighted(values[i], weight, Complex && panel.d.is_complex);
  }
#pragma unroll
  for (int i = 0; i < scaled_per_thread; ++i) {
    const Index place = place_of(i);
    if (place >= panel.line_length()) break;
    const Index index = (member * panel.lines() + line) * panel.leading + place;
    if constexpr (Complex) {
      reinterpret_cast<Pair<Real>*>(panel.to)[index] = {values[i].re, values[i].im};
    } else {
      reinterpret_cast<Real*>(panel.to)[index] = values[i].re;
    }
  }
}

unsigned power_of_two(Index wanted, Index most) {
  return std::bit_ceil(static_cast<unsigned>(std::min(wanted, most)));
}

}  // namespace

void launch_sum_slabs(cuda::Gpu& gpu, const Product& product, const Schedule& schedule,
                      const double* partial_sums) {
  const Index pairs = product.batch * product.m * ceil_div(product.n * parts_of(product.type), 2);
  const unsigned shares = power_of_two(ceil_div(schedule.slabs, 8), pairs < 1024 ? 128 : 32);
  const dim3 block(threads / shares, shares);
  dispatch_parts(product.type, [&]<class Real, bool Complex>() {
    cuda::launch(gpu, {"sum_slabs", ceil_div(pairs, block.x), block}, sum_slabs<Real, Complex>,
                 product, schedule, partial_sums);
  });
}

void launch_mirror(cuda::Gpu& gpu, const Product& product) {
  const Schedule schedule(product, mirror_tile, mirror_tile);
  dispatch_parts(product.type, [&]<class Real, bool Complex>() {
    cuda::launch(gpu, {"mirror_lower", schedule.items, threads}, mirror_lower<Real, Complex>,
                 product, schedule);
  });
}

void launch_scale(cuda::Gpu& gpu, const ScaledPanel& panel) {
  const unsigned lanes = power_of_two(ceil_div(panel.line_length(), scaled_per_thread), threads);
  const dim3 block(lanes, threads / lanes);
  const Index per_line = ceil_div(panel.line_length(), lanes * scaled_per_thread);
  const Index per_member = per_line * ceil_div(panel.lines(), block.y);
  dispatch_parts(panel.type, [&]<class Real, bool Complex>() {
    cuda::launch(gpu, {"scale_panel", per_member * panel.members, block},
                 scale_panel<Real, Complex>, panel, per_line, per_member);
  });
}

}  // namespace diatile::detail::gpu
