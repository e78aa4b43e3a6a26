#include "harness/lattices.hpp"

#include <numeric>

namespace diatile::test {

Exact random_basis(support::Random& random, Index rows, Index columns, Index bits) {
  return {rows, columns, [&](Index, Index) { return random_integer(random, bits); }};
}

Exact q_ary_basis(support::Random& random, Index rows, Index bits) {
  const Index half = rows / 2;
  return {rows, rows, [&](Index i, Index j) {
            if (i == j) return i < half ? Rational(1) : Rational(power_of_two(bits) - 1);
            return i < half && j >= half ? random_integer(random, bits - 1) : Rational(0);
          }};
}

Exact knapsack_basis(support::Random& random, Index rows, Index bits) {
  return {rows, rows + 1, [&](Index i, Index j) {
            return j == 0 ? random_integer(random, bits) : Rational(j == i + 1 ? 1 : 0);
          }};
}

Exact dependent_basis(support::Random& random, Index rows, Index columns, Index rank, Index bits) {
  const Exact factors = random_basis(random, rows, rank, 3);
  return factors * random_basis(random, rank, columns, bits);
}

Exact with_rows_reversed(const Exact& basis) {
  return {basis.rows, basis.columns,
          [&](Index i, Index j) { return basis(basis.rows - 1 - i, j); }};
}

Exact with_rows_shuffled(support::Random& random, const Exact& basis) {
  std::vector<Index> order(basis.rows);
  std::iota(order.begin(), order.end(), 0);
  for (Index i = 1; i < basis.rows; ++i) std::swap(order[i], order[random.between(0, i)]);
  return {basis.rows, basis.columns, [&](Index i, Index j) { return basis(order[i], j); }};
}

Exact gram_of(const Exact& basis) { return basis * basis.transposed(); }

DType integer_type(const std::vector<Exact>& batch) {
  std::size_t bits = 1;
  for (const Exact& matrix : batch) {
    for (const Rational& x : matrix.entries) {
      const mpz_class size = x < 0 ? mpz_class(-x.get_num() - 1) : x.get_num();
      bits = std::max(bits, mpz_sizeinbase(size.get_mpz_t(), 2));
    }
  }
  return mp::integer(static_cast<Index>(bits) + 1);
}

Array integer_array(Context& context, const Exact& matrix) {
  return array_of(context, matrix, integer_type({matrix}));
}

}  // namespace diatile::test
