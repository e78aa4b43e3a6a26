// Where phase shifters that are set for one wavelength put the beam at another.
#pragma once

#include "antenna/model.hpp"

namespace diatile::detail::antenna {

struct Squint {
  Vector3 direction;             ///< In which the steering phases come nearest to cancelling.
  bool is_past_horizon = false;  ///< Of the array's own plane, or past a line's end.
};

/// The zenith, if the antenna is not steered.
Squint squint_of(const Model& model);

}  // namespace diatile::detail::antenna
