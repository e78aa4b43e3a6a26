// Turns a run-time element type into a template argument.
#pragma once

#include <complex>
#include <type_traits>

#include "diatile/dtype.hpp"

namespace diatile::detail {

template <class T>
inline constexpr bool is_complex = dtype_of<T>.is_complex();

template <class T>
using RealOf = decltype(std::real(T{}));

constexpr bool is_floating(DType type) {
  return type == f32 || type == f64 || type == c64 || type == c128;
}

/// Calls `body.operator()<T>()`, as in `[&]<class T>() {…}`. The type must pass is_floating.
template <class Body>
decltype(auto) dispatch_floating(DType type, Body&& body) {
  if (type == f32) return body.template operator()<float>();
  if (type == f64) return body.template operator()<double>();
  if (type == c64) return body.template operator()<std::complex<float>>();
  return body.template operator()<std::complex<double>>();
}

}  // namespace diatile::detail
