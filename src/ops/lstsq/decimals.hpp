// The digits that reading decimal text as f64 loses.
#pragma once

#include "diatile/array.hpp"

namespace diatile::detail::lstsq {

/// For each f64 or c128 on the host, without gaps: the decimal of at most 15 digits that rounds to
/// it, less itself. No two such decimals round to one f64. Where there is none, it is 0.
Array decimal_remainders(const ConstView& numbers);

}  // namespace diatile::detail::lstsq
