// Weights to start a search from. Each `number` gives others, the same on every run.
#pragma once

#include "antenna/synthesis/bench.hpp"

namespace diatile::detail::antenna {

/// They light the regions that have a lower limit: in one phase,
Weights flat_start(Bench& bench);
/// or in many, and with `is_even` from amplitudes that differ little.
Weights shaped_start(Bench& bench, int number, bool is_even);

/// Near `weights`, and nearer to the amplitudes that the hardware can set.
Weights dithered(const Bench& bench, const Hardware& hardware, Weights weights, int number);

}  // namespace diatile::detail::antenna
