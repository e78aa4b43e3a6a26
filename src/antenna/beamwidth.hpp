// Half-power widths, along great circles through the peak.
#pragma once

#include "antenna/climb.hpp"
#include "diatile/antenna/figures.hpp"

namespace diatile::detail::antenna {

/// Sets `planes` and `beamwidth_deg`, and notes why a width is missing.
void measure_beamwidths(Field& field, const Spot& beam, double seconds, Figures& figures);

}  // namespace diatile::detail::antenna
