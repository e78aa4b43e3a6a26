// Ratios on the CPU. They are planned as a permutation from a to one of the outputs.
#pragma once

#include "ops/permute/cpu/plan.hpp"
#include "ops/ratios/problem.hpp"

namespace diatile::detail::cpu::tiles {

/// As run_on_cpu, which gives the limits of the back end.
void run(Backend& backend, const Ratios& ratios, const Limits& limits);

}  // namespace diatile::detail::cpu::tiles
