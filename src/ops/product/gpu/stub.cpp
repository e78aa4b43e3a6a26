// Stands in for the GPU kernels in a CPU-only build, where no GPU context can be made.
#include "diatile/error.hpp"
#include "ops/product/problem.hpp"

namespace diatile::detail {

void run_on_gpu(Backend& /*backend*/, const Product& /*product*/) {
  throw DeviceError("this build of diatile is CPU-only");
}

}  // namespace diatile::detail
