#pragma once

#include "cuda/limits.hpp"

namespace diatile::detail::cuda {

/// Throws DeviceError, with the reason, if that GPU cannot be used.
Limits usable_limits(int device);

}  // namespace diatile::detail::cuda
