#include "oracle.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace diatile::test::oracle {
namespace {

constexpr double half_turn = std::numbers::pi;
constexpr double radian = 180 / half_turn;

double pair_power(const std::vector<Vector3>& positions, const Weights& weights,
                  const std::function<double(double)>& kernel) {
  double power = 0;
  for (std::size_t m = 0; m < positions.size(); ++m) {
    for (std::size_t n = 0; n <= m; ++n) {
      const Vector3& a = positions[m];
      const Vector3& b = positions[n];
      power += (m == n ? 1 : 2) * (weights[m] * std::conj(weights[n])).real() *
               kernel(2 * half_turn * std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]));
    }
  }
  return power;
}

Top by_compass(const Power& power, Top top, double most_theta_deg, double step) {
  while (step > 1e-7) {
    const Top start = top;
    for (int k = 0; k < 9; ++k) {
      const int down = k / 3 - 1;
      const double theta =
          std::clamp(start.theta_deg + down * step, -most_theta_deg, most_theta_deg);
      const double phi =
          start.phi_deg + (k % 3 - 1) * step / std::max(0.01, std::fabs(std::sin(theta / radian)));
      const double value = power(theta, phi);
      if (value > top.power * (1 + 1e-12)) top = {theta, phi, value};
    }
    if (top.power == start.power) step /= 2;
  }
  return top;
}

}  // namespace

Vector3 toward(double theta_deg, double phi_deg) {
  const double sine = std::sin(theta_deg / radian);
  return {sine * std::cos(phi_deg / radian), sine * std::sin(phi_deg / radian),
          std::cos(theta_deg / radian)};
}

Weights steering(const std::vector<Vector3>& positions, double theta_deg, double phi_deg) {
  Weights weights;
  for (const Vector3& r : positions) {
    weights.push_back(std::conj(array_factor({r}, {1}, toward(theta_deg, phi_deg))));
  }
  return weights;
}

Complex array_factor(const std::vector<Vector3>& positions, const Weights& weights,
                     const Vector3& s) {
  Complex sum = 0;
  for (std::size_t m = 0; m < positions.size(); ++m) {
    const Vector3& r = positions[m];
    sum += weights[m] * std::polar(1.0, 2 * half_turn * (r[0] * s[0] + r[1] * s[1] + r[2] * s[2]));
  }
  return sum;
}

double isotropic_power(const std::vector<Vector3>& positions, const Weights& weights) {
  return pair_power(positions, weights, [](double a) { return a == 0 ? 1 : std::sin(a) / a; });
}

double cosine_power(const std::vector<Vector3>& positions, const Weights& weights, double q) {
  const double order = q + 0.5;
  return pair_power(positions, weights, [&](double a) {
    const double shape =
        a == 0 ? 1 : std::tgamma(order + 1) * std::pow(2 / a, order) * std::cyl_bessel_j(order, a);
    return shape / (2 * (2 * q + 1));
  });
}

double mean_power(const Power& power, int steps) {
  double sum = 0;
  const double step = 180.0 / steps;
  for (int i = 0; i < steps; ++i) {
    const double theta = (i + 0.5) * step;
    for (int j = 0; j < 2 * steps; ++j)
      sum += power(theta, (j + 0.5) * step) * std::sin(theta / radian);
  }
  return sum * half_turn / (4.0 * steps * steps);
}

std::vector<Top> tops(const Power& power, double most_theta_deg, double step_deg) {
  const int rows = static_cast<int>(std::ceil(most_theta_deg / step_deg)) + 1;
  const int columns = static_cast<int>(std::ceil(360 / step_deg));
  std::vector<Top> scan;
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) {
      const double theta = most_theta_deg * i / (rows - 1);
      scan.push_back({theta, 360.0 * j / columns, power(theta, 360.0 * j / columns)});
    }
  }
  std::vector<Top> found;
  for (int n = 0; n < rows * columns; ++n) {
    bool is_highest = scan[n].power > 0;
    for (int k = 0; k < 9; ++k) {
      const int i = std::clamp(n / columns + k / 3 - 1, 0, rows - 1);
      const int j = (n + columns + k % 3 - 1) % columns;
      is_highest = is_highest && scan[i * columns + j].power <= scan[n].power;
    }
    if (!is_highest) continue;
    const Top top = by_compass(power, scan[n], most_theta_deg, step_deg / 2);
    const Vector3 a = toward(top.theta_deg, top.phi_deg);
    const auto is_same = [&](const Top& other) {
      const Vector3 b = toward(other.theta_deg, other.phi_deg);
      return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) < step_deg / radian;
    };
    if (std::ranges::none_of(found, is_same)) found.push_back(top);
  }
  std::ranges::sort(found, std::greater(), &Top::power);
  return found;
}

std::vector<Vector3> scattered(int count, const Vector3& sides, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Vector3> positions(count);
  for (Vector3& r : positions) {
    for (int k = 0; k < 3; ++k) r[k] = sides[k] * (static_cast<double>(random()) * 0x1p-32 - 0.5);
  }
  return positions;
}

}  // namespace diatile::test::oracle
