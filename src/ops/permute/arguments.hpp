// The checks of permute, for arrays on the back end's device.
#pragma once

#include "core/backend.hpp"
#include "diatile/transpose.hpp"

namespace diatile::detail {

/// Axis i of the result is axis axes[i] of `a`. Throws ValueError unless they name each axis once.
ConstView permuted(const ConstView& a, const Extents& axes);

void check_permute(Backend& backend, const ConstView& a, const Extents& axes, const View& out,
                   const TransposeOptions& options);

}  // namespace diatile::detail
