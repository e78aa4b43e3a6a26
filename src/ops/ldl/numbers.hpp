// Real and complex arithmetic under the same names, for both back ends.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "core/host_device.hpp"
#include "diatile/dtype.hpp"

namespace diatile::detail::ldl {

template <class T>
struct PartOf {
  using Type = T;
};
template <class Real>
struct PartOf<Complex<Real>> {
  using Type = Real;
};
template <class T>
using Part = typename PartOf<T>::Type;

template <class T>
inline constexpr bool has_parts = !std::is_same_v<T, Part<T>>;

/// Calls `body.operator()<T>()` with float, double or a diatile::Complex of them.
template <class Body>
decltype(auto) dispatch_number(DType type, Body&& body) {
  if (type == f32) return body.template operator()<float>();
  if (type == f64) return body.template operator()<double>();
  if (type == c64) return body.template operator()<Complex<float>>();
  return body.template operator()<Complex<double>>();
}

/// For explicit instantiations with the same types.
#define DIATILE_FOR_EACH_NUMBER(MACRO) \
  MACRO(float) MACRO(double) MACRO(Complex<float>) MACRO(Complex<double>)

template <class Real>
constexpr Complex<Real> operator+(Complex<Real> a, Complex<Real> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class Real>
constexpr Complex<Real> operator-(Complex<Real> a, Complex<Real> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class Real>
constexpr Complex<Real> operator*(Complex<Real> a, Complex<Real> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
template <class Real>
constexpr Complex<Real> operator*(Complex<Real> a, Real b) {
  return {a.re * b, a.im * b};
}

/// c − a·b, in an order that fuses every product.
template <class T>
constexpr T less_product(T c, T a, T b) {
  if constexpr (has_parts<T>) {
    return {c.re - a.re * b.re + a.im * b.im, c.im - a.re * b.im - a.im * b.re};
  } else {
    return c - a * b;
  }
}

template <class T>
constexpr T number(double re, double im = 0) {
  if constexpr (has_parts<T>) {
    return {static_cast<Part<T>>(re), static_cast<Part<T>>(im)};
  } else {
    return static_cast<T>(re);
  }
}

template <class T>
constexpr Complex<double> widened(T x) {
  if constexpr (has_parts<T>) {
    return {x.re, x.im};
  } else {
    return {x, 0};
  }
}

template <class T>
constexpr T conjugate_if(bool conjugates, T x) {
  if constexpr (has_parts<T>) x.im = conjugates ? -x.im : x.im;
  return x;
}

template <class T>
constexpr T real_if(bool is_real, T x) {
  if constexpr (has_parts<T>) x.im = is_real ? 0 : x.im;
  return x;
}

/// |re| + |im|, which is within √2 of the modulus and far cheaper.
template <class T>
DIATILE_HOST_DEVICE Part<T> size_of(T x) {
  if constexpr (has_parts<T>) {
    return std::fabs(x.re) + std::fabs(x.im);
  } else {
    return std::fabs(x);
  }
}

template <class T>
DIATILE_HOST_DEVICE double modulus(T x) {
  if constexpr (has_parts<T>) {
    // hypot is slow, and needed only where the squares leave the range.
    const double squares = double{x.re} * x.re + double{x.im} * x.im;
    return squares > 0x1p-900 && squares < 0x1p900 ? std::sqrt(squares)
                                                   : std::hypot(double{x.re}, double{x.im});
  } else {
    return std::fabs(x);
  }
}

template <class T>
DIATILE_HOST_DEVICE bool is_finite(T x) {
  return std::isfinite(widened(x).re) && std::isfinite(widened(x).im);
}

/// x·2^exponent.
template <class T>
DIATILE_HOST_DEVICE T shifted(T x, int exponent) {
  if (exponent == 0) return x;
  if constexpr (has_parts<T>) {
    return {std::ldexp(x.re, exponent), std::ldexp(x.im, exponent)};
  } else {
    return std::ldexp(x, exponent);
  }
}

/// Of a finite number that is not zero.
template <class T>
DIATILE_HOST_DEVICE T reciprocal(T x) {
  if constexpr (has_parts<T>) {
    const Part<T> scale = reciprocal(size_of(x));
    const T near_one = x * scale;
    return conjugate_if(true, near_one) *
           (scale * reciprocal(near_one.re * near_one.re + near_one.im * near_one.im));
  } else {
#ifdef __CUDA_ARCH__
    // A division has a branch, which no other work can overlap. This is good to the last bit but
    // one.
    const double scale = sizeof(T) == sizeof(float) ? 1 : std::fabs(x) > 1 ? 0x1p-60 : 0x1p60;
    const double normal = x * scale;
    double guess = 0;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(normal));
    const double error = std::fma(-normal, guess, 1.0);
    return static_cast<T>(std::fma(std::fma(error, error, error), guess, guess) * scale);
#else
    return 1 / x;
#endif
  }
}

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The larger, or NaN if either is.
DIATILE_HOST_DEVICE inline double worse(double a, double b) {
  return a > b || std::isnan(a) ? a : b;
}

}  // namespace diatile::detail::ldl
