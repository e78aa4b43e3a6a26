#include "antenna/squint.hpp"

#include <algorithm>

namespace diatile::detail::antenna {
namespace {

// The unit s with the least Σ (width·(s − target))² along the aperture's axes. Lagrange's
// multiplier is found by bisection, as its excess over the least that it can be.
Vector3 nearest_in_phase(const Aperture& aperture, const Vector3& target) {
  const auto stiffness = [&](int k) {
    return std::pow(std::max(aperture.widths[k], Aperture::thin), 2);
  };
  const auto direction = [&](double excess) {
    Vector3 s{};
    for (int k = 0; k < 3; ++k) {
      const double share = stiffness(k) / (stiffness(k) - stiffness(2) + excess);
      s = s + share * dot(target, aperture.axes[k]) * aperture.axes[k];
    }
    return s;
  };
  double low = 1e-40;
  double high = 1e40;
  for (int step = 0; step < 64; ++step) {
    const double middle = std::sqrt(low * high);
    (length(direction(middle)) > 1 ? low : high) = middle;
  }
  return unit(direction(high));
}

// A volume has no horizon, and a side that is both short and slender sets no direction.
bool passes_horizon(const Aperture& aperture, const Vector3& target) {
  const auto [longest, middle, shortest] = aperture.widths;
  if (shortest > 0.1 * longest) return false;
  const double sideways = middle > std::min(0.4, 0.1 * longest) ? dot(target, aperture.axes[1]) : 0;
  return std::hypot(dot(target, aperture.axes[0]), sideways) > 1 + 1e-9;
}

}  // namespace

Squint squint_of(const Model& model) {
  const Aperture& aperture = model.aperture;
  const Vector3 steer = direction_of(model.steer.value_or(Angles{}));
  if (!model.steer || model.design == model.wavelength || aperture.is_point()) return {steer};
  const Vector3 target = model.wavelength / model.design * steer;
  // A beam that leaves the array's plane or axis could go either way, and goes to the front.
  const Vector3& front = model.groups[0].axes.z;
  const Vector3 nudge = aperture.is_line()
                            ? perpendicular(aperture.axes[0], front)
                            : std::copysign(1.0, dot(front, aperture.axes[2])) * aperture.axes[2];
  return {nearest_in_phase(aperture, target + 1e-12 * nudge), passes_horizon(aperture, target)};
}

}  // namespace diatile::detail::antenna
