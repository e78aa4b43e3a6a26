#pragma once

#include "diatile/context.hpp"

namespace diatile::detail::big {

/// Defined in run.cuh, or in stub.hpp for a CPU-only build, and made for a list of passes.
template <class Pass>
void run_on_gpu(Context& context, const Pass& pass);

}  // namespace diatile::detail::big
