// From free weights to those that the hardware can set, one kind of limit at a time.
#pragma once

#include "antenna/synthesis/rounds.hpp"

namespace diatile::detail::antenna {

/// With no limit given, the least efficiency. Past it, rounding would decide the sidelobes.
inline constexpr double least_efficiency = 1e-6;

struct Solution {
  Candidate best;
  double bound = 0;  ///< As Rounds::bound.
};

/// `amplitudes` are those that phase-only weights keep.
Solution solve_in_stages(Bench& bench, const std::vector<double>& amplitudes, int phase_bits);

}  // namespace diatile::detail::antenna
