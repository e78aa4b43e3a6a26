// How long an analysis takes, for the choice of a device.
#pragma once

#include "diatile/antenna/figures.hpp"

namespace diatile::detail::antenna {

/// For the figures, and a pattern of so many directions, on the context's device.
double estimate_seconds(Context& context, const diatile::antenna::Antenna& antenna,
                        const diatile::antenna::FigureOptions& options, double directions);

}  // namespace diatile::detail::antenna
