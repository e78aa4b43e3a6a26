// Which rows of an integer matrix are combinations of those before them, decided exactly.
#pragma once

#include <vector>

#include "diatile/view.hpp"
#include "ops/mp/numbers.hpp"

namespace diatile::detail::lattice {

using IntegerRows = std::vector<std::vector<big::Integer>>;

std::vector<bool> dependent_rows(const IntegerRows& rows);

}  // namespace diatile::detail::lattice
