// Stands in for the GPU kernels in a CPU-only build, where no GPU context can be made.
#include "core/fail.hpp"
#include "ops/fourier/kernels.hpp"

namespace diatile::detail::fourier {

const Kernels& gpu_kernels() { fail_without_cuda(); }

}  // namespace diatile::detail::fourier
