// Stands in for the GPU kernels in a CPU-only build, where no GPU context can be made.
#include "core/fail.hpp"
#include "ops/permute/problem.hpp"
#include "ops/permute/segments.hpp"

namespace diatile::detail {

void run_on_gpu(Backend& /*backend*/, const Permutation& /*permutation*/) { fail_without_cuda(); }
void run_on_gpu(Backend& /*backend*/, const Squares& /*squares*/) { fail_without_cuda(); }
void run_on_gpu(Backend& /*backend*/, const Segments& /*segments*/) { fail_without_cuda(); }

}  // namespace diatile::detail
