// The oracle for lll: Gram-Schmidt without fractions, in GMP's integers.
#pragma once

#include "harness/exact.hpp"

namespace diatile::test {

/// The minors of a Gram matrix, from which every μ and ‖b*‖² follows exactly. It stops at the first
/// row that depends on those before it, unless that is a leading zero row.
class Minors {
 public:
  /// `delta` and `eta` are taken at their shortest decimals.
  Minors(const Exact& gram, const LllOptions& options);

  /// Each condition that is broken by the first row to break any.
  [[nodiscard]] const std::vector<LllVerdict>& faults() const { return faults_; }

  /// These are for a basis whose rows are independent, after the leading zero rows.
  [[nodiscard]] Index zero_rows() const { return zero_rows_; }
  [[nodiscard]] const mpz_class& squared_volume() const { return leading_.back(); }
  /// Whether each of `rows` is an integer combination of those of that basis.
  [[nodiscard]] bool generates(const Exact& basis, const Exact& rows) const;

 private:
  using Row = std::vector<mpz_class>;

  // Turns a vector's inner products with the rows into its μ times their minors.
  void eliminate(Row& products) const;

  Index zero_rows_ = 0;
  Row leading_{1};           // [k] is the determinant of the first k rows and columns.
  std::vector<Row> scaled_;  // [i][j] is μ(i, j)·leading_[j + 1].
  std::vector<LllVerdict> faults_;
};

/// Of a square matrix of integers.
mpz_class absolute_determinant(const Exact& matrix);

}  // namespace diatile::test
