// Where a box's elements lie in shared memory.
#pragma once

#include "ops/permute/gpu/box_shape.hpp"

namespace diatile::detail::gpu {

/// Completes a plan whose box and runs are cut: strides in shared memory, skew, size and carries.
void lay_out_box(BoxPlan& plan, const Traffic& traffic, const Chains& chains, const Steps& steps);

}  // namespace diatile::detail::gpu
