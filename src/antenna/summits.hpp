// The samples on rings that are higher than their neighbours.
#pragma once

#include "antenna/climb.hpp"
#include "antenna/rings.hpp"

namespace diatile::detail::antenna {

inline constexpr double summit_tolerance = 1e-8;
/// Lower levels may be the sums' own error.
inline constexpr double least_level = 10 * summit_tolerance;

/// Neighbouring rings round one axis.
struct Sheet {
  Poles poles;
  std::vector<Ring> rings;
  double density = least_density;
  bool is_track = false;  ///< Its spots stay on their ring.

  [[nodiscard]] Spot spot(const Vector3& at, double level) const {
    return {at, level, density, is_track ? std::optional(poles.axis) : std::nullopt};
  }
};

struct Summit {
  Index ring, place;
  double level;
};

/// Adds those of ring `i` that are above `floor`.
void find_summits(const LevelsByRing& block, std::span<const Ring> rings, Index i, double floor,
                  std::vector<Summit>& found);

/// Those within the region and above least_level; of very many, the highest half million.
std::vector<Spot> summits(Field& field, const std::vector<Sheet>& sheets, const Region& region,
                          double tolerance = summit_tolerance);

}  // namespace diatile::detail::antenna
