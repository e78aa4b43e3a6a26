// Polynomials that stand in for smooth functions.
#pragma once

#include <array>
#include <functional>
#include <vector>

namespace diatile::detail::fourier {

/// The coefficients, constant first, of the one that meets `function` at Chebyshev's points between
/// `low` and `high`.
std::vector<double> fit_polynomial(const std::function<long double(long double)>& function,
                                   long double low, long double high, int terms);

/// For |r| ≤ ½, with r counting `parts` to a turn: cos ≈ Σ cosine[k]·r²ᵏ, sin ≈ r·Σ sine[k]·r²ᵏ.
template <class Real, int Cosines, int Sines = Cosines>
struct WaveSeries {
  std::array<Real, Cosines> cosine;
  std::array<Real, Sines> sine;

  static WaveSeries fit(int parts);
};

std::vector<double> fit_cosine(int parts, int terms);
std::vector<double> fit_sine(int parts, int terms);

template <class Real, int Cosines, int Sines>
WaveSeries<Real, Cosines, Sines> WaveSeries<Real, Cosines, Sines>::fit(int parts) {
  const std::vector<double> even = fit_cosine(parts, Cosines);
  const std::vector<double> odd = fit_sine(parts, Sines);
  WaveSeries series{};
  for (int k = 0; k < Cosines; ++k) series.cosine[k] = static_cast<Real>(even[k]);
  for (int k = 0; k < Sines; ++k) series.sine[k] = static_cast<Real>(odd[k]);
  return series;
}

}  // namespace diatile::detail::fourier
