// A warp's tile, read straight from global memory into the tensor cores' registers.
#pragma once

#include "ops/product/gpu/hopper/fragments.cuh"

namespace diatile::detail::gpu {

template <class Real, int Steps>
struct LoadedWeights {
  Pair<Real> values[Steps];

  __device__ Real real(int step) const { return values[step].x; }
  __device__ Pair<Real> complex(int step) const { return values[step]; }
};

// Predicated and not branched round, so that nothing keeps the loads from being in flight together.
template <class Real>
__device__ Real load_if(bool wanted, const Real* from) {
  Real value = 0;
  if constexpr (sizeof(Real) == 4) {
    asm("{.reg .pred p; setp.ne.s32 p, %2, 0; @p ld.global.nc.f32 %0, [%1];}"
        : "+f"(value)
        : "l"(from), "r"(int{wanted}));
  } else {
    asm("{.reg .pred p; setp.ne.s32 p, %2, 0; @p ld.global.nc.f64 %0, [%1];}"
        : "+d"(value)
        : "l"(from), "r"(int{wanted}));
  }
  return value;
}

/// The item's slab of the tile that starts at that entry of c. Size counts real rows and columns,
/// and Depth the terms that are loaded at a time.
template <class Real, bool Complex, int Size, int Depth>
__device__ __forceinline__ auto sum_in_warp(const Product& p, const Item& item, Index slabs,
                                            Index first_row, Index first_column) {
  constexpr int parts = Complex ? 2 : 1;
  constexpr int blocks = Size / 8;
  constexpr int steps = Depth / 4;

  // Lanes past an edge repeat the last row or column; their sums are never stored.
  const ptx::Lane lane;
  const auto line = [&](const Factor& factor, Index outer, Index outers, int part) {
    return reinterpret_cast<const Real*>(factor.data) + part +
           (item.member * factor.batch_stride + min(outer, outers - 1) * factor.outer_stride) *
               parts;
  };
  const Real* a[blocks];
  const Real* b[blocks];
#pragma unroll
  for (int i = 0; i < blocks; ++i) {
    a[i] = line(p.a, first_row + i / parts * 8 + lane.group, p.m, i % parts);
    b[i] = line(p.b, first_column + (i * 8 + lane.group) / parts, p.n, lane.group % parts);
  }
  const Weights d = weights_for(p.b, p.d);
  const int weight_parts = Complex && d.is_complex ? 2 : 1;
  const Index weight_stride = d.stride * weight_parts;
  const Real* const first_weight =
      reinterpret_cast<const Real*>(d.data) + item.member * d.batch_stride * weight_parts;

  Fragments<double, Complex, Size / 16, blocks> sums{};
  for (Index first = Index{item.slab} * Depth; first < p.k; first += slabs * Depth) {
    // Every load starts before the first is used.
    Real a_values[steps][blocks];
    Real b_values[steps][blocks];
    LoadedWeights<Real, steps> weights;
#pragma unroll
    for (int s = 0; s < steps; ++s) {
      const Index term = first + 4 * s + lane.member;
      const bool inside = term < p.k;
      const Real* weight = first_weight + term * weight_stride;
      weights.values[s] = {load_if(inside && d.data != nullptr, weight),
                           Complex ? load_if(inside && d.is_complex, weight + 1) : 0};
#pragma unroll
      for (int i = 0; i < blocks; ++i) {
        a_values[s][i] = load_if(inside, a[i] + term * p.a.k_stride * parts);
        b_values[s][i] = load_if(inside, b[i] + term * p.b.k_stride * parts);
      }
    }
    weigh<Complex>(b_values, d, weights);
    sums.add([&](int i, int s) { return ptx::Strip{a_values[s][2 * i], a_values[s][2 * i + 1]}; },
             b_values);
  }
  return sums;
}

}  // namespace diatile::detail::gpu
