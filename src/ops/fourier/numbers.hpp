// Complex numbers and phases, for both back ends. Phases count whole turns, and products in them
// are exact, so that a wide or distant aperture loses nothing.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "core/host_device.hpp"

namespace diatile::detail::fourier {

inline constexpr double two_pi = 2 * std::numbers::pi;
inline constexpr double roundoff_f32 = 0x1p-24;
inline constexpr double roundoff_f64 = 0x1p-53;

/// Aligned, so that it moves in one piece.
template <class Real>
struct alignas(2 * sizeof(Real)) Number {
  Real re, im;
};
using Wide = Number<double>;

DIATILE_HOST_DEVICE inline Wide operator+(Wide a, Wide b) { return {a.re + b.re, a.im + b.im}; }
DIATILE_HOST_DEVICE inline Wide operator*(Wide a, double b) { return {a.re * b, a.im * b}; }
DIATILE_HOST_DEVICE inline Wide operator*(Wide a, Wide b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class To, class From>
DIATILE_HOST_DEVICE Number<To> converted(Number<From> z) {
  return {static_cast<To>(z.re), static_cast<To>(z.im)};
}

/// high + low, for twice the precision.
struct Doubled {
  double high = 0, low = 0;
};

DIATILE_HOST_DEVICE inline Doubled difference(double a, double b) {
  const double high = a - b;
  const double taken = a - high;
  return {high, (a - (high + taken)) + (taken - b)};
}

DIATILE_HOST_DEVICE inline Doubled quotient(Doubled a, double b) {
  const double high = a.high / b;
  return {high, (std::fma(-high, b, a.high) + a.low) / b};
}

DIATILE_HOST_DEVICE inline Doubled product(Doubled a, double b) {
  const double high = unfused_product(a.high, b);
  return {high, std::fma(a.high, b, -high) + a.low * b};
}

/// a·b less a whole number.
DIATILE_HOST_DEVICE inline double turns(double a, double b) {
  return std::fma(a, b, -std::rint(a * b));
}
DIATILE_HOST_DEVICE inline double turns(Doubled a, double b) {
  return turns(a.high, b) + a.low * b;
}

/// exp(2πi·phase).
DIATILE_HOST_DEVICE inline Wide phasor(double phase) {
#ifdef __CUDA_ARCH__
  Wide z;
  sincospi(2 * phase, &z.im, &z.re);
  return z;
#else
  const double angle = two_pi * (phase - std::rint(phase));
  return {std::cos(angle), std::sin(angle)};
#endif
}

/// Brings a vector's largest entry near 1, for arithmetic in f32. A null one changes nothing.
struct Gain {
  /// The largest of exponent_of over the entries, on the device.
  int* exponent = nullptr;

  /// Biased as f64 does, and never so extreme that a power would overflow.
  DIATILE_HOST_DEVICE static int exponent_of(Wide z) {
    const auto biased = [](double x) {
      return static_cast<int>(std::bit_cast<std::uint64_t>(x) >> 52U & 0x7ffU);
    };
    return std::min(std::max(std::max(biased(z.re), biased(z.im)), 23), 2023);
  }
  [[nodiscard]] DIATILE_HOST_DEVICE double down(int vector = 0) const {
    return exponent == nullptr ? 1 : power(2046 - exponent[vector]);
  }
  [[nodiscard]] DIATILE_HOST_DEVICE double up(int vector = 0) const {
    return exponent == nullptr ? 1 : power(exponent[vector]);
  }

 private:
  DIATILE_HOST_DEVICE static double power(int biased) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(biased) << 52U);
  }
};

}  // namespace diatile::detail::fourier
