#include "cuda/passes.cuh"
#include "ops/streaming/carry.hpp"

namespace diatile::detail::streaming {

void run_on_gpu(Context& context, const Carry<float>& pass) {
  cuda::run_pass_on(context, "carry", pass);
}
void run_on_gpu(Context& context, const Carry<double>& pass) {
  cuda::run_pass_on(context, "carry", pass);
}

}  // namespace diatile::detail::streaming
