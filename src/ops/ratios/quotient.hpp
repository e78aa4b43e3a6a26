// Division, written once so that both back ends give the same bits. Host code that includes this
// must be compiled with -ffp-contract=off.
#pragma once

#include <cmath>

#include "core/host_device.hpp"

namespace diatile::detail {

template <class Real>
DIATILE_HOST_DEVICE bool is_zero(Real x) {
  return x == 0;
}

template <class Real>
DIATILE_HOST_DEVICE bool is_zero(Complex<Real> z) {
  return z.re == 0 && z.im == 0;
}

DIATILE_HOST_DEVICE inline float quotient(float a, float d) { return a / d; }
DIATILE_HOST_DEVICE inline double quotient(double a, double d) { return a / d; }

// Right when no product leaves the range. Unfused products make z / z exactly 1.
DIATILE_HOST_DEVICE inline Complex<double> textbook_quotient(Complex<double> a, Complex<double> d) {
  const double norm = unfused_product(d.re, d.re) + unfused_product(d.im, d.im);
  return {(unfused_product(a.re, d.re) + unfused_product(a.im, d.im)) / norm,
          (unfused_product(a.im, d.re) - unfused_product(a.re, d.im)) / norm};
}

DIATILE_HOST_DEVICE inline double largest_part(Complex<double> z) {
  return std::fmax(std::fabs(z.re), std::fabs(z.im));
}

DIATILE_HOST_DEVICE inline Complex<double> times_power_of_two(Complex<double> z, int exponent) {
  return {std::scalbn(z.re, exponent), std::scalbn(z.im, exponent)};
}

// For operands near the ends of the range, or past them.
DIATILE_HOST_DEVICE inline Complex<double> extreme_quotient(Complex<double> a, Complex<double> d) {
  if (std::isinf(d.re) || std::isinf(d.im)) {
    // Zero if a is finite, and otherwise NaN.
    const double size = unfused_product(a.re, 0.0) + unfused_product(a.im, 0.0);
    return {size, size};
  }
  const auto exponent = [](double x) { return x > 0 && !std::isinf(x) ? std::ilogb(x) : 0; };
  const int above = exponent(largest_part(a));
  const int below = exponent(largest_part(d));
  return times_power_of_two(
      textbook_quotient(times_power_of_two(a, -above), times_power_of_two(d, -below)),
      above - below);
}

/// A real divisor divides each part with IEEE rounding. Otherwise the error is a few roundoffs of
/// the quotient's magnitude, and nothing overflows unless the quotient does.
DIATILE_HOST_DEVICE inline Complex<double> quotient(Complex<double> a, Complex<double> d) {
  if (d.im == 0) return {a.re / d.re, a.im / d.re};
  const auto is_modest = [](double x) { return x > 0x1p-400 && x < 0x1p400; };
  const bool modest = is_modest(largest_part(d)) && (is_modest(largest_part(a)) || is_zero(a));
  return modest ? textbook_quotient(a, d) : extreme_quotient(a, d);
}

/// Through f64, whose range holds every product.
DIATILE_HOST_DEVICE inline Complex<float> quotient(Complex<float> a, Complex<float> d) {
  if (d.im == 0) return {a.re / d.re, a.im / d.re};
  if (std::isinf(d.re) || std::isinf(d.im)) {
    const float size = unfused_product(a.re, 0.0F) + unfused_product(a.im, 0.0F);
    return {size, size};
  }
  const Complex<double> wide = textbook_quotient({a.re, a.im}, {d.re, d.im});
  return {static_cast<float>(wide.re), static_cast<float>(wide.im)};
}

}  // namespace diatile::detail
