// Stands in for the GPU kernels in a CPU-only build, where no GPU context can be made.
#include "core/fail.hpp"
#include "ops/lstsq/runner.hpp"

namespace diatile::detail::lstsq {

void run_pass_on_gpu(Context& /*context*/, const Pass& /*pass*/) { fail_without_cuda(); }

}  // namespace diatile::detail::lstsq
