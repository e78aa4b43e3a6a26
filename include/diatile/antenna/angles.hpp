// The one convention: θ is from +z, φ is from +x toward +y, and angles are in degrees.
#pragma once

#include <array>

namespace diatile::antenna {

using Vector3 = std::array<double, 3>;

struct Angles {
  double theta_deg = 0;
  double phi_deg = 0;

  friend bool operator==(const Angles&, const Angles&) = default;
};

/// (sin θ·cos φ, sin θ·sin φ, cos θ), exact at multiples of 90°. θ may be negative.
Vector3 direction_of(const Angles& angles);

/// θ from 0 to 180°, and φ from 0 to below 360°. φ is 0 at the poles.
Angles angles_of(const Vector3& direction);

}  // namespace diatile::antenna
