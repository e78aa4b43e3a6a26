// On Hopper, each conversion of a product by residues is one kernel, which keeps the digits on the
// chip. Each returns false, having done nothing, where it does not apply.
#pragma once

#include "ops/mp/product/passes.hpp"

namespace diatile::detail::big {

/// Residues have room for a multiple of this many entries.
inline constexpr int warp_entries = 32;
/// A table's rows are a multiple of 8 long, and this many rows of zeros follow its last.
inline constexpr int spare_table_rows = 48;

/// `digits`, the product with `powers`, and `modulo`. The memory of the DigitTable is not used.
bool convert_in_one_pass(Context& context, const Digits& digits, const Grid& powers,
                         const Modulo& modulo);

/// `modulo`, the product with `others`, and `rebuild`. Likewise.
bool rebuild_in_one_pass(Context& context, const Modulo& modulo, const Grid& others,
                         const Rebuild& rebuild);

}  // namespace diatile::detail::big
