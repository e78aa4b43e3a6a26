// Integer bases for the tests of gso and lll, with a vector in each row.
#pragma once

#include "harness/exact.hpp"

namespace diatile::test {

Exact random_basis(support::Random& random, Index rows, Index columns, Index bits);
/// Rows of the identity beside random residues, and then q times the other rows of the identity.
Exact q_ary_basis(support::Random& random, Index rows, Index bits);
/// A long column beside the identity.
Exact knapsack_basis(support::Random& random, Index rows, Index bits);
/// Combinations of `rank` random rows.
Exact dependent_basis(support::Random& random, Index rows, Index columns, Index rank, Index bits);

Exact with_rows_reversed(const Exact& basis);
Exact with_rows_shuffled(support::Random& random, const Exact& basis);
Exact gram_of(const Exact& basis);

/// The narrowest mp::integer that holds every entry.
DType integer_type(const std::vector<Exact>& batch);
Array integer_array(Context& context, const Exact& matrix);

}  // namespace diatile::test
