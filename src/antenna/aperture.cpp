#include "antenna/aperture.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

namespace diatile::detail::antenna {
namespace {

using Triad = std::array<Vector3, 3>;

// The eigenvectors of the positions' scatter, by Jacobi's rotations.
Triad principal_axes(std::span<const Vector3> positions) {
  Vector3 mean{};
  for (const Vector3& r : positions) mean = mean + (r - positions[0]);
  mean = positions[0] + 1 / static_cast<double>(positions.size()) * mean;
  Triad scatter{};
  for (const Vector3& r : positions) {
    const Vector3 d = r - mean;
    for (int k = 0; k < 3; ++k) scatter[k] = scatter[k] + d[k] * d;
  }
  const auto form = [&](const Vector3& a, const Vector3& b) {
    return dot(a, {dot(scatter[0], b), dot(scatter[1], b), dot(scatter[2], b)});
  };
  Triad axes{along_x, along_y, along_z};
  for (int turn = 0; turn < 24; ++turn) {
    Vector3& a = axes[turn % 3];
    Vector3& b = axes[(turn + 1) % 3];
    if (form(a, b) == 0) continue;
    const double angle = std::atan(2 * form(a, b) / (form(a, a) - form(b, b))) / 2;
    const Vector3 old = a;
    a = turned(old, b, angle);
    b = turned(b, old, -angle);
  }
  return axes;
}

Aperture box_along(const Triad& axes, std::span<const Vector3> positions) {
  std::array<std::pair<double, Vector3>, 3> sides;
  Aperture box{.centre = positions[0]};
  for (int k = 0; k < 3; ++k) {
    double low = 0;
    double high = 0;
    for (const Vector3& r : positions) {
      const double along = dot(r - positions[0], axes[k]);
      low = std::min(low, along);
      high = std::max(high, along);
    }
    sides[k] = {high - low, axes[k]};
    box.centre = box.centre + (low + high) / 2 * axes[k];
  }
  std::ranges::sort(sides, std::greater());
  for (int k = 0; k < 3; ++k) std::tie(box.widths[k], box.axes[k]) = sides[k];
  return box;
}

double bulk(const Aperture& box) {
  constexpr double least = Aperture::thin;
  return (box.widths[0] + least) * (box.widths[1] + least) * (box.widths[2] + least);
}

}  // namespace

int Aperture::dims() const {
  const double rounding = 8 * std::numeric_limits<double>::epsilon() * widths[0];
  return widths[2] > rounding ? 3 : widths[1] > rounding ? 2 : 1;
}

std::vector<double> Aperture::coordinates(std::span<const Vector3> vectors) const {
  const int count = dims();
  std::vector<double> rows;
  rows.reserve(vectors.size() * count);
  for (const Vector3& vector : vectors) {
    for (int k = 0; k < count; ++k) rows.push_back(dot(vector, axes[k]));
  }
  return rows;
}

double Aperture::width(const Vector3& way) const {
  double of_box = 0;
  for (int k = 0; k < 3; ++k) of_box += widths[k] * std::fabs(dot(way, axes[k]));
  return std::min(of_box, diameter * length(way));
}

double Aperture::girth(const Vector3& axis) const {
  double least = diameter;
  for (int k = 0; k < 3; ++k) {
    least = std::min(least, girths[k] + widths[k] * length(cross(axis, axes[k])));
  }
  return least;
}

Aperture aperture_of(std::span<const Vector3> positions) {
  // A square has no principal axes, so the layout's own are kept unless others are clearly better.
  Aperture box = box_along({along_x, along_y, along_z}, positions);
  const Aperture principal = box_along(principal_axes(positions), positions);
  if (bulk(principal) < 0.8 * bulk(box)) box = principal;

  for (const Vector3& r : positions) {
    const Vector3 offset = r - box.centre;
    box.diameter = std::max(box.diameter, dot(offset, offset));
    for (int k = 0; k < 3; ++k) {
      const Vector3 radial = across(offset, box.axes[k]);
      box.girths[k] = std::max(box.girths[k], dot(radial, radial));
    }
  }
  box.diameter = 2 * std::sqrt(box.diameter);
  for (double& girth : box.girths) girth = 2 * std::sqrt(girth);
  return box;
}

}  // namespace diatile::detail::antenna
