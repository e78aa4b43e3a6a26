// From free weights to those that the hardware can set, one kind of limit at a time.
#pragma once

#include "antenna/synthesis/bench.hpp"

namespace diatile::detail::antenna {

/// With no limit given, the least efficiency. Past it, rounding would decide the sidelobes.
inline constexpr double least_efficiency = 1e-6;
/// Weights under this efficiency count as superdirective.
inline constexpr double superdirective_efficiency = 0.1;

struct Finding {
  Solution solution;
  /// If the best are superdirective, the best of those that keep half of the efficiency.
  std::optional<Candidate> modest{};
  bool is_restricted = false;  ///< To amplitudes or phases that the bound knows nothing of.
  bool is_cut_short = false;   ///< By the limit on time.
};

/// `amplitudes` are those that phase-only weights keep.
Finding solve_in_stages(Bench& bench, const std::vector<double>& amplitudes, int phase_bits);

/// The least ratio to the fixed limits that any weights reach, whatever their sidelobes.
std::optional<double> bound_on_fixed_limits(const Bench& bench);

}  // namespace diatile::detail::antenna
