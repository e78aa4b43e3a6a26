#include "cuda/check.hpp"
#include "cuda/passes.cuh"
#include "ops/lstsq/runner.hpp"

namespace diatile::detail::lstsq {

void run_pass_on_gpu(Context& context, const Pass& pass) {
  cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  const cuda::DeviceScope on_device(gpu.device().index());
  std::visit(
      [&]<class Arguments>(const Arguments& arguments) {
        const Over<Arguments, double> each{arguments};
        if (each.items() > 0) cuda::run_pass(gpu, "lstsq_pass", each);
      },
      pass);
}

}  // namespace diatile::detail::lstsq
