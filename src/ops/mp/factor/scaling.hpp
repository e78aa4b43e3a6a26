// The scaling under which a symmetric matrix's pivots are chosen and judged.
#pragma once

#include <vector>

#include "ops/mp/passes.hpp"

namespace diatile::detail::big {

/// Base-2 logarithms to divide each row and column by. No entry is then much above 1, and each row
/// has one near 1 in a column of its own, if the zeros allow that.
std::vector<double> balancing_scales(const Size* k, Index n);

}  // namespace diatile::detail::big
