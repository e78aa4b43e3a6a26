// Two ways to the mean of the squared level over the sphere, to about one part in 10⁴.
#pragma once

#include <memory>
#include <string_view>

#include "antenna/field.hpp"

namespace diatile::detail::antenna {

/// A method refines its value in passes, each dearer than the last.
class PowerMethod {
 public:
  virtual ~PowerMethod() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  /// An estimate of the next pass. It is infinite if there is none.
  [[nodiscard]] virtual double pass_seconds() const = 0;
  /// The same for all the passes that it is likely to need.
  [[nodiscard]] virtual double likely_seconds() const = 0;
  /// Gives the power once that is accurate.
  virtual std::optional<double> pass(Field& field) = 0;
};

/// Over rings of directions, as close as the aperture needs.
std::unique_ptr<PowerMethod> make_quadrature(Context& context, const Model& model);
/// Over pairs of elements, so its cost does not depend on the aperture.
std::unique_ptr<PowerMethod> make_pair_sum(Context& context, const Model& model);

struct GaussNode {
  double at, weight;
};

/// The most radians by which a phase may change over one panel, for an error near 1e-11.
inline constexpr double panel_phase = 176;

/// Gauss and Legendre's 64 nodes between two polar angles. The weights give a mean over the sphere.
std::array<GaussNode, 64> polar_panel(double from, double to);

}  // namespace diatile::detail::antenna
