// Stands in for GPU copies in a CPU-only build, where no GPU context can be made.
#include "diatile/error.hpp"
#include "ops/copy/problem.hpp"

namespace diatile::detail {

void run_on_gpu(Backend& /*backend*/, const StridedCopy& /*copy*/) {
  throw DeviceError("this build of diatile is CPU-only");
}

void transfer(Backend& /*backend*/, const void* /*from*/, void* /*to*/, Index /*bytes*/) {
  throw DeviceError("this build of diatile is CPU-only");
}

}  // namespace diatile::detail
