// Looks at the operands of a product, to find how many bits its residues must hold.
#pragma once

#include <vector>

#include "ops/mp/product/cost.hpp"

namespace diatile::detail::big {

struct Survey {
  Side left, right;
  Coverage coverage{};
  bool is_exact = true;  ///< No entry is cut off.
  double misses = 0;     ///< The entries that it does not cover.
  double seconds = 0;    ///< Of the product, those entries included.
  Index left_span = 0, right_span = 0;
  std::vector<Owned> memory{};
};

/// None if the direct method is faster, unless `insists`. It waits for the stream.
std::optional<Survey> survey(Context& context, const Multiplication& problem, bool insists);

}  // namespace diatile::detail::big
