// Limits on a pattern's level; see docs/masks.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "diatile/antenna/angles.hpp"

namespace diatile::antenna {

/// A direction on the beam's side of the horizon. For a line array, u is the direction cosine of
/// its axis, and v must be 0.
struct Cosines {
  double u = 0, v = 0;
};

using MaskPoint = std::variant<Angles, Cosines>;

enum class MaskAxis : std::uint8_t {
  u,  ///< For a line array, the direction cosine of its axis.
  v,
  theta,      ///< It may be negative where φ has one value, so that a cut is one range.
  phi,        ///< Or azimuth. A range may pass 0° or 360°.
  elevation,  ///< 90° − θ.
  radius,     ///< From the region's centre, in u-v; for a line array, in u.
  angle,      ///< From the region's centre, in degrees.
};

std::string_view to_string(MaskAxis axis);

/// Both ends belong to it. They may be equal, and `high` may be infinite.
struct MaskRange {
  MaskAxis axis = MaskAxis::u;
  double low = 0, high = 0;
};

/// Decibels that are added to each of a region's levels.
struct MaskShape {
  MaskAxis along = MaskAxis::u;
  /// Joined by straight lines, and level past the ends. `at` rises. With none, the shape is a
  /// cosecant: the field falls as 1/sin of an angle, or as 1/u, from 0 dB where it is highest.
  std::vector<double> at{}, level_db{};
};

/// The directions that are in all of its ranges. Unless θ, the elevation or an angle is among
/// them, they are on the beam's side of the horizon.
struct MaskRegion {
  std::vector<MaskRange> ranges{};
  std::optional<MaskPoint> centre{};  ///< By default, the steering direction.
  /// Limits on 20·log₁₀|R|, which the mask passes or fails.
  std::optional<double> lower_db{}, upper_db{};
  /// A limit relative to the sidelobe level, which is made as low as it can be: 0 for plain
  /// sidelobes, and −20 for a notch that far below them.
  std::optional<double> relative_db{};
  std::optional<MaskShape> shape{};
  std::string name{};  ///< For reports.
};

struct Mask {
  std::vector<MaskRegion> regions{};
  std::vector<MaskPoint> nulls{};  ///< Where the field must vanish.
  std::string source{};            ///< For messages.
};

/// From a JSON file. "-" is standard input.
Mask read_mask(const std::string& path);
/// From JSON text. `source` is for messages.
Mask parse_mask(std::string_view json, const std::string& source = "the mask");

}  // namespace diatile::antenna
