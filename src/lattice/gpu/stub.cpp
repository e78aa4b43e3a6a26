#include "core/fail.hpp"
#include "lattice/gpu/kernels.hpp"

namespace diatile::detail::lattice {

std::vector<double> row_peaks_on_gpu(Context& /*context*/, const double* /*values*/, Index /*rows*/,
                                     Index /*length*/) {
  fail_without_cuda();
}

void split_integers_on_gpu(Context& /*context*/, double* /*values*/, double* /*integers*/,
                           Index /*length*/, double /*unit*/) {
  fail_without_cuda();
}

bool small_bases_fit(Context& /*context*/, Index /*n*/, Index /*m*/, bool /*has_transform*/) {
  fail_without_cuda();
}

void reduce_small_on_gpu(Context& /*context*/, const SmallBatch& /*batch*/,
                         SmallOutcome* /*outcomes*/) {
  fail_without_cuda();
}

}  // namespace diatile::detail::lattice
