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

/// Weights for an operand that is used as stored: conj(x)·d is conj(x·conj(d)).
constexpr Weights weights_for(const Factor& factor, Weights d) {
  d.conjugated = d.conjugated != factor.conjugated;
  return d;
}

/// Applies weights to a lane's values of b, for several steps of four terms.
///
/// Plain FP64 arithmetic shares a pipe with the tensor cores, and each change between the two
/// idles it for about 25 cycles. So call this under a branch, which keeps the multiplications
/// together.
template <int Steps, int Blocks>
__device__ void weigh(double (&b)[Steps][Blocks], const Number<double> (&weights)[Steps],
                      bool complex_weights) {
  const auto for_each = [&](auto body) {
#pragma unroll
    for (int s = 0; s < Steps; ++s) {
#pragma unroll
      for (int j = 0; j < Blocks; ++j) b[s][j] = body(b[s][j], weights[s]);
    }
  };
  if (!complex_weights) return for_each([](double x, Number<double> w) { return x * w.re; });
  const bool imaginary = ptx::Lane().group % 2 == 1;
  for_each([&](double x, Number<double> w) {
    return x * w.re + __shfl_xor_sync(~0U, x, 4) * (imaginary ? w.im : -w.im);
  });
}

/// Strips of 16 real rows, in blocks of 8 real columns.
template <class Sum, bool Complex, int Strips, int Blocks>
struct Fragments {
  static constexpr int parts = Complex ? 2 : 1;

  Sum sum[Strips][Blocks][4];

  /// Adds four terms. A lane brings its own term's values, from the top and bottom of each strip.
  __device__ void add(const double (&a)[2 * Strips], const double (&b)[Blocks]) {
#pragma unroll
    for (int j = 0; j < Blocks; ++j) {
#pragma unroll
      for (int i = 0; i < Strips; ++i) ptx::mma_16x8x4(sum[i][j], a[2 * i], a[2 * i + 1], b[j]);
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
