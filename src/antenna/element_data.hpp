// What an Element is inside.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "antenna/element_shape.hpp"
#include "diatile/antenna/element.hpp"

namespace diatile::detail::antenna {

/// The directions at the angle `polar` from `axis`.
struct Circle {
  Vector3 axis;
  double polar;
};

/// An element at one frequency. A copy's mesh would point at the original's arrays.
struct Radiator {
  Radiator() = default;
  Radiator(Radiator&&) = default;
  Radiator& operator=(Radiator&&) = default;

  ElementShape shape;
  double scale = 1;  ///< The field is this times the shape's.
  /// The width in wavelengths of an aperture whose pattern has as fine a detail.
  double detail = 1;
  std::optional<double> frequency_hz;
  std::string gap;           ///< What a table covers, in words, if that is not the whole sphere.
  bool has_area = true;      ///< Or else it has only cuts.
  std::vector<Circle> cuts;  ///< Those with nothing known on either side.

  std::vector<double> thetas, phis, phi_steps;
  std::vector<Node> nodes;
};

struct ElementData {
  std::string name;
  std::vector<std::string> warnings;
  std::vector<Radiator> radiators;
};

/// Lays the samples on a grid, and finds its slopes and what it covers.
Radiator radiator_of(const ElementTable& table, const std::string& name,
                     std::vector<std::string>& warnings);

/// Sets the slopes of a table whose values are in place.
void find_slopes(Radiator& table);

/// Fills the gaps of up to 30° between known values along θ, and counts them.
Index fill_gaps(Radiator& table);

}  // namespace diatile::detail::antenna
