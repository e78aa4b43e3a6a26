// What a factor says of its matrix: statuses, zero pivots and the condition estimate.
#include <cmath>
#include <limits>

#include "harness/devices.hpp"
#include "harness/factors.hpp"
#include "harness/sparse.hpp"

namespace diatile::test {
namespace {

DIATILE_ON_EACH_DEVICE(LdlVerdict);

LdlSummary summary_of(Device device, const SymmetricMatrix& k, const LdlOptions& options = {}) {
  Context context(device);
  return ldl(context, stacked(context, {k}), options).summaries(context)[0];
}

// Powers of two, which change nothing but the scale.
void scale_wildly(support::Random& random, SymmetricMatrix& k, int most) {
  std::vector<int> exponents(k.n);
  for (int& exponent : exponents) exponent = static_cast<int>(random.between(-most, most));
  for (Index e = 0; e < k.n * k.n; ++e) {
    k.entries[e] *= std::ldexp(1.0, exponents[e / k.n] + exponents[e % k.n]);
  }
}

TEST_P(LdlVerdict, ScalingDoesNotChangeTheInertia) {
  support::Random random(1);
  for (const Symmetry symmetry : {Symmetry{f32}, {f64}, {c128}}) {
    for (const Index n : {6, 31, 60, 110, 200, 260}) {
      for (const Family family : {Family::kkt, Family::deficient, Family::quasi_definite}) {
        SymmetricMatrix k = make_symmetric(random, family, symmetry, n);
        scale_wildly(random, k, symmetry.type == f32 ? 20 : 200);
        EXPECT_EQ(summary_of(device(), k).inertia, k.inertia) << k.description;
      }
    }
  }
  EXPECT_EQ(summary_of(device(), real_matrix({1e300, 0, 0, -1e-300})).inertia, (Inertia{1, 1, 0}));
}

TEST_P(LdlVerdict, ScalingDoesNotFoolItWhereRowsLeanOnOneColumn) {
  // In the second, the largest entries of the rows are equal from the start.
  for (const auto& [a, b] : {std::pair{1e20, 1.0}, {1.0, 1e-20}, {1e300, 1e-300}}) {
    const LdlSummary summary = summary_of(device(), real_matrix({0, a, a, a, 0, b, a, b, 0}));
    EXPECT_EQ(summary.inertia, (Inertia{1, 2, 0})) << a;
    EXPECT_NEAR(summary.log_abs_det, std::log(2 * b) + 2 * std::log(a), 1e-10) << a;
  }
}

// Ones with a zero diagonal have the eigenvalues n − 1 and −1. Here all rows but the first are
// scaled down, and that one up, which leaves the largest entry of each as it was.
TEST_P(LdlVerdict, QuickMatchingServesEveryMethod) {
  Context context(device());
  for (const DType type : {f32, f64, c64, c128}) {
    for (const Index n : {3, 32, 33, 64, 100, 260}) {
      std::vector matrices(3, SymmetricMatrix{{type}, n, std::vector<support::Number>(n * n)});
      for (Index i = 0; i < n; ++i) {
        for (Index j = 0; j < i; ++j) {
          matrices[0].set(i, j, j == 0 ? 1 : 0x1p-80);
          matrices[1].set(i, j, 1);
          matrices[2].set(i, j, i == n - 1 ? 0x1p40 : 0x1p-40);
        }
      }
      for (const LdlSummary& summary :
           ldl(context, stacked(context, matrices)).summaries(context)) {
        EXPECT_EQ(summary.inertia, (Inertia{1, n - 1, 0})) << to_string(type) << ", n = " << n;
      }
    }
  }
}

// Many are singular, most because their zeros leave some row no column.
TEST_P(LdlVerdict, ScaledSparseMatricesKeepTheirExactInertia) {
  Context context(device());
  support::Random random(6);
  for (const auto& [n, count] : {std::pair{4, 200}, {7, 200}, {30, 24}, {45, 12}, {100, 6}}) {
    for (const DType type : {f32, f64, c64, c128}) {
      std::vector<SymmetricMatrix> matrices;
      for (int m = 0; m < count; ++m) {
        matrices.push_back(make_sparse(random, type, n));
        scale_wildly(random, matrices.back(), type.real_part() == f32 ? 20 : 60);
      }
      const auto summaries = ldl(context, stacked(context, matrices)).summaries(context);
      for (int m = 0; m < count; ++m) {
        EXPECT_EQ(summaries[m].inertia, matrices[m].inertia)
            << matrices[m].description << ", " << m;
      }
    }
  }
}

// More rows than a GPU's block has threads, in sparse blocks whose rows are dealt out in turn.
TEST_P(LdlVerdict, ALargeScaledSparseMatrixKeepsItsInertia) {
  support::Random random(7);
  constexpr Index side = 11;
  constexpr Index blocks = 100;
  constexpr Index n = side * blocks;
  SymmetricMatrix k{{f64}, n, std::vector<support::Number>(n * n)};
  Inertia expected;
  for (Index first = 0; first < blocks; ++first) {
    const SymmetricMatrix block = make_sparse(random, f64, side);
    for (Index e = 0; e < side * side; ++e) {
      k.set(first + e / side * blocks, first + e % side * blocks, block.entries[e]);
    }
    const Inertia part = block.inertia.value_or(Inertia{});
    expected = {expected.positive + part.positive, expected.negative + part.negative,
                expected.zero + part.zero};
  }
  scale_wildly(random, k, 60);
  EXPECT_EQ(summary_of(device(), k).inertia, expected);
}

TEST_P(LdlVerdict, TheToleranceDecidesWhatIsZero) {
  const SymmetricMatrix k = real_matrix({1, 1, 1, 1 + 1e-10});
  EXPECT_EQ(summary_of(device(), k).inertia, (Inertia{2, 0, 0}));
  const LdlSummary loose = summary_of(device(), k, {.zero_tolerance = 1e-8});
  EXPECT_EQ(loose.inertia, (Inertia{1, 0, 1}));
  EXPECT_EQ(loose.status, LdlStatus::singular);
  EXPECT_EQ(loose.log_abs_det, -std::numeric_limits<double>::infinity());
  const SymmetricMatrix close = real_matrix({1, 1, 1, 1 + 0x1p-52});
  EXPECT_EQ(summary_of(device(), close).inertia, (Inertia{1, 0, 1}));
  EXPECT_EQ(summary_of(device(), close, {.zero_tolerance = 0}).inertia, (Inertia{2, 0, 0}));
  EXPECT_EQ(summary_of(device(), real_matrix({0, 0, 0, 0})).inertia, (Inertia{0, 0, 2}));
}

TEST_P(LdlVerdict, QuickBatchHasAStatusForEachMatrix) {
  Context context(device());
  support::Random random(2);
  for (const Index n : {9, 50, 90, 280}) {
    std::vector matrices(6, make_symmetric(random, Family::kkt, {f64}, n));
    matrices[1].set(7, 2, std::numeric_limits<double>::quiet_NaN());
    matrices[2].set(4, 4, std::numeric_limits<double>::infinity());
    matrices[3].entries[6 * n + 3] += 1e-6;
    for (Index j = 0; j < n; ++j) matrices[4].set(5, j, 0);
    const LdlFactor factor(context, stacked(context, matrices));
    const std::vector<LdlSummary> found = factor.summaries(context);
    const auto blame = [&](int m) {
      return std::tuple(to_string(found[m].status), found[m].row, found[m].column);
    };
    EXPECT_EQ(blame(0), std::tuple("ok", -1, -1));
    EXPECT_EQ(blame(1), std::tuple("not_finite", 2, 7));
    EXPECT_EQ(blame(2), std::tuple("not_finite", 4, 4));
    EXPECT_EQ(blame(3), std::tuple("unsymmetric", 6, 3));
    EXPECT_EQ(blame(4), std::tuple("singular", 5, 5));
    EXPECT_EQ(found[5].inertia, matrices[5].inertia);
    EXPECT_FALSE(found[1].inertia || found[3].inertia);

    const Array k = stacked(context, matrices);
    Array x(context, f64, {6, n});
    const std::vector<double> errors =
        factor.solve(context, k.view().selected(1, 0), x).backward_errors(context);
    for (int m = 0; m < 6; ++m) EXPECT_EQ(errors[m] < 1e-15, m % 5 == 0) << m;
    const std::vector<double> conditions = factor.conditions(context);
    EXPECT_TRUE(std::isnan(conditions[1]) && std::isinf(conditions[4]));
    EXPECT_NEAR(conditions[5] / conditions[0], 1, 1e-9);
  }
}

// The size of the batch sets how many threads share a row, from four to a whole block.
TEST_P(LdlVerdict, EqualMatricesOfABatchGetEqualVerdicts) {
  Context context(device());
  support::Random random(5);
  for (const Index n : {40, 80, 260}) {
    const SymmetricMatrix k = make_symmetric(random, Family::graded, {f64}, n);
    const LdlFactor alone(context, stacked(context, {k}));
    const LdlSummary expected = alone.summaries(context)[0];
    const double condition = alone.conditions(context)[0];
    for (int count = 2; count * n < 50'000; count *= 2) {
      const LdlFactor factor(context, stacked(context, std::vector(count, k)));
      for (const LdlSummary& summary : factor.summaries(context)) {
        ASSERT_EQ(summary.inertia, expected.inertia) << count << " of " << k.description;
        ASSERT_NEAR(summary.growth / expected.growth, 1, 1e-9) << count;
      }
      for (const double found : factor.conditions(context)) {
        ASSERT_NEAR(found / condition, 1, 1e-6) << count;
      }
    }
  }
}

TEST_P(LdlVerdict, TellsHermitianFromSymmetric) {
  support::Random random(3);
  for (const Index n : {5, 100, 190}) {
    for (const bool conjugate : {false, true}) {
      const SymmetricMatrix k = make_symmetric(random, Family::kkt, {c128, conjugate}, n);
      EXPECT_EQ(summary_of(device(), k, {.conjugate = !conjugate}).status, LdlStatus::unsymmetric);
    }
  }
}

TEST_P(LdlVerdict, WithoutPivotsReportsBreakdownAndGrowth) {
  support::Random random(4);
  const LdlOptions none{.pivoting = Pivoting::none};
  for (const Index n : {4, 40, 120, 200}) {
    SymmetricMatrix k = make_symmetric(random, Family::definite, {f64}, n);
    EXPECT_LT(summary_of(device(), k, none).growth, 2);
    const Index weak = n / 2;
    for (Index j = 0; j <= weak; ++j) k.set(weak, j, 0);
    const LdlSummary broken = summary_of(device(), k, none);
    EXPECT_EQ(std::tuple(broken.status, broken.row), std::tuple(LdlStatus::breakdown, weak));
    EXPECT_FALSE(broken.inertia);
    k.set(weak, weak, 1e-11);
    const LdlSummary grown = summary_of(device(), k, none);
    EXPECT_EQ(grown.status, LdlStatus::unstable);
    EXPECT_GT(grown.growth, 1e8);
  }
}

TEST_P(LdlVerdict, RefinementRepairsGrowth) {
  Context context(device());
  const Array k = stacked(context, {real_matrix({1e-10, 1, 0.3, 1, 0.7, 0.1, 0.3, 0.1, 0.9})});
  const LdlFactor factor(context, k, {.pivoting = Pivoting::none});
  const Array b = stacked(context, {real_matrix({1, 2, 3, 4, 5, 6, 7, 8, 9})});
  Array x(context, f64, {1, 3, 3});
  EXPECT_GT(factor.solve(context, b, x, {.refinements = 0}).backward_errors(context)[0], 1e-10);
  EXPECT_LT(factor.solve(context, b, x, {.refinements = 4}).backward_errors(context)[0], 1e-15);
}

// The inverse of the second difference has the column sums j·(n + 1 − j)/2.
void expect_condition_estimated(Device device, Index n) {
  Context context(device);
  for (const Symmetry symmetry : symmetries) {
    SymmetricMatrix k{symmetry, n, std::vector<support::Number>(n * n)};
    const bool is_turned = symmetry.type.is_complex();
    const support::Number turn = is_turned ? std::polar(1.0, 0.7) : 1;
    for (Index i = 0; i < n; ++i) {
      k.set(i, i, symmetry.conjugate ? 2 : 2.0 * turn);
      if (i > 0) k.set(i, i - 1, turn);
    }
    const double exact = 4 * static_cast<double>((n + 1) * (n + 1)) / 8;
    const double found = ldl(context, stacked(context, {k}), {.conjugate = symmetry.conjugate})
                             .conditions(context)[0];
    EXPECT_LE(found, 1.001 * exact);
    EXPECT_GE(found, exact / 3);
  }
}

TEST_P(LdlVerdict, QuickConditionOfEachType) { expect_condition_estimated(device(), 9); }

TEST_P(LdlVerdict, EstimatesTheCondition) {
  for (const Index n : {99, 189, 269}) expect_condition_estimated(device(), n);
}

}  // namespace
}  // namespace diatile::test
