// Reading single elements of a product's operands, with any alignment.
#pragma once

#include "ops/product/problem.hpp"

namespace diatile::detail::gpu {

/// Calls `body.operator()<Real, Complex>()`.
template <class Body>
void dispatch_parts(DType type, Body&& body) {
  if (type == f32) return body.template operator()<float, false>();
  if (type == f64) return body.template operator()<double, false>();
  if (type == c64) return body.template operator()<float, true>();
  return body.template operator()<double, true>();
}

/// `im` is unused for real types.
template <class Real>
struct Number {
  Real re = 0, im = 0;
};

template <class Real, bool Complex>
__device__ Number<Real> load(const std::byte* data, Index index, bool conjugated) {
  const Real* at = reinterpret_cast<const Real*>(data) + index * (Complex ? 2 : 1);
  if constexpr (Complex) {
    const Real im = __ldg(at + 1);
    return {__ldg(at), conjugated ? -im : im};
  } else {
    return {__ldg(at), 0};
  }
}

template <class Real, bool Complex>
__device__ Number<Real> load(const Factor& factor, Index member, Index outer, Index term) {
  return load<Real, Complex>(
      factor.data,
      member * factor.batch_stride + outer * factor.outer_stride + term * factor.k_stride,
      factor.conjugated);
}

template <class Real, bool Complex>
__device__ Number<Real> load(const Weights& d, Index member, Index term) {
  if (d.data == nullptr) return {1, 0};
  const Index index = member * d.batch_stride + term * d.stride;
  return Complex && d.is_complex ? load<Real, true>(d.data, index, d.conjugated)
                                 : load<Real, false>(d.data, index, false);
}

/// A real weight stays real, so that an infinity does not spread to the other part.
template <class Real>
__device__ Number<Real> weighted(Number<Real> x, Number<Real> weight, bool complex_weight) {
  if (!complex_weight) return {x.re * weight.re, x.im * weight.re};
  return {x.re * weight.re - x.im * weight.im, x.re * weight.im + x.im * weight.re};
}

}  // namespace diatile::detail::gpu
