// The host's way in to each kernel. All of these only queue work, on the current GPU.
#pragma once

#include "cuda/gpu.hpp"
#include "ops/product/gpu/panels.hpp"
#include "ops/product/gpu/plan.hpp"
#include "ops/product/gpu/split_layout.hpp"

namespace diatile::detail::gpu {

// These write c, or `partial_sums` if the schedule has several slabs.
void launch_portable(cuda::Gpu& gpu, const Product& product, const Schedule& schedule,
                     double* partial_sums);
void launch_warp_tiles(cuda::Gpu& gpu, const Product& product, const Schedule& schedule,
                       double* partial_sums);
/// With `only`, just the tiles that split_tiles left undone are computed.
void launch_block_tiles(cuda::Gpu& gpu, const Product& product, const Plan& plan,
                        double* partial_sums, const Undone& only = {});
void launch_split_tiles(cuda::Gpu& gpu, const Product& product, const Schedule& schedule,
                        const SplitBuffers& buffers);

/// The schedule has one slab.
void launch_short_sums(cuda::Gpu& gpu, const Product& product, const Schedule& schedule);

/// Always writes `partial_sums`.
void launch_gram_slabs(cuda::Gpu& gpu, const Product& product, const Plan& plan,
                       double* partial_sums);

/// Fills the buffers that split_tiles reads.
void launch_split_operands(cuda::Gpu& gpu, const Product& product, const SplitBuffers& buffers);

/// Adds the slabs, applies alpha and beta, and stores c.
void launch_sum_slabs(cuda::Gpu& gpu, const Product& product, const Schedule& schedule,
                      const double* partial_sums);
/// Completes a Gram matrix from its lower triangle.
void launch_mirror(cuda::Gpu& gpu, const Product& product);
void launch_scale(cuda::Gpu& gpu, const ScaledPanel& panel);

}  // namespace diatile::detail::gpu
