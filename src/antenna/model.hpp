// What an Antenna is inside.
#pragma once

#include <vector>

#include "antenna/aperture.hpp"
#include "antenna/element_data.hpp"
#include "diatile/antenna/antenna.hpp"

namespace diatile::detail::antenna {

/// Elements first to end − 1 look the same way.
struct Group {
  Axes axes;
  Index first, end;
};

struct Model {
  Layout layout;
  AntennaOptions options;
  double wavelength = 1;
  double design = 1;  ///< The wavelength that the steering phases are for.
  std::optional<Angles> steer;
  std::vector<std::complex<double>> weights;
  std::vector<std::string> remarks;

  const Radiator* radiator = nullptr;  ///< `options` owns it.
  /// The rest is of the elements whose weight is not zero, by groups, and in wavelengths.
  Aperture aperture;
  std::vector<Vector3> offsets;              ///< From the aperture's centre.
  std::vector<std::complex<double>> shares;  ///< Weights whose magnitudes add up to 1.
  std::vector<Group> groups;
  /// A level is a field over this, so that none is much above 1.
  double scale = 1;
  std::vector<std::size_t> members;  ///< Where each offset is in the layout.

  [[nodiscard]] const ElementShape& shape() const { return radiator->shape; }
  [[nodiscard]] bool is_isotropic() const { return shape().kind == ElementShape::Kind::isotropic; }
  [[nodiscard]] bool is_conformal() const { return groups.size() > 1; }
  /// Σ|c|², of the shares.
  [[nodiscard]] double fed_power() const {
    double sum = 0;
    for (const std::complex<double> share : shares) sum += std::norm(share);
    return sum;
  }
  /// The field of one element of a group, in the layout's axes.
  [[nodiscard]] Radiation element(const Group& group, const Vector3& direction) const {
    const Radiation own = shape()(group.axes.to_own(direction));
    return shape().is_polarised ? group.axes.from_own(own) : own;
  }
  /// Whether the pattern is the same on both sides of the plane across a unit `normal`.
  [[nodiscard]] bool mirrors_along(const Vector3& normal) const {
    return is_isotropic() && aperture.width(normal) < 1e-7;
  }
  /// Whether nothing radiates behind that plane.
  [[nodiscard]] bool faces(const Vector3& normal) const {
    return shape().is_front_only && !is_conformal() && length(groups[0].axes.z - normal) < 1e-14;
  }
};

}  // namespace diatile::detail::antenna
