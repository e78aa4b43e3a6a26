#include "ops/fourier/nufft/window.hpp"

#include <algorithm>
#include <memory>
#include <mutex>

#include "ops/fourier/polynomial.hpp"

namespace diatile::detail::fourier {
namespace {

constexpr int narrowest = 2;
constexpr int widths = widest - narrowest + 1;
constexpr int window_count = widths * oversamplings.size();

// I₀(2√x).
long double bessel_series(long double x) {
  long double sum = 1;
  long double term = 1;
  for (int k = 1; term > 1e-21L * sum; ++k) {
    term *= x / (k * k);
    sum += term;
  }
  return sum;
}

Window make_window(double oversampling, int width) {
  constexpr double pi = std::numbers::pi;
  // From Beatty, Nishimura and Pauly (2005).
  const double band = width * (1 - 0.5 / oversampling);
  const double beta = pi * std::sqrt(band * band - 0.8);
  const auto peak = static_cast<double>(bessel_series(0.25L * beta * beta) / width);
  const Spectrum spectrum{beta, pi * width, peak};
  const double at_edge = spectrum.inverse(0.5 / oversampling);
  // The exponent is known; the factor is fitted, and a test holds every window to it.
  const double error = (6.5 + 0.7 * width) * std::sqrt(oversampling) *
                       std::exp(-pi * width * std::sqrt(1 - 1 / oversampling));
  // The window is close to a Gaussian, whose squares have this sum.
  const double norm = std::sqrt(width * std::sqrt(pi / (4 * beta)));
  return {oversampling, width, spectrum, error, at_edge / spectrum.inverse(0), norm * at_edge};
}

const std::array<Window, window_count>& all_windows() {
  static const auto windows = [] {
    std::array<Window, window_count> all;
    for (int i = 0; i < window_count; ++i) {
      all[i] = make_window(oversamplings[i / widths], narrowest + i % widths);
    }
    return all;
  }();
  return windows;
}

// Gives the largest error.
double fit_taps(const Window& window, Taps& taps) {
  const long double square = 0.25L * window.spectrum.beta * window.spectrum.beta;
  const long double top = bessel_series(square);
  double worst = 0;
  for (int cell = 0; cell < window.width; ++cell) {
    const auto value = [&](long double offset) {
      const long double x = (2 * cell - (window.width - 1) - offset) / window.width;
      return (cell % 2 == 0 ? 1 : -1) * bessel_series(square * (1 - x * x)) / top;
    };
    const std::vector<double> fitted = fit_polynomial(value, -1, 1, taps.terms);
    for (int k = 0; k < taps.terms; ++k) taps.coefficients[taps.terms - 1 - k][cell] = fitted[k];
    for (const double end : {-1, 1}) {
      worst = std::max(worst, static_cast<double>(std::abs(taps.at(cell, end) - value(end))));
    }
  }
  return worst;
}

std::unique_ptr<Taps> make_taps(const Window& window) {
  auto taps = std::make_unique<Taps>();
  taps->width = window.width;
  const double allowed = std::max(0.05 * window.error / window.gain, 4 * roundoff_f64);
  taps->terms = std::max(window.width / 2, 3);
  while (fit_taps(window, *taps) > allowed && taps->terms < Taps::most_terms) ++taps->terms;
  return taps;
}

}  // namespace

const Taps& Window::taps() const {
  static std::array<std::once_flag, window_count> made;
  static std::array<std::unique_ptr<Taps>, window_count> fitted;
  const auto index = this - all_windows().data();
  std::call_once(made[index], [&] { fitted[index] = make_taps(*this); });
  return *fitted[index];
}

const Window* find_window(int oversampling, double error) {
  const Window* const first = all_windows().data() + std::ptrdiff_t{oversampling} * widths;
  const Window* const found =
      std::find_if(first, first + widths, [&](const Window& w) { return w.error <= error; });
  return found == first + widths ? nullptr : found;
}

}  // namespace diatile::detail::fourier
