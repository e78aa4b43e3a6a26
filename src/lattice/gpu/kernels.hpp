// What lattice reduction does on a GPU besides products. The context is a GPU's.
#pragma once

#include "diatile/context.hpp"
#include "lattice/lll/small.hpp"

namespace diatile::detail::lattice {

/// The largest magnitude, or NaN, in each of some rows without gaps. It waits for the stream.
std::vector<double> row_peaks_on_gpu(Context& context, const double* values, Index rows,
                                     Index length);
/// As in the CPU's Kernels.
void split_integers_on_gpu(Context& context, double* values, double* integers, Index length,
                           double unit);

/// Whether a block's shared memory holds such a basis.
bool small_bases_fit(Context& context, Index n, Index m, bool has_transform);
/// `outcomes` is on the host. It waits for the stream.
void reduce_small_on_gpu(Context& context, const SmallBatch& batch, SmallOutcome* outcomes);

}  // namespace diatile::detail::lattice
