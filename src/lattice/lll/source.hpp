// What lll is given, checked and brought to one form.
#pragma once

#include <string_view>

#include "diatile/lll.hpp"

namespace diatile::detail::lattice {

/// A row-major (count, n, m) array of i64 or an mp::integer, where the input was. It shares the
/// input's memory if it can. `host` is a context on the CPU.
Array checked_source(std::string_view operation, Context& context, Context& host,
                     const ConstView& basis, const LllOptions& options);

}  // namespace diatile::detail::lattice
