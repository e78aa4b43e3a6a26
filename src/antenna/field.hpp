// An antenna's field in any directions. Sums run on the context's device, and the rest on the host.
// Values are over Model::scale, with the aperture's centre as the origin of phase.
#pragma once

#include <functional>

#include "antenna/generated.hpp"
#include "antenna/model.hpp"
#include "antenna/staging.hpp"

namespace diatile::detail::antenna {

/// Long lists of directions are taken in blocks of about this many, which bounds the memory.
inline constexpr Index block_directions = Index{1} << 22;

/// Shares a loop over cheap items among the context's threads, if it is long.
void for_each_range(const Context& context, Index count,
                    const std::function<void(Index first, Index end)>& body);

/// The directions within `radius` radians of `axis`.
struct Cap {
  Vector3 axis = along_z;
  double radius = pi;
};

/// What Field::levels is estimated to take for `count` directions that are spread over a cap.
double level_seconds(Context& context, const Model& model, double count, const Cap& over,
                     double tolerance);

class Field {
 public:
  Field(Context& context, const Model& model);

  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] const Model& model() const { return model_; }

  /// Directions have unit length. A result is NaN where the element is not known.
  void values(std::span<const Vector3> directions, double tolerance, std::span<Radiation> out);
  void levels(std::span<const Vector3> directions, double tolerance, std::span<double> out);

  /// For figures. It is accurate to precise_tolerance.
  std::vector<double> precise_levels(std::span<const Vector3> directions);
  static constexpr double precise_tolerance = 1e-11;

  /// The level that the elements would reach there if they all were in phase.
  [[nodiscard]] double ceiling(const Vector3& direction) const;

 private:
  using Sums = std::span<const std::complex<double>>;

  ConstView stage(std::span<const Vector3> directions);
  Sums array_factor(const Group& group, const ConstView& directions, double tolerance);
  void sum_by_groups(std::span<const Vector3> directions, double tolerance,
                     std::span<Radiation> out);
  void sum_by_elements(std::span<const Vector3> directions, std::span<Radiation> out);

  Context& context_;
  const Model& model_;
  int dims_;
  bool is_by_elements_;
  std::vector<double> group_shares_;

  std::vector<double> host_positions_;  // Along the aperture's axes.
  std::vector<TurnedElement> host_elements_;
  Staged<double> staged_positions_, staged_thetas_, staged_phis_, staged_steps_, staged_directions_;
  Staged<std::complex<double>> staged_shares_, staged_sums_;
  Staged<TurnedElement> staged_elements_;
  Staged<Node> staged_nodes_;
  Staged<Probe> staged_probes_;
  std::span<const double> positions_;
  Sums shares_;
  std::span<const TurnedElement> elements_;
  ElementShape shape_;

  Scratch<double> directions_;
  Scratch<Probe> probes_;
  Scratch<std::complex<double>> sums_;
  Scratch<Radiation> values_;
};

}  // namespace diatile::detail::antenna
