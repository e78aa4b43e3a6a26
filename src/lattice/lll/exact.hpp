// LLL in integers alone. It is slow, and is kept for ties and as the last resort.
#pragma once

#include "diatile/lll.hpp"
#include "lattice/lll/job.hpp"

namespace diatile::detail::lattice {

/// `matrix` is a basis or a semidefinite Gram matrix, on the host and not empty.
LllVerdict judge_exactly(const Job& job, const ConstView& matrix, bool is_gram);

/// The transform that reduces it.
Digits reduce_exactly(const Job& job, const ConstView& matrix, bool is_gram);

}  // namespace diatile::detail::lattice
