// The two ways to compute one tile of one product on one thread. Both go by `band` instead of
// Product::part, and need the scratch memory that the plan set aside.
#pragma once

#include <cstddef>

#include "ops/product/cpu/band.hpp"
#include "ops/product/cpu/kernels.hpp"
#include "ops/product/cpu/plan.hpp"

namespace diatile::detail::cpu {

struct Worker {
  const Plan& plan;
  const Kernels& kernels;
  std::byte* scratch;
};

/// The tile may be at most Plan::packed_columns wide. `next`, if not null, is fetched into the
/// cache meanwhile.
void multiply_fused(const Worker& worker, const Product& tile, Band band, const Product* next);
void multiply_panels(const Worker& worker, const Product& tile, Band band);

}  // namespace diatile::detail::cpu
