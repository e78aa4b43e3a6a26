#include "antenna/vectors.hpp"

namespace diatile::antenna {
namespace {

using detail::antenna::degree;

std::complex<double> cosine_and_sine(double degrees) {
  int quarters = 0;
  const double rest = std::remquo(degrees, 90, &quarters) * degree;
  const double c = std::cos(rest);
  const double s = std::sin(rest);
  const std::array<std::complex<double>, 4> turns{{{c, s}, {-s, c}, {-c, -s}, {s, -c}}};
  return turns[static_cast<unsigned>(quarters) % 4];
}

}  // namespace

Vector3 direction_of(const Angles& angles) {
  const std::complex<double> theta = cosine_and_sine(angles.theta_deg);
  const std::complex<double> phi = cosine_and_sine(angles.phi_deg);
  // Adding 0 turns −0 into 0.
  return {theta.imag() * phi.real() + 0, theta.imag() * phi.imag() + 0, theta.real() + 0};
}

Angles angles_of(const Vector3& direction) {
  const double sine = std::hypot(direction[0], direction[1]);
  const double theta = std::atan2(sine, direction[2]) / degree;
  if (sine == 0) return {theta, 0};
  const double phi = std::atan2(direction[1], direction[0]) / degree;
  return {theta, phi >= 0 ? phi + 0 : phi + 360 < 360 ? phi + 360 : 0};
}

}  // namespace diatile::antenna
