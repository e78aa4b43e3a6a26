#include "antenna/windows.hpp"

#include <algorithm>
#include <array>

#include "antenna/vectors.hpp"
#include "diatile/fourier.hpp"

namespace diatile::detail::antenna {
namespace {

constexpr double window_square(double x) { return x * x; }

// The main lobe is cosh of this times as high as the sidelobes.
double lobe_ratio_acosh(const Window& window) {
  return std::acosh(std::pow(10, window.parameter / 20));
}

// The transform of Dolph's pattern T(β·cos ψ), for two or more points.
std::vector<double> chebyshev_window(const Window& window, Index count) {
  const auto n = static_cast<double>(count);
  // β is within 1e-11 of 1 for a million points, so only differences from 1 are formed.
  const double half_excess = window_square(std::sinh(lobe_ratio_acosh(window) / (n - 1) / 2));
  const Index half = (count + 1) / 2;
  std::vector<double> harmonics(half), terms(half), places(half);
  for (Index k = 0; k < half; ++k) {
    harmonics[k] = static_cast<double>(k);
    places[k] = (harmonics[k] - (n - 1) / 2) / n;
    const double below =
        (1 + 2 * half_excess) * window_square(std::sin(pi * harmonics[k] / n / 2)) - half_excess;
    const double value = below < 0 ? std::cosh(2 * (n - 1) * std::asinh(std::sqrt(-below)))
                                   : std::cos(2 * (n - 1) * std::asin(std::sqrt(below)));
    terms[k] = k == 0 ? value : 2 * value;
  }

  std::vector<std::complex<double>> sums(half);
  const Device host = Device::cpu();
  Context context{host, {.threads = 1}};  // The same bits whatever the thread count.
  fourier_sum(context, vector_view(host, harmonics.data(), half),
              vector_view(host, terms.data(), half), vector_view(host, places.data(), half),
              vector_view(host, sums.data(), half), {.tolerance = least_fourier_tolerance_c128});
  std::vector<double> values(count);
  for (Index k = 0; k < half; ++k) values[k] = values[count - 1 - k] = sums[k].real();
  return values;
}

// Taylor moves the first n̄ − 1 of a uniform aperture's `nulls`, of which n̄ are given. This is the
// factor by which that changes the pattern at null m, less the pole there.
double moved_nulls_factor(const Window& window, const std::vector<double>& nulls, int m) {
  const auto ideal_squared = [a = lobe_ratio_acosh(window) / pi](int null) {
    return a * a + window_square(null + 0.5);
  };
  const double stretch = window_square(nulls.back()) / ideal_squared(window.nbar - 1);
  double factor = 1;
  for (int null = 0; null < window.nbar - 1; ++null) {
    factor *= 1 - window_square(nulls[m]) / (stretch * ideal_squared(null));
    if (null != m) factor /= 1 - window_square(nulls[m] / nulls[null]);
  }
  return factor;
}

// 1 + Σ coefficient·wave(π·null·x), where the wave is cos on a line and J0 on a disc.
template <class Wave>
WindowProfile taylor_profile(const Window& window, const std::vector<double>& nulls, Wave wave) {
  std::vector<double> coefficients(window.nbar - 1);
  for (int m = 0; m < window.nbar - 1; ++m) {
    coefficients[m] = -moved_nulls_factor(window, nulls, m) / wave(pi * nulls[m]);
  }
  return [coefficients, nulls, wave](double x) {
    double sum = 1;
    for (std::size_t m = 0; m < coefficients.size(); ++m) {
      sum += coefficients[m] * wave(pi * nulls[m] * x);
    }
    return sum;
  };
}

// Where J1(π·u) is zero for the nth time past the origin, by Newton's method.
double disc_null(int n) {
  double x = (n + 0.25) * pi;
  for (int step = 0; step < 6; ++step) x -= ::j1(x) / (::j0(x) - ::j1(x) / x);
  return x / pi;
}

WindowProfile cosine_sum(const std::array<double, 4>& a) {
  return [a](double x) {
    const double c = std::cos(pi * x);
    return a[0] + a[1] * c + a[2] * (2 * c * c - 1) + a[3] * c * (4 * c * c - 3);
  };
}

// I0(√square). std::cyl_bessel_i is several times slower.
double bessel_i0_of_root(double square) {
  double sum = 1;
  double term = 1;
  for (int k = 1; term > 1e-17 * sum; ++k) {
    term *= square / (4 * k * k);
    sum += term;
  }
  return sum;
}

// C(n, k) over the middle one, which neither overflows nor needs a whole k.
WindowProfile binomial_profile(double count) {
  const auto log_factorial = [](long double k) {
    int sign = 0;
    return ::lgammal_r(k + 1, &sign);
  };
  const long double half = (count - 1) / 2;
  return [=, middle = 2 * log_factorial(half)](double x) {
    return std::exp(static_cast<double>(middle - log_factorial(half - half * x) -
                                        log_factorial(half + half * x)));
  };
}

}  // namespace

std::vector<double> sampled_window(const Window& window, Index count) {
  if (count == 1) return {1};
  if (window.kind == WindowKind::chebyshev) return chebyshev_window(window, count);
  const WindowProfile profile = line_profile(window, static_cast<double>(count));
  const auto width = static_cast<double>(ends_past_the_elements(window) ? count : count - 1);
  std::vector<double> values(count);
  for (Index k = 0; 2 * k < count; ++k) {
    values[k] = values[count - 1 - k] = profile(static_cast<double>(count - 1 - 2 * k) / width);
  }
  return values;
}

Window taylor_like(const Window& chebyshev) {
  // Taylor's least n̄ for the level, 2A² + ½.
  const double least = 2 * window_square(lobe_ratio_acosh(chebyshev) / pi) + 0.5;
  return {WindowKind::taylor, chebyshev.parameter, std::max(4, static_cast<int>(std::ceil(least)))};
}

bool ends_past_the_elements(const Window& window) {
  return window.kind == WindowKind::taylor || window.kind == WindowKind::cosine;
}

WindowProfile line_profile(const Window& window, double count_across) {
  const double a = window.parameter;
  switch (window.kind) {
    case WindowKind::taylor: {
      std::vector<double> nulls(window.nbar);
      for (int n = 0; n < window.nbar; ++n) nulls[n] = n + 1;
      return taylor_profile(window, nulls, [](double x) { return std::cos(x); });
    }
    case WindowKind::hamming:
      return cosine_sum({0.54, 0.46, 0, 0});
    case WindowKind::hann:
      return cosine_sum({0.5, 0.5, 0, 0});
    case WindowKind::blackman:  // Factored, so that its ends are exactly zero.
      return [](double x) {
        const double c = std::cos(pi * x);
        return (1 + c) * (0.34 + 0.16 * c);
      };
    case WindowKind::blackman_harris:
      return cosine_sum({0.35875, 0.48829, 0.14128, 0.01168});
    case WindowKind::bartlett:
      return [](double x) { return 1 - x; };
    case WindowKind::cosine:
      return [](double x) { return std::cos(pi * x / 2); };
    case WindowKind::kaiser:
      return [a, centre = bessel_i0_of_root(a * a)](double x) {
        return bessel_i0_of_root(a * a * (1 - x * x)) / centre;
      };
    case WindowKind::tukey:
      return [a](double x) { return 1 - x >= a ? 1 : 0.5 - 0.5 * std::cos(pi * (1 - x) / a); };
    case WindowKind::gaussian:
      return [a](double x) { return std::exp(-window_square(a * x) / 2); };
    case WindowKind::binomial:
      return binomial_profile(count_across);
    default:
      return [](double) { return 1.0; };
  }
}

WindowProfile disc_profile(const Window& window, double count_across) {
  if (window.kind != WindowKind::taylor) return line_profile(window, count_across);
  std::vector<double> nulls(window.nbar);
  for (int n = 0; n < window.nbar; ++n) nulls[n] = disc_null(n + 1);
  return taylor_profile(window, nulls, [](double x) { return ::j0(x); });
}

}  // namespace diatile::detail::antenna
