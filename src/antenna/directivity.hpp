// Directivity, by whichever way to the radiated power is cheaper.
#pragma once

#include "antenna/climb.hpp"
#include "diatile/antenna/figures.hpp"

namespace diatile::detail::antenna {

double directivity_seconds(Context& context, const Model& model);

/// Sets the directivities, or notes why there are none.
void measure_directivity(Field& field, const Spot& beam, double seconds, Figures& figures);

}  // namespace diatile::detail::antenna
