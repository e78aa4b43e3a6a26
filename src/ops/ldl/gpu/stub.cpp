// Stands in for the GPU kernels in a CPU-only build, where no GPU context can be made.
#include "core/fail.hpp"
#include "ops/ldl/passes.hpp"

namespace diatile::detail::ldl {

template <class T>
void factor_on_gpu(Context& /*context*/, const Source<T>& /*source*/,
                   const Factors<T>& /*factors*/) {
  fail_without_cuda();
}

template <class T>
void solve_leaf_on_gpu(Context& /*context*/, const Leaf<T>& /*leaf*/) {
  fail_without_cuda();
}

template <class T>
void run_pass_on_gpu(Context& /*context*/, const Pass<T>& /*pass*/, Index /*n*/) {
  fail_without_cuda();
}

#define DIATILE_INSTANTIATE(T)                                                \
  template void factor_on_gpu(Context&, const Source<T>&, const Factors<T>&); \
  template void solve_leaf_on_gpu(Context&, const Leaf<T>&);                  \
  template void run_pass_on_gpu<T>(Context&, const Pass<T>&, Index);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)
#undef DIATILE_INSTANTIATE

}  // namespace diatile::detail::ldl
