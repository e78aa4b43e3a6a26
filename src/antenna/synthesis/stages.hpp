// From free weights to those that the hardware can set, one kind of limit at a time.
#pragma once

#include "antenna/synthesis/bench.hpp"

namespace diatile::detail::antenna {

/// With no limit given, the least efficiency. Past it, rounding would decide the sidelobes.
inline constexpr double least_efficiency = 1e-6;

/// `amplitudes` are those that phase-only weights keep.
Solution solve_in_stages(Bench& bench, const std::vector<double>& amplitudes, int phase_bits);

}  // namespace diatile::detail::antenna
