// Which cuts show a mask, and what it asks along them.
#pragma once

#include "antenna/plot/mask_data.hpp"
#include "antenna/synthesis/zone.hpp"

namespace diatile::detail::antenna::plot {

/// With no levels yet. Unless `is_whole`, great circles stop at the horizon.
std::vector<Cut> choose_mask_cuts(const Sampler& sampler, const Synthesis& synthesis,
                                  const Outlook& outlook, bool is_whole);

/// The cut must have its levels, and `data` its nulls and landmarks.
CutLimits limits_along(const Cut& cut, const Synthesis& synthesis, const Outlook& outlook,
                       const std::vector<Zone>& zones, const MaskPlot& data);

}  // namespace diatile::detail::antenna::plot
