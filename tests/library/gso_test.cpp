// gso against Gram-Schmidt in exact rationals.
#include <gmock/gmock.h>

#include "core/backend.hpp"
#include "harness/devices.hpp"
#include "harness/errors.hpp"
#include "harness/lattices.hpp"

namespace diatile::test {
namespace {

DIATILE_ON_EACH_DEVICE(Gso);

struct Orthogonal {
  Exact mu, norms;
  Index rank = 0;
};

// On the vectors themselves, as the definition has it.
Orthogonal orthogonalised(const Exact& basis) {
  const Index n = basis.rows;
  Orthogonal result{{n, n}, {1, n}};
  Exact star = basis;
  for (Index i = 0; i < n; ++i) {
    result.mu(i, i) = 1;
    for (Index j = 0; j < i; ++j) {
      if (result.norms(0, j) == 0) continue;
      Rational& mu = result.mu(i, j);
      for (Index k = 0; k < basis.columns; ++k) mu += basis(i, k) * star(j, k);
      mu /= result.norms(0, j);
      for (Index k = 0; k < basis.columns; ++k) star(i, k) -= mu * star(j, k);
    }
    for (Index k = 0; k < basis.columns; ++k) result.norms(0, i) += star(i, k) * star(i, k);
    result.rank += result.norms(0, i) != 0 ? 1 : 0;
  }
  return result;
}

void expect_right(Context& context, const ConstView& mu, const ConstView& norms,
                  const Orthogonal& wanted, int bits) {
  Exact scale = wanted.mu.absolute();
  for (Rational& entry : scale.entries) entry = std::max(entry, Rational(1));
  EXPECT_TRUE(is_near(exact_of(context, mu), wanted.mu, scale, bits));
  EXPECT_TRUE(is_near(exact_of(context, norms), wanted.norms, wanted.norms, bits));
}

// To all the bits that it claims.
void expect_right(Context& context, const GramSchmidt& got, const Orthogonal& wanted) {
  EXPECT_GE(got.good_bits(), 53);
  EXPECT_THAT(got.ranks(), testing::ElementsAre(wanted.rank));
  expect_right(context, got.coefficients(), got.squared_norms(), wanted, got.good_bits());
}

void expect_right(Context& context, const Exact& basis) {
  const Orthogonal wanted = orthogonalised(basis);
  expect_right(context, gso(context, integer_array(context, basis)), wanted);
  expect_right(context,
               gso(context, integer_array(context, basis * basis.transposed()), {.is_gram = true}),
               wanted);
}

TEST_P(Gso, IsRightOnRandomBasesWithEntriesOfUpTo3000Bits) {
  Context context(device());
  support::Random random(1);
  for (const auto& [n, bits] : {std::pair<Index, Index>{1, 5}, {2, 64}, {45, 8}, {9, 3000}}) {
    expect_right(context, random_basis(random, n, n + 1, bits));
  }
}

// It reaches every pass of a product and of elimination.
TEST_P(Gso, QuickByEveryMethod) {
  Context context(device());
  support::Random random(7);
  const Exact basis = random_basis(random, 5, 6, 150);
  const Orthogonal wanted = orthogonalised(basis);
  for (const char* method : {"mp-threads", "mp-warps", "mp-residues", "mp-passes"}) {
    context.backend().forced_method = method;
    for (const int precision : {256, 2112}) {
      expect_right(context, gso(context, integer_array(context, basis), {.precision = precision}),
                   wanted);
    }
  }
}

TEST_P(Gso, RaisesItsPrecisionForNearlyDependentRows) {
  Context context(device());
  support::Random random(2);
  Exact basis = random_basis(random, 7, 7, 3000);
  for (Index k = 0; k < 7; ++k) basis(4, k) = 3 * basis(1, k) - basis(3, k) + (k == 2 ? 1 : 0);
  expect_right(context, basis);
  EXPECT_GT(gso(context, integer_array(context, basis)).dtype().bits(), 6000);

  expect_right(context, knapsack_basis(random, 30, 1000));
  expect_right(context, q_ary_basis(random, 40, 30));
  // Each row doubles the condition number, though no entry is large.
  expect_right(context, {90, 90, [](Index i, Index j) { return i == j ? 1 : (j < i ? -1 : 0); }});
}

TEST_P(Gso, DecidesDependentRowsExactly) {
  Context context(device());
  support::Random random(3);
  expect_right(context, {{6, 0}, {10, 0}, {15, 0}, {1, 7}});
  expect_right(context, {{1, 2, 3}, {2, 4, 6}, {7, 0, 1}});
  expect_right(context, {{0, 0}, {3, 1}, {0, 0}, {3, 1}});
  expect_right(context, Exact(3, 2));
  expect_right(context, Exact(3, 0));
  expect_right(context, random_basis(random, 12, 5, 200));
  // The combinations are short in the first, and as long as the minors in the second.
  expect_right(context, random_basis(random, 9, 4, 3) * random_basis(random, 4, 8, 3000));
  expect_right(context, random_basis(random, 9, 4, 500) * random_basis(random, 4, 8, 3));
  // The first two primes past 2⁶¹ divide this determinant.
  const Rational primes = (power_of_two(61) + 15) * (power_of_two(61) + 21);
  const Rational large = power_of_two(400);
  expect_right(context, {{large, 1}, {large * large + primes, large}, {1, 1}});
  expect_right(context, {{primes, 0, 0}, {primes * large, primes, 0}, {1, 1, 0}});
}

TEST_P(Gso, MeetsAnyAccuracyAndTheLeastPrecision) {
  Context context(device());
  support::Random random(4);
  const Exact basis = random_basis(random, 20, 20, 40);
  const Orthogonal wanted = orthogonalised(basis);
  const Array doubles = convert_to(context, integer_array(context, basis), f64);
  const GramSchmidt accurate = gso(context, doubles, {.accuracy = 5000});
  EXPECT_GE(accurate.good_bits(), 5000);
  expect_right(context, accurate, wanted);
  const GramSchmidt precise = gso(context, doubles, {.precision = 2048});
  EXPECT_EQ(precise.dtype(), mp::real(2048));
  expect_right(context, precise, wanted);
  EXPECT_NEAR(precise.profile()[19], std::log2(wanted.norms(0, 19).get_d()) / 2, 1e-12);
  const Exact fractions{{0.5, 0x1p-900}, {0.25, 0x1p-901}, {0.5, 0x1p-899}};
  expect_right(context, gso(context, array_of(context, fractions, mp::real(128))),
               orthogonalised(fractions));
}

TEST_P(Gso, TakesABatchOfUnlikeBases) {
  Context context(device());
  support::Random random(5);
  std::vector batch{random_basis(random, 5, 6, 10), random_basis(random, 5, 6, 600),
                    random_basis(random, 5, 2, 20) * random_basis(random, 2, 6, 20)};
  for (Index k = 0; k < 6; ++k) batch[1](3, k) = batch[1](0, k) + k;
  const GramSchmidt got = gso(context, array_of(context, batch, mp::integer(640)));
  EXPECT_THAT(got.ranks(), testing::ElementsAre(5, 5, 2));
  for (Index i = 0; i < 3; ++i) {
    expect_right(context, got.coefficients().selected(0, i), got.squared_norms().selected(0, i),
                 orthogonalised(batch[i]), got.good_bits());
  }
}

TEST_P(Gso, ResumesFromTheFirstRowThatChanged) {
  Context context(device());
  for (const bool is_gram : {false, true}) {
    support::Random random(6);
    Exact basis = random_basis(random, 24, 26, 16);
    const auto input = [&] {
      return integer_array(context, is_gram ? basis * basis.transposed() : basis);
    };
    GramSchmidt got = gso(context, input(), {.is_gram = is_gram, .precision = 256});
    const auto expect_resumed = [&](Index row) {
      EXPECT_EQ(got.update(context, input()), row);
      expect_right(context, got, orthogonalised(basis));
    };
    expect_resumed(24);
    basis(17, 3) += power_of_two(20);
    expect_resumed(17);
    basis = Exact(19, 26, [&](Index i, Index j) { return basis(i, j); });
    expect_resumed(19);
    basis = Exact(22, 26, [&](Index i, Index j) {
      return i < 19 ? basis(i, j) : basis(i - 19, j) + (i == 20 ? 0 : j * i * i + j * j);
    });
    expect_resumed(19);
    for (Index k = 0; k < 26; ++k) basis(18, k) += basis(2, k) * power_of_two(700);
    expect_resumed(0);
  }
}

TEST_P(Gso, RefusesWhatIsNoBasisOrGramMatrix) {
  Context context(device());
  const auto of_gram = [&](const Exact& g) {
    return gso(context, integer_array(context, g), {.is_gram = true});
  };
  DIATILE_EXPECT_ERROR(ValueError, "entries [0, 1] and [1, 0] differ", of_gram({{2, 1}, {0, 2}}));
  DIATILE_EXPECT_ERROR(ValueError, "must be square", of_gram({{2, 1}}));
  const Rational large = power_of_two(500);
  for (const Exact& g :
       {Exact{{1, 0}, {0, -1}}, Exact{{0, 1}, {1, 0}}, Exact{{1, 2}, {2, 1}},
        Exact{{1, large}, {large, large * large - 1}}, Exact{{3, 1, 0}, {1, 3, 4}, {0, 4, 5}},
        Exact{{9, 3, 0}, {3, 1, 1}, {0, 1, large}}}) {
    DIATILE_EXPECT_ERROR(ValueError, "not positive semidefinite", of_gram(g));
  }
  const DType type = mp::real(128);
  GramSchmidt kept = gso(context, parsed(context, {"3", "4"}, type, {1, 2}));
  DIATILE_EXPECT_ERROR(ValueError, "entry [0, 1] is not finite",
                       kept.update(context, parsed(context, {"1", "nan"}, type, {1, 2})));
  DIATILE_EXPECT_ERROR(ValueError, "bits above the lowest bit",
                       kept.update(context, parsed(context, {"1", "1e1000000"}, type, {1, 2})));
  EXPECT_THAT(texts_of(context, kept.squared_norms()), testing::ElementsAre("25"));
  DIATILE_EXPECT_ERROR(TypeError, "basis is c128", gso(context, Array(context, c128, {2, 2})));
  DIATILE_EXPECT_ERROR(ValueError, "accuracy is 0",
                       gso(context, Array(context, f64, {0, 0}), {.accuracy = 0}));
  EXPECT_THAT(gso(context, Array(context, f64, {0, 0})).ranks(), testing::ElementsAre(0));
}

}  // namespace
}  // namespace diatile::test
