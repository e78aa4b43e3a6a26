#include "ops/ldl/passes.hpp"

#include "cuda/check.hpp"
#include "cuda/passes.cuh"

namespace diatile::detail::ldl {

template <class T>
void run_pass_on_gpu(Context& context, const Pass<T>& pass, Index n) {
  cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  const cuda::DeviceScope on_device(gpu.device().index());
  std::visit([&](const auto& each) { cuda::run_pass(gpu, "ldl_pass", each, n); }, pass);
}

#define DIATILE_INSTANTIATE(T) template void run_pass_on_gpu<T>(Context&, const Pass<T>&, Index);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)

}  // namespace diatile::detail::ldl
