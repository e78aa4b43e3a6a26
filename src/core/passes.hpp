// Work that is written once for both back ends, as a functor that treats each item alone.
#pragma once

#include "core/host_device.hpp"
#include "diatile/view.hpp"

namespace diatile::detail {

/// A plain pass has `items()`, and `operator()(item)`. One that reduces has `items()`, and for each
/// item merges `term(item, j)` for j below `terms(item)` into a default Sum, which goes to
/// `finish`. Merging must not depend on the order, apart from rounding.
template <class Pass>
concept Reduces = requires { typename Pass::Sum; };

}  // namespace diatile::detail
