// What a synthesis reached, in the user's terms.
#pragma once

#include "antenna/synthesis/stages.hpp"

namespace diatile::detail::antenna {

/// Fills in all but the antenna, the steering and the mask.
void add_verdict(Synthesis& result, const Bench& bench, const Finding& finding);

}  // namespace diatile::detail::antenna
