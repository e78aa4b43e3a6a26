#include "antenna/synthesis/passes.hpp"
#include "cuda/passes.cuh"

namespace diatile::detail::antenna {

void run_on_gpu(Context& context, const WriteSteering& pass) {
  cuda::run_pass_on(context, "write_steering", pass);
}
void run_on_gpu(Context& context, const WriteBends& pass) {
  cuda::run_pass_on(context, "write_bends", pass);
}
void run_on_gpu(Context& context, const AddBlocks& pass) {
  cuda::run_pass_on(context, "add_blocks", pass);
}

}  // namespace diatile::detail::antenna
