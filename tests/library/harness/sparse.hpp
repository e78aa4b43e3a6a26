// Sparse symmetric matrices, whose inertia is found exactly.
#pragma once

#include "harness/symmetric.hpp"

namespace diatile::test {

/// Small integers, about four in a row. The diagonal is zero, or half of it is, or a whole block as
/// in a KKT matrix. A complex one is Hermitian, with its rows turned by powers of i.
SymmetricMatrix make_sparse(support::Random& random, DType type, Index n);

}  // namespace diatile::test
