// The size and shape of an array, which set how fine its pattern is.
#pragma once

#include <span>
#include <vector>

#include "antenna/vectors.hpp"

namespace diatile::detail::antenna {

/// A box round the positions, in their unit.
struct Aperture {
  /// In wavelengths. An array that is no thicker is a plane, a line or a point, as rounded in
  /// files.
  static constexpr double thin = 2e-3;

  Vector3 centre{};
  std::array<Vector3, 3> axes{};  ///< The longest first.
  Vector3 widths{};
  Vector3 girths{};     ///< The diameter of a cylinder round each axis.
  double diameter = 0;  ///< Of a ball.

  [[nodiscard]] bool is_point() const { return widths[0] < thin; }
  [[nodiscard]] bool is_line() const { return !is_point() && widths[1] < thin; }

  /// The axes along which it has more extent than rounding explains. At least 1.
  [[nodiscard]] int dims() const;
  /// A row for each vector, along those axes.
  [[nodiscard]] std::vector<double> coordinates(std::span<const Vector3> vectors) const;
  /// No two positions differ by more in their product with `way`.
  [[nodiscard]] double width(const Vector3& way) const;
  /// The same for any unit vector across a unit `axis`.
  [[nodiscard]] double girth(const Vector3& axis) const;
};

Aperture aperture_of(std::span<const Vector3> positions);

}  // namespace diatile::detail::antenna
