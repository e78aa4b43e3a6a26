// Stands in for the GPU kernels in a CPU-only build, where no GPU context can be made.
#include "core/fail.hpp"
#include "ops/product/problem.hpp"

namespace diatile::detail {

void run_on_gpu(Backend& /*backend*/, const Product& /*product*/) { fail_without_cuda(); }

}  // namespace diatile::detail
