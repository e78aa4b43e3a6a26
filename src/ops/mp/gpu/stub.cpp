// Stands in for the GPU kernels in a CPU-only build, where no GPU context can be made.
#include "core/fail.hpp"
#include "ops/mp/gpu/fused.hpp"
#include "ops/mp/gpu/run.hpp"

namespace diatile::detail::big {

template <class Pass>
void run_on_gpu(Context& /*context*/, const Pass& /*pass*/) {
  fail_without_cuda();
}

bool convert_in_one_pass(Context& /*context*/, const Digits& /*digits*/, const Grid& /*powers*/,
                         const Modulo& /*modulo*/) {
  fail_without_cuda();
}

bool rebuild_in_one_pass(Context& /*context*/, const Modulo& /*modulo*/, const Grid& /*others*/,
                         const Rebuild& /*rebuild*/) {
  fail_without_cuda();
}

}  // namespace diatile::detail::big

#include "ops/mp/gpu/passes-inl.hpp"
