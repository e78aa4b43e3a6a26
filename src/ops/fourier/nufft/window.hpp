// The Kaiser-Bessel windows that spread a point over cells of a grid.
#pragma once

#include <array>

#include "ops/fourier/numbers.hpp"

namespace diatile::detail::fourier {

inline constexpr int widest = 16;

/// A window's values at `width` cells, as polynomials in a point's offset from −1 to 1. Odd cells
/// are negated: with a sign in each point's factor, that puts frequency zero in the grid's middle.
struct Taps {
  static constexpr int most_terms = 18;

  int width = 0, terms = 0;
  /// Highest power first. Cells past `width` have zeros.
  std::array<std::array<double, widest>, most_terms> coefficients{};

  [[nodiscard]] DIATILE_HOST_DEVICE double at(int cell, double offset) const {
    double value = coefficients[0][cell];
    for (int term = 1; term < terms; ++term) value = value * offset + coefficients[term][cell];
    return value;
  }
};

/// Calls `body.operator()<Width>()` with the least multiple of four that holds the window.
template <class Body>
void with_width(const Taps& taps, Body&& body) {
  if (taps.width <= 4) return body.template operator()<4>();
  if (taps.width <= 8) return body.template operator()<8>();
  if (taps.width <= 12) return body.template operator()<12>();
  body.template operator()<16>();
}

/// A window's Fourier transform.
struct Spectrum {
  double beta = 0, pi_width = 0;
  double peak = 0;  ///< I₀(β) / width.

  /// For a frequency in turns a cell.
  [[nodiscard]] DIATILE_HOST_DEVICE double inverse(double frequency) const {
    const double angle = pi_width * frequency;
    const double square = (beta - angle) * (beta + angle);
    // Only cells that no point reaches are so far out.
    const double root = std::sqrt(square < 1 ? 1 : square);
    const double decay = std::exp(-root);
    return 2 * peak * root * decay / (1 - decay * decay);
  }
};

/// Its figures are for one axis, at the worst place and frequency.
struct Window {
  double oversampling = 0;  ///< It serves frequencies up to 1 / (2·oversampling).
  int width = 0;
  Spectrum spectrum;
  double error = 0;
  /// How much dividing by the spectrum enlarges errors in the cells: if they agree, and if not.
  double gain = 0, noise_gain = 0;

  [[nodiscard]] const Taps& taps() const;
};

inline constexpr std::array oversamplings{1.25, 1.5, 2.0, 3.0};

/// The narrowest with at most that error, or null. `oversampling` indexes `oversamplings`.
const Window* find_window(int oversampling, double error);

}  // namespace diatile::detail::fourier
