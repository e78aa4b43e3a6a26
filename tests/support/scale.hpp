#pragma once

#include "diatile/device.hpp"
#include "support/unfused.hpp"

namespace diatile::support {

/// What dgmm does, for a whole batch in one launch. The weights must be real.
void scale_on_gpu(const Scaling& job, Stream stream);

}  // namespace diatile::support
