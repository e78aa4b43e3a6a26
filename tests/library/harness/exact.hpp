// Matrices of GMP's exact rationals: the oracle for arrays of mp types.
#pragma once

#include <gmpxx.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "diatile/diatile.hpp"
#include "support/random.hpp"

namespace diatile::test {

using Rational = mpq_class;

Rational power_of_two(Index exponent);
/// Of either sign, below 2^bits.
Rational random_integer(support::Random& random, Index bits);
/// Of either sign, below 1, with that many bits.
Rational random_fraction(support::Random& random, Index bits);

struct Exact {
  Index rows = 0, columns = 0;
  std::vector<Rational> entries{};

  Exact(Index rows, Index columns) : rows(rows), columns(columns), entries(rows * columns) {}
  Exact(Index rows, Index columns, const std::function<Rational(Index, Index)>& entry);
  Exact(std::initializer_list<std::initializer_list<Rational>> list);

  Rational& operator()(Index i, Index j) { return entries[i * columns + j]; }
  const Rational& operator()(Index i, Index j) const { return entries[i * columns + j]; }
  [[nodiscard]] Exact transposed() const;
  [[nodiscard]] Exact absolute() const;
  /// Each column times an entry of a row.
  [[nodiscard]] Exact weighted(const Exact& d) const;
};

Exact operator*(const Exact& a, const Exact& b);
Exact operator*(const Rational& factor, const Exact& a);
Exact operator+(const Exact& a, const Exact& b);
/// a⁻¹·b, for a regular a.
Exact solved(Exact a, Exact b);

/// Rounded to an mp type, on the context's device. Several matrices make a batch.
Array array_of(Context& context, const Exact& matrix, DType type);
Array array_of(Context& context, const std::vector<Exact>& batch, DType type);
/// From an mp type. Leading axes become rows, and an entry that is not finite fails the test.
Exact exact_of(Context& context, const ConstView& view);

/// Decimal text, row by row, which can hold infinities and NaN.
Array parsed(Context& context, const std::vector<std::string>& texts, DType type,
             const Extents& shape);
std::vector<std::string> texts_of(Context& context, const ConstView& view);

/// Whether each entry is within 2^−bits times that of `scale`.
testing::AssertionResult is_near(const Exact& got, const Exact& wanted, const Exact& scale,
                                 Index bits);
testing::AssertionResult is_equal(const Exact& got, const Exact& wanted);

}  // namespace diatile::test
