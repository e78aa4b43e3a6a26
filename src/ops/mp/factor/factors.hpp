// What the steps of an ldl of mp::real share.
#pragma once

#include <span>
#include <vector>

#include "diatile/ldl.hpp"
#include "ops/mp/grid.hpp"

namespace diatile::detail::big {

/// P·K·Pᵀ = L·D·Lᵀ, for a batch.
struct Factors {
  Grid lower;                  ///< With its unit diagonal, and zeros above.
  Grid diagonal, subdiagonal;  ///< Of D, each as one row.
  std::span<Index> order;      ///< The permutations, on the host.

  [[nodiscard]] Factors member(Index index) const {
    return {lower.members(index, 1), diagonal.members(index, 1), subdiagonal.members(index, 1),
            order.subspan(index * lower.rows, lower.rows)};
  }
};

/// What is known of one K before it is factored. Sizes are base-2 logarithms.
struct Inspection {
  LdlSummary fault{};
  std::vector<double> scales{};  ///< See scaling.hpp.
  double norm = 0;               ///< The ∞-norm.
  bool may_be_definite = false;
};

/// k holds what was given, and becomes symmetric.
std::vector<Inspection> inspect(Context& context, const Grid& k, Triangle triangle);

/// For one matrix, by the rule of ops/ldl/pivots.hpp. The factors start as those of the identity.
void factor_with_pivots(Context& context, const Grid& k, const std::vector<double>& scales,
                        const Factors& factors);

std::vector<LdlSummary> judge(Context& context, const Factors& factors,
                              std::span<const Inspection> inspections, const LdlOptions& options);

}  // namespace diatile::detail::big
