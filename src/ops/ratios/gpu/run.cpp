#include "cuda/check.hpp"
#include "ops/ratios/gpu/kernels.hpp"

namespace diatile::detail {

void run_on_gpu(Backend& backend, const Ratios& ratios) {
  cuda::Gpu& gpu = cuda::Gpu::of(backend);
  const cuda::DeviceScope scope(gpu.device().index());
  gpu::launch_ratios(gpu, ratios, gpu::plan_ratios(ratios, gpu.limits()));
  gpu.last_method = "runs";
}

}  // namespace diatile::detail
