// One function for each kernel, defined beside it. The GPU must be current.
#pragma once

#include "cuda/gpu.hpp"
#include "ops/permute/gpu/plan.hpp"
#include "ops/permute/segments.hpp"

namespace diatile::detail::gpu {

void launch_transpose_tiles(cuda::Gpu& gpu, const Matrices& a, const Scaling& scaling);
void launch_move_boxes(cuda::Gpu& gpu, const BoxPlan& plan, const Scaling& scaling);
void launch_swap_boxes(cuda::Gpu& gpu, const BoxPlan& plan, const Scaling& scaling);
void launch_move_segments(cuda::Gpu& gpu, const Segments& segments);

}  // namespace diatile::detail::gpu
