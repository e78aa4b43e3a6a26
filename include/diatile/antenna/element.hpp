// What one element radiates, in its own axes; see docs/elements.md.
#pragma once

#include <complex>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "diatile/antenna/angles.hpp"

namespace diatile::detail::antenna {
struct ElementData;
}

namespace diatile::antenna {

/// The field in one direction. θ may be from −180° to 180°, and φ any angle. At negative θ, both
/// components are minus those at (−θ, φ + 180°); a field with no polarisation keeps its sign.
struct ElementSample {
  Angles at;
  std::complex<double> e_theta;  ///< Or the field itself, if it has no polarisation.
  std::complex<double> e_phi{};
};

/// Samples on a grid of θ and φ, in any order. The grid may be uneven, and may cover only part of
/// the sphere, down to one cut.
struct ElementTable {
  std::vector<ElementSample> samples;
  bool is_polarised = true;
  bool is_over_ground = false;  ///< Nothing radiates past θ = 90°.
  std::optional<double> frequency_hz{};
};

/// Cheap to copy.
class Element {
 public:
  /// Isotropic.
  Element();
  /// The field cos^exponent θ, with no back radiation.
  static Element cosine(double exponent);
  /// A half-wave dipole.
  static Element dipole(const Vector3& axis = {1, 0, 0});
  /// One table, or one for each of several frequencies. `name` is for messages.
  static Element tabulated(const std::vector<ElementTable>& tables, std::string name,
                           std::vector<std::string> warnings = {});
  /// "isotropic", "cos:Q", "dipole", "dipole:x", "dipole:y", "dipole:z", or else the path of a θ-φ
  /// table, an HFSS .ffd, NEC-2 output or a GRASP .cut.
  static Element named(const std::string& name);

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] bool is_polarised() const;
  /// What may have been misread in a file.
  [[nodiscard]] const std::vector<std::string>& warnings() const;

  /// For the library's own use.
  [[nodiscard]] const detail::antenna::ElementData& data() const { return *data_; }

 private:
  explicit Element(std::shared_ptr<const detail::antenna::ElementData> data);

  std::shared_ptr<const detail::antenna::ElementData> data_;
};

}  // namespace diatile::antenna
