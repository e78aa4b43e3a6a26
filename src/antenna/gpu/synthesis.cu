#include "antenna/synthesis/passes.hpp"
#include "cuda/check.hpp"
#include "cuda/passes.cuh"

namespace diatile::detail::antenna {
namespace {

template <class Pass>
void launch_pass(Context& context, const char* name, const Pass& pass) {
  cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  const cuda::DeviceScope scope(gpu.device().index());
  cuda::run_pass(gpu, name, pass);
}

}  // namespace

void run_on_gpu(Context& context, const WriteSteering& pass) {
  launch_pass(context, "write_steering", pass);
}
void run_on_gpu(Context& context, const WriteBends& pass) {
  launch_pass(context, "write_bends", pass);
}
void run_on_gpu(Context& context, const AddBlocks& pass) {
  launch_pass(context, "add_blocks", pass);
}

}  // namespace diatile::detail::antenna
