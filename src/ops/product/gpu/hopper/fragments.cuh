// A warp's tile of sums on tensor cores.
//
// A complex product runs as a real one of twice the height and width, at no extra arithmetic: a
// strip's top 8 rows are real parts of a and its bottom 8 the imaginary parts, while columns of b
// alternate. Each lane then holds all four real products of one complex entry.
#pragma once

#include "cuda/ptx/mma_f64.cuh"
#include "ops/product/gpu/element.cuh"
#include "ops/product/gpu/store.cuh"

namespace diatile::detail::gpu {

/// The entry from the products of real and imaginary parts of a and b, as stored.
template <class Sum>
__device__ Number<Sum> combine_parts(const Product& p, Sum re_re, Sum re_im, Sum im_re, Sum im_im) {
  return {re_re + (p.a.conjugated == p.b.conjugated ? -im_im : im_im),
          (p.b.conjugated ? -re_im : re_im) + (p.a.conjugated ? -im_re : im_re)};
}

/// Weights for an a that is used as stored: conj(a)·d is conj(a·conj(d)).
constexpr Weights weights_for_stored_a(const Product& p) {
  Weights d = p.d;
  d.conjugated = d.conjugated != p.a.conjugated;
  return d;
}

/// Strips of 16 real rows, in blocks of 8 real columns.
template <class Sum, bool Complex, int Strips, int Blocks>
struct Fragments {
  static constexpr int parts = Complex ? 2 : 1;

  Sum sum[Strips][Blocks][4];

  /// Adds four terms. A lane brings its own term's values.
  __device__ void add(Number<double> (&a)[Strips], double (&b)[Blocks], Number<double> weight,
                      bool complex_weight) {
    if (Complex && complex_weight) {
#pragma unroll
      for (int i = 0; i < Strips; ++i) a[i] = weighted(a[i], weight, true);
    } else {
#pragma unroll
      for (int j = 0; j < Blocks; ++j) b[j] *= weight.re;
    }
#pragma unroll
    for (int j = 0; j < Blocks; ++j) {
#pragma unroll
      for (int i = 0; i < Strips; ++i) ptx::mma_16x8x4(sum[i][j], a[i].re, a[i].im, b[j]);
    }
  }

  /// (row, column) is the warp's first entry of c.
  template <class Real>
  __device__ void store(const Product& p, const Schedule& schedule, double* partial_sums,
                        const Item& item, Index row, Index column) const {
    Patch<Sum, Complex, 2 * Strips / parts, Blocks, 8, 8> patch;
    patch.for_each_pair([&](int i, int j) {
      if constexpr (Complex) {
        const auto& four = sum[i][j];
        const auto entry = combine_parts(p, four[0], four[1], four[2], four[3]);
        patch.sum[i][j][0] = entry.re;
        patch.sum[i][j][1] = entry.im;
      } else {
        patch.sum[i][j][0] = sum[i / 2][j][i % 2 * 2];
        patch.sum[i][j][1] = sum[i / 2][j][i % 2 * 2 + 1];
      }
    });
    const ptx::Lane lane;
    patch.template store<Real>(p, schedule, partial_sums, item, row + lane.group,
                               column + 2 * lane.member / parts);
  }
};

}  // namespace diatile::detail::gpu
