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

/// Applies d to a lane's values of b, for several steps of four terms. `weights.real(step)` or
/// `weights.complex(step)` gives the lane's weight as stored.
template <bool Complex, class Real, int Steps, int Blocks, class Source>
__device__ void weigh(Real (&b)[Steps][Blocks], const Weights& d, const Source& weights) {
  if (Complex && d.is_complex) {
    const bool adds = (ptx::Lane().group % 2 == 1) != d.conjugated;
#pragma unroll
    for (int s = 0; s < Steps; ++s) {
      const auto weight = weights.complex(s);
      const Real cross = adds ? weight.y : -weight.y;
#pragma unroll
      for (Real& x : b[s]) x = x * weight.x + __shfl_xor_sync(~0U, x, 4) * cross;
    }
    return;
  }
  // Plain FP64 arithmetic shares a pipe with the tensor cores, and each change between the two
  // idles it. This branch keeps the f64 multiplications together, while f32 ones may mingle.
  if (sizeof(Real) == 8 && d.data == nullptr) return;
#pragma unroll
  for (int s = 0; s < Steps; ++s) {
    const Real weight = d.data != nullptr ? weights.real(s) : 1;
#pragma unroll
    for (Real& x : b[s]) x *= weight;
  }
}

/// Strips of 16 real rows, in blocks of 8 real columns.
template <class Sum, bool Complex, int Strips, int Blocks>
struct Fragments {
  static constexpr int parts = Complex ? 2 : 1;

  Sum sum[Strips][Blocks][4];

  /// Adds Steps steps of four terms. `a(strip, step)` gives this lane's ptx::Strip.
  template <class ReadStrip, class Real, int Steps>
  __device__ void add(ReadStrip a, const Real (&b)[Steps][Blocks]) {
#pragma unroll
    for (int s = 0; s < Steps; s += 2) {
#pragma unroll
      for (int i = 0; i < Strips; ++i) {
        const ptx::Strip first = a(i, s);
        const ptx::Strip second = a(i, s + 1);
#pragma unroll
        for (int j = 0; j < Blocks; ++j)
          ptx::mma_16x8x8(sum[i][j], first, second, b[s][j], b[s + 1][j]);
      }
    }
  }

  /// This lane's entries. The first is at lane_row() and lane_column() of the warp's tile.
  __device__ __forceinline__ auto entries(const Product& p) const {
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
    return patch;
  }
  __device__ static int lane_row() { return ptx::Lane().group; }
  __device__ static int lane_column() { return 2 * ptx::Lane().member / parts; }

  /// (row, column) is the warp's first entry of c.
  template <class Real>
  __device__ void store(const Product& p, const Schedule& schedule, double* partial_sums,
                        const Item& item, Index row, Index column) const {
    entries(p).template store<Real>(p, schedule, partial_sums, item, row + lane_row(),
                                    column + lane_column());
  }
};

}  // namespace diatile::detail::gpu
