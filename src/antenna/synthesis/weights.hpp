// Complex vectors on the host, taken as real vectors of twice the length.
#pragma once

#include <cmath>
#include <complex>
#include <vector>

#include "diatile/view.hpp"

namespace diatile::detail::antenna {

using Phasor = std::complex<double>;
using Weights = std::vector<Phasor>;

// std::norm and std::abs guard against overflow, at several times the cost.
inline double inner(Phasor a, Phasor b) { return a.real() * b.real() + a.imag() * b.imag(); }
inline double magnitude(Phasor z) { return std::sqrt(inner(z, z)); }
/// z/|z|, or 1.
inline Phasor phase_of(Phasor z) { return inner(z, z) > 0 ? z / magnitude(z) : 1.0; }

inline double inner(const Weights& a, const Weights& b) {
  const auto* const x = reinterpret_cast<const double*>(a.data());
  const auto* const y = reinterpret_cast<const double*>(b.data());
  const Index count = 2 * std::ssize(a);
  double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
  for (Index k = 0; k < count; ++k) sum += x[k] * y[k];
  return sum;
}

inline double magnitude(const Weights& a) { return std::sqrt(inner(a, a)); }

inline double amplitude_sum(const Weights& a) {
  double sum = 0;
  for (const Phasor z : a) sum += magnitude(z);
  return sum;
}

inline void add_scaled(Weights& sum, double factor, const Weights& term) {
  for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += factor * term[k];
}

template <class Factor>
Weights scaled(Weights a, Factor factor) {
  for (Phasor& z : a) z *= factor;
  return a;
}

}  // namespace diatile::detail::antenna
