// The most that TrialOptions may ask, for those who check a user's text before any file is read.
#pragma once

#include "diatile/view.hpp"

namespace diatile::detail::antenna {

inline constexpr Index most_trials = 100'000'000;
inline constexpr double most_amplitude_error_db = 20, most_phase_error_deg = 360;
/// In wavelengths. More is a mistake in the units, and would make a search ever larger.
inline constexpr double most_position_error = 10;

}  // namespace diatile::detail::antenna
