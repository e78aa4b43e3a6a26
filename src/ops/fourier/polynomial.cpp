#include "ops/fourier/polynomial.hpp"

#include <cmath>
#include <numbers>

namespace diatile::detail::fourier {
namespace {
constexpr long double long_pi = std::numbers::pi_v<long double>;
}

std::vector<double> fit_polynomial(const std::function<long double(long double)>& function,
                                   long double low, long double high, int terms) {
  std::vector<long double> nodes(terms);
  std::vector<long double> values(terms);
  for (int k = 0; k < terms; ++k) {
    nodes[k] = (low + high) / 2 + (high - low) / 2 * std::cos(long_pi * (k + 0.5L) / terms);
    values[k] = function(nodes[k]);
  }
  // Newton's divided differences, and then his form multiplied out (Björck and Pereyra, 1970).
  for (int order = 1; order < terms; ++order) {
    for (int k = terms - 1; k >= order; --k) {
      values[k] = (values[k] - values[k - 1]) / (nodes[k] - nodes[k - order]);
    }
  }
  for (int node = terms - 2; node >= 0; --node) {
    for (int k = node; k < terms - 1; ++k) values[k] -= nodes[node] * values[k + 1];
  }
  return {values.begin(), values.end()};
}

std::vector<double> fit_cosine(int parts, int terms) {
  const auto cosine = [=](long double y) { return std::cos(2 * long_pi / parts * std::sqrt(y)); };
  return fit_polynomial(cosine, 0, 0.25L, terms);
}

std::vector<double> fit_sine(int parts, int terms) {
  const auto sine = [=](long double y) {
    return std::sin(2 * long_pi / parts * std::sqrt(y)) / std::sqrt(y);
  };
  return fit_polynomial(sine, 0, 0.25L, terms);
}

}  // namespace diatile::detail::fourier
