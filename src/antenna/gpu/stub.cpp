#include "antenna/gpu/generated-inl.hpp"
#include "antenna/synthesis/passes.hpp"
#include "core/fail.hpp"

namespace diatile::detail::antenna {

void run_on_gpu(Context& /*context*/, const WriteSteering& /*pass*/) { fail_without_cuda(); }
void run_on_gpu(Context& /*context*/, const WriteBends& /*pass*/) { fail_without_cuda(); }
void run_on_gpu(Context& /*context*/, const AddBlocks& /*pass*/) { fail_without_cuda(); }

}  // namespace diatile::detail::antenna
