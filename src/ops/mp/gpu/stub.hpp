// Stands in for the GPU kernels in a CPU-only build, where no GPU context can be made.
#pragma once

#include "core/fail.hpp"
#include "ops/mp/gpu/run.hpp"

namespace diatile::detail::big {

template <class Pass>
void run_on_gpu(Context& /*context*/, const Pass& /*pass*/) {
  fail_without_cuda();
}

}  // namespace diatile::detail::big
