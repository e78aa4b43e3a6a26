// The kernel for any GPU and any layout: tiles in shared memory, and plain multiply-adds.
#include "cuda/launch.hpp"
#include "ops/product/gpu/element.cuh"
#include "ops/product/gpu/kernels.hpp"
#include "ops/product/gpu/store.cuh"

namespace diatile::detail::gpu {
namespace {

constexpr int depth = portable_depth;

// A block is 16 rows × 8 pairs of threads, and each thread has Rows rows of Pairs pairs.
constexpr int threads = 128;

template <class Real, bool Complex, int Width>
struct SharedTile {
  static constexpr int parts = Complex ? 2 : 1;
  Real values[depth][Width * parts + 1];  // The odd pitch spreads both directions over the banks.

  // Zero past the edges, so that the sums need no branch.
  __device__ void fill(const Factor& factor, const Weights& d, Index member, Index first,
                       Index outers, Index first_term, Index terms) {
    const bool along_k = llabs(factor.k_stride) < llabs(factor.outer_stride);
    for (int i = threadIdx.x; i < depth * Width; i += threads) {
      const int outer = along_k ? i / depth : i % Width;
      const int term = along_k ? i % depth : i / Width;
      Number<Real> x;
      if (first + outer < outers && first_term + term < terms) {
        x = weighted(load<Real, Complex>(factor, member, first + outer, first_term + term),
                     load<Real, Complex>(d, member, first_term + term), Complex && d.is_complex);
      }
      values[term][outer * parts] = x.re;
      if constexpr (Complex) values[term][outer * parts + 1] = x.im;
    }
  }
};

template <class Real, bool Complex, int Size>
__global__ void __launch_bounds__(threads)
    portable_tiles(const __grid_constant__ Product p, const __grid_constant__ Schedule schedule,
                   double* partial_sums) {
  constexpr int parts = Complex ? 2 : 1;
  using Sums = Patch<Real, Complex, Size / 16, Size * parts / 16, 16, 16>;
  __shared__ SharedTile<Real, Complex, Size> a, b;

  const Item item = schedule.item(blockIdx.x);
  const Index first_row = Index{item.tile_row} * Size;
  const Index first_column = Index{item.tile_column} * Size;
  const int row = threadIdx.x / 8;
  const int pair = threadIdx.x % 8;

  Sums total{};
  for (Index term = Index{item.slab} * depth; term < p.k; term += schedule.slabs * depth) {
    a.fill(p.a, p.d, item.member, first_row, p.m, term, p.k);
    b.fill(p.b, {}, item.member, first_column, p.n, term, p.k);
    __syncthreads();
    // Summing each step on its own keeps long sums of one sign accurate.
    Sums step{};
#pragma unroll 4
    for (int l = 0; l < depth; ++l) {
      Sums::for_each_pair([&](int i, int j) {
        const Real* x = &a.values[l][(row + 16 * i) * parts];
        const Real* y = &b.values[l][2 * pair + 16 * j];
        step.sum[i][j][0] += x[0] * y[0];
        step.sum[i][j][1] += x[0] * y[1];
        if constexpr (Complex) {
          step.sum[i][j][0] -= x[1] * y[1];
          step.sum[i][j][1] += x[1] * y[0];
        }
      });
    }
    Sums::for_each_pair([&](int i, int j) {
      total.sum[i][j][0] += step.sum[i][j][0];
      total.sum[i][j][1] += step.sum[i][j][1];
    });
    __syncthreads();
  }
  total.template store<Real>(p, schedule, partial_sums, item, first_row + row,
                             first_column + 2 * pair / parts);
}

}  // namespace

void launch_portable(cuda::Gpu& gpu, const Product& product, const Schedule& schedule,
                     double* partial_sums) {
  dispatch_parts(product.type, [&]<class Real, bool Complex>() {
    constexpr int large = portable_tile(Complex);
    cuda::launch(gpu, {"portable_tiles", schedule.items, threads},
                 schedule.tile_rows == large ? portable_tiles<Real, Complex, large>
                                             : portable_tiles<Real, Complex, 16>,
                 product, schedule, partial_sums);
  });
}

}  // namespace diatile::detail::gpu
