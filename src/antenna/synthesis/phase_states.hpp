// Weights for phase shifters with few states.
#pragma once

#include "antenna/synthesis/bench.hpp"

namespace diatile::detail::antenna {

/// Each phase of the result is a multiple of 2π/2^bits. The search goes from `start`, and does no
/// worse than rounding `plain` would.
Candidate choose_states(Bench& bench, Hardware hardware, const Weights& start, const Weights& plain,
                        int bits);

}  // namespace diatile::detail::antenna
