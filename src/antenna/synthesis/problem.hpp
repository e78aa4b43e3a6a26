// A synthesis as the solver sees it. Weights are in the model's order, and levels are those of
// Field: over the element's scale, with the aperture's centre as the origin of phase.
#pragma once

#include "antenna/synthesis/weights.hpp"
#include "antenna/synthesis/zone.hpp"

namespace diatile::detail::antenna {

/// Limits move together by one factor for each of these.
enum Scale : std::uint8_t { of_sidelobes, of_fixed_limits, of_amplitudes };

/// One side of a region.
struct Limit {
  Zone zone;
  double level;  ///< Times the zone's shape; and for sidelobes, times their level.
  Scale scale;
  bool is_lower;
  /// Half of the room between the region's two limits, as a share of their level; at most 1.
  double room;

  [[nodiscard]] double level_at(const Vector3& direction) const {
    return level * zone.shape(direction);
  }
};

/// How a pattern stands to the limits: the worst ratio on each scale, where 1 just meets a fixed
/// limit.
struct Standing {
  double sidelobes = 0, upper = 0, lower = 0;

  [[nodiscard]] double fixed() const { return std::max(upper, lower); }
  [[nodiscard]] Standing amplified(double factor) const {
    return {sidelobes * factor, upper * factor, lower / factor};
  }
  double& of(const Limit& limit) {
    return limit.scale == of_sidelobes ? sidelobes : limit.is_lower ? lower : upper;
  }
};

/// The sums of the multipliers' magnitudes, for each kind of limit.
using Forces = Standing;

/// What the hardware can set. Only `most_length` is convex.
struct Hardware {
  double most_length = 1;  ///< Of the vector of weights.
  /// Penalties keep it under this too, though weights past it are not held to be at fault.
  double aim_length = std::numeric_limits<double>::infinity();
  double least_taper_efficiency = 0;
  /// Each amplitude lies between its `profile` and `least_share` of that, times a common scale.
  double least_share = 0;
  std::vector<double> profile{};  ///< Empty if amplitudes and phases are all free.
  Weights phases{};               ///< With a profile: each weight's own, or 0 while it is free.

  [[nodiscard]] bool is_convex() const { return profile.empty() && least_taper_efficiency == 0; }
};

struct Problem {
  /// In nepers. Weights that keep their limits come before others whose sidelobes are not far
  /// lower.
  static constexpr double any_breach = 1;

  const Model& model;
  Outlook outlook;
  std::vector<Limit> limits{};
  std::vector<Vector3> nulls{};
  bool has_sidelobes = false, has_fixed_limits = false;
  bool is_shaped = false;  ///< Lower limits set its gain. Otherwise that is 1 toward the beam.
  /// Beside sidelobes, how many decibels of them a decibel of a broken limit is worth.
  double breach_cost = 1;

  /// The least change of level that matters, when the pattern stands so.
  [[nodiscard]] double finest_level(const Standing& standing) const;
  /// Of the beam.
  [[nodiscard]] double highest_level() const;
  /// The factor on a shaped beam with which it best meets its limits.
  [[nodiscard]] double best_gain(const Standing& standing) const;
  /// What is added to the merit of weights that are `loss` times too long for their gain.
  [[nodiscard]] double cost_of_loss(double loss) const;
  /// What is minimised, in nepers.
  [[nodiscard]] double merit(const Standing& standing) const;
};

/// Throws ValueError if the mask does not suit the array, or asks for nothing that has an optimum.
Problem pose_problem(const Model& model, const Vector3& beam, const Mask& mask);

inline double decibels(double field) { return 20 * std::log10(field); }
inline double from_decibels(double level) { return std::pow(10, level / 20); }
inline constexpr double nepers_in_a_decibel = std::numbers::ln10 / 20;

}  // namespace diatile::detail::antenna
