#pragma once

#include "cuda/gpu.hpp"
#include "ops/ratios/gpu/plan.hpp"

namespace diatile::detail::gpu {

/// The GPU must be current.
void launch_ratios(cuda::Gpu& gpu, const Ratios& ratios, const RatiosPlan& plan);

}  // namespace diatile::detail::gpu
