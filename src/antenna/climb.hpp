// From a direction on a lobe to its top, for many lobes in each sum.
#pragma once

#include <optional>
#include <vector>

#include "antenna/field.hpp"

namespace diatile::detail::antenna {

/// The directions that are in every cap.
using Region = std::vector<Cap>;

bool contains(const Region& region, const Vector3& direction);

/// The samples that a search takes for each turn by which two elements' phases part. The top of a
/// lobe is then at most about 4 dB above its nearest sample.
inline constexpr double least_density = 2.5;

/// Two coordinates round a direction, in which lobes are about round and a unit is one step of a
/// search. They follow the circles round an axis, as a long array's narrow ridges do.
class Chart {
 public:
  Chart(const Model& model, const Vector3& centre, const Vector3& axis, bool must_circle);

  [[nodiscard]] Vector3 at(double down, double round) const;
  /// Near the axis the coordinates are those of a tangent plane instead.
  [[nodiscard]] bool circles() const { return circles_; }
  /// In radians of polar angle and of azimuth.
  [[nodiscard]] std::array<double, 2> steps() const { return steps_; }

 private:
  Vector3 centre_, axis_, outward_, side_, down_;
  double sine_, cosine_;
  std::array<double, 2> steps_{};
  bool circles_;
};

struct Spot {
  Vector3 at{};
  double level = 0;
  double density = least_density;  ///< Of the samples that it was the highest of.
  std::optional<Vector3> track{};  ///< It moves only round this axis.
  bool is_top = false;

  /// No higher than this is the top of a lobe whose best sample this is.
  [[nodiscard]] double most() const { return level * (1 + 2 / density); }
};

/// Moves each spot to a maximum within the region. Those that cannot pass `floor` are dropped.
std::vector<Spot> climb(Field& field, std::span<const Spot> starts, const Region& region,
                        double floor = 0);

}  // namespace diatile::detail::antenna
