// Tells the beam, the sidelobes and the grating lobes apart.
#pragma once

#include "antenna/survey.hpp"

namespace diatile::detail::antenna {

/// An array factor within 1 dB of the beam's is that beam over again.
inline constexpr double repeat_share = 0.891;

/// The share of the elements' fields that is in phase at a spot, from 0 to 1.
double coherence(const Field& field, const Spot& spot);

/// The top of the lobe that holds a direction, unless the field there is zero or unknown.
std::optional<Spot> lobe_at(Field& field, const Vector3& direction, const Region& region);

/// The highest lobe. Of equal ones, the nearest to `aim`. `known` is a top found already.
std::optional<Spot> highest_lobe(Field& field, std::vector<Spot> spots, const Region& region,
                                 const Vector3& aim, const std::optional<Spot>& known);

struct OtherLobes {
  std::optional<Spot> highest;
  std::vector<Spot> grating;  ///< The highest first.
};

OtherLobes other_lobes(Field& field, std::vector<Spot> spots, const Region& region,
                       const Spot& beam);

/// Only the highest one's level, or 0, for the fewest terms rather than the fewest sums.
double sidelobe_level(Field& field, std::vector<Spot> spots, const Region& region,
                      const Spot& beam);

}  // namespace diatile::detail::antenna
