#include "antenna/synthesis/cones.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace diatile::detail::antenna {
namespace {

template <class Size>
double tail_product(const double* a, const double* b, Size size) {
  double sum = 0;
  for (Index k = 1; k < size; ++k) sum += a[k] * b[k];
  return sum;
}

template <class Size>
double determinant(const double* a, Size size) {
  return a[0] * a[0] - tail_product(a, a, size);
}

// Multiplies by W over its scale, or with a `sign` of −1 by the inverse of that.
template <class Size>
void boost(const double* w, double sign, double factor, const double* in, double* out, Size size) {
  const double along = sign * tail_product(w, in, size);
  const double share = sign * (in[0] + along / (1 + w[0]));
  out[0] = factor * (w[0] * in[0] + along);
  for (Index k = 1; k < size; ++k) out[k] = factor * (in[k] + share * w[k]);
}

}  // namespace

template <class Body>
void Cones::for_each(const Body& body) const {
  for (Index cone = 0; cone < count(); ++cone) {
    if (size(cone) == 3) {
      body(cone, first(cone), std::integral_constant<Index, 3>{});
    } else {
      body(cone, first(cone), size(cone));
    }
  }
}

void Cones::centre(Index cone, const Point& s, double product, Point& z) const {
  const Index at = first(cone);
  const double factor = product / determinant(&s[at], size(cone));
  for (Index k = 0; k < size(cone); ++k) z[at + k] = (k == 0 ? factor : -factor) * s[at + k];
}

double Cones::tail(Index cone, const Point& point) const {
  return std::sqrt(tail_product(&point[first(cone)], &point[first(cone)], size(cone)));
}

void Cones::scale_for(const Point& s, const Point& z) {
  w_.resize(s.size());
  lambda_.resize(s.size());
  scales_.resize(count());
  for_each([&](Index cone, Index at, auto size) {
    const double s_size = std::sqrt(determinant(&s[at], size));
    const double z_size = std::sqrt(determinant(&z[at], size));
    const double overlap = (s[at] * z[at] + tail_product(&s[at], &z[at], size)) / (s_size * z_size);
    const double half = 1 / std::sqrt(2 * (1 + overlap));
    const double of_s = half / s_size, of_z = half / z_size;
    for (Index k = 0; k < size; ++k) {
      w_[at + k] = of_s * s[at + k] + (k == 0 ? of_z : -of_z) * z[at + k];
    }
    scales_[cone] = std::sqrt(s_size / z_size);
    boost(&w_[at], 1, scales_[cone], &z[at], &lambda_[at], size);
  });
}

void Cones::curve(Point& point) const {
  for_each([&](Index cone, Index at, auto size) {
    const double* const w = &w_[at];
    double* const x = &point[at];
    const double twice = 2 * (w[0] * x[0] - tail_product(w, x, size));
    const double factor = 1 / (scales_[cone] * scales_[cone]);
    x[0] = factor * (twice * w[0] - x[0]);
    for (Index k = 1; k < size; ++k) x[k] = factor * (x[k] - twice * w[k]);
  });
}

Cones::Point Cones::correction(std::span<const double> targets, const Point& ds,
                               const Point& dz) const {
  Point out(ds.size()), other(ds.size());
  for_each([&](Index cone, Index at, auto size) {
    const double *const w = &w_[at], *const lambda = &lambda_[at];
    double *const a = &out[at], *const b = &other[at];
    boost(w, -1, 1, &ds[at], a, size);
    boost(w, 1, 1, &dz[at], b, size);
    const double head = targets[cone] - a[0] * b[0] - tail_product(a, b, size);
    for (Index k = 1; k < size; ++k) b[k] = -a[0] * b[k] - b[0] * a[k];
    b[0] = (lambda[0] * head - tail_product(lambda, b, size)) / determinant(lambda, size);
    for (Index k = 1; k < size; ++k) b[k] = (b[k] - b[0] * lambda[k]) / lambda[0];
    boost(w, -1, 1 / scales_[cone], b, a, size);
  });
  return out;
}

double Cones::reach(const Point& point, const Point& move) const {
  double fastest = 0;
  for_each([&](Index /*cone*/, Index at, auto size) {
    // The determinant along the line is zero where 1/distance is a root of c·x² + 2·b·x + a.
    const double a = determinant(&move[at], size), c = determinant(&point[at], size);
    const double b = point[at] * move[at] - tail_product(&point[at], &move[at], size);
    fastest = std::max(fastest, (std::sqrt(std::max(0.0, b * b - a * c)) - b) / c);
  });
  return fastest > 0 ? 1 / fastest : std::numeric_limits<double>::infinity();
}

}  // namespace diatile::detail::antenna
