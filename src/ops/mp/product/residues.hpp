// A product as many f64 products, each modulo a small prime.
#pragma once

#include "ops/mp/product/survey.hpp"

namespace diatile::detail::big {

/// Writes the entries that the survey covers.
void multiply_residues(Context& context, const Multiplication& problem, const Survey& survey);

}  // namespace diatile::detail::big
