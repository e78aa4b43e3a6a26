// Elimination without pivoting, and substitution. Both halve their columns, so that nearly all of
// their work is in large products.
#pragma once

#include <vector>

#include "ops/mp/grid.hpp"

namespace diatile::detail::big {

struct Elimination {
  /// The lower triangle of K, and any rows below it. It becomes L·D.
  Grid work;
  /// Of the same shape and type. What is below the diagonal becomes L.
  Grid lower;
  Index first_row = 0;  ///< Earlier rows are done already.
  Grid is_skipped{};    ///< If it has data, a row of bytes that mark pivots as zero.
};

/// A zero pivot leaves its column of L zero.
void eliminate(Context& context, const Elimination& problem);

/// rows = rows·L⁻ᵀ, which solves with L for each row. L has a unit diagonal, which is not read.
void substitute(Context& context, const Grid& lower, const Grid& rows);

/// rows = rows·L⁻¹.
inline void substitute_back(Context& context, const Grid& lower, const Grid& rows) {
  substitute(context, lower.transposed().reversed(), rows.reversed());
}

/// Fills each row with fixed pseudo-random numbers of about 2^logs[j], for each member's own logs.
/// Solving with L for such rows shows how far errors of those sizes move each pivot.
void write_probes(Context& context, const Grid& rows, const std::vector<double>& logs);

/// log₂ of the root mean square of each column.
std::vector<double> column_logs(Context& context, const Grid& rows);

}  // namespace diatile::detail::big
