#include "core/fail.hpp"
#include "ops/streaming/carry.hpp"

namespace diatile::detail::streaming {

void run_on_gpu(Context& /*context*/, const Carry<float>& /*pass*/) { fail_without_cuda(); }
void run_on_gpu(Context& /*context*/, const Carry<double>& /*pass*/) { fail_without_cuda(); }

}  // namespace diatile::detail::streaming
