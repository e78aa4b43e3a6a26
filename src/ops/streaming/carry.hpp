// A compensated sum, so that many slabs round no more than one does.
#pragma once

#include <cmath>

#include "core/passes.hpp"
#include "diatile/context.hpp"

namespace diatile::detail::streaming {

/// Moves into `high` as much of `low` as it can hold.
template <class Real>
struct Carry {
  Real *high, *low;
  Index count;

  [[nodiscard]] DIATILE_HOST_DEVICE Index items() const { return count; }
  DIATILE_HOST_DEVICE void operator()(Index item) const {
    const Real a = high[item], b = low[item];
    if (b == 0) return;  // A −0 outside the chosen triangle must stay so.
    const Real sum = a + b, taken = sum - a;
    high[item] = sum;
    low[item] = std::isfinite(sum) ? (a - (sum - taken)) + (b - taken) : 0;
  }
};

void run_on_gpu(Context& context, const Carry<float>& pass);
void run_on_gpu(Context& context, const Carry<double>& pass);

}  // namespace diatile::detail::streaming
