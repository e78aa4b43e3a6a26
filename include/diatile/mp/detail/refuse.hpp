// What a number does when an operation has no result.
#pragma once

#include "diatile/error.hpp"
#include "diatile/host_device.hpp"

namespace diatile::detail::limbs {

/// Throws ValueError on the host. A kernel ends, and the next wait for its stream fails.
DIATILE_HOST_DEVICE inline void refuse([[maybe_unused]] const char* reason) {
#ifdef __CUDA_ARCH__
  __trap();
#else
  throw ValueError(reason);
#endif
}

}  // namespace diatile::detail::limbs
