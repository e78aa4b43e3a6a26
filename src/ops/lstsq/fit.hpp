#pragma once

#include "ops/lstsq/problem.hpp"

namespace diatile::detail::lstsq {

/// As `solve`, for arguments that have been checked. x, y and beta are matrices.
LstsqSummary fit(Context& context, const Problem& problem, const View& beta, const Plan& plan);

}  // namespace diatile::detail::lstsq
