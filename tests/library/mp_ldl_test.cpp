// ldl and lstsq on arrays of mp::real, against exact rationals.
#include <gmock/gmock.h>

#include <numbers>

#include "harness/devices.hpp"
#include "harness/errors.hpp"
#include "harness/exact.hpp"

namespace diatile::test {
namespace {

DIATILE_ON_EACH_DEVICE(LongLdl);
DIATILE_ON_EACH_DEVICE(LongLstsq);

Exact small_integers(support::Random& random, Index rows, Index columns) {
  return {rows, columns, [&](Index, Index) { return random_integer(random, 30); }};
}

// X·diag(signs)·Xᵀ has those signs as its inertia, by Sylvester's law.
Exact with_inertia(support::Random& random, Inertia inertia) {
  const Index rank = inertia.positive + inertia.negative;
  const Exact x = small_integers(random, rank + inertia.zero, rank);
  return x.weighted({1, rank, [&](Index, Index j) { return j < inertia.positive ? 1 : -1; }}) *
         x.transposed();
}

// [0 B; Bᵀ 0].
Exact saddle(support::Random& random, Index half) {
  const Exact b = small_integers(random, half, half);
  return {2 * half, 2 * half, [&](Index i, Index j) {
            return (i < half) == (j < half) ? Rational(0)
                                            : b(std::min(i, j), std::max(i, j) - half);
          }};
}

Exact graded(support::Random& random, const Exact& k) {
  const Exact scales(1, k.rows,
                     [&](Index, Index) { return power_of_two(random.between(-900, 900)); });
  return k.weighted(scales).transposed().weighted(scales);
}

void expect_factors_multiply_back(Context& context, const LdlFactor& factor, const Exact& k) {
  const Index n = k.rows;
  const DType type = factor.dtype();
  Array lower(context, type, {n, n});
  Array parts(context, type, {2, n});
  Array on_device(context, dtype_of<Index>, {n});
  factor.lower(context, lower);
  factor.blocks(context, parts.view().selected(0, 0), parts.view().selected(0, 1));
  factor.permutation(context, on_device);
  const Array order = copy_to(context, on_device, Device::cpu());
  const Exact l = exact_of(context, lower);
  const Exact blocks = exact_of(context, parts);
  const Exact d(n, n, [&](Index i, Index j) {
    return std::abs(i - j) > 1 ? Rational(0) : blocks(std::abs(i - j), std::min(i, j));
  });
  const Exact moved(
      n, n, [&](Index i, Index j) { return k(order.data<Index>()[i], order.data<Index>()[j]); });
  EXPECT_TRUE(is_near(l * d * l.transposed(), moved,
                      l.absolute() * d.absolute() * l.transposed().absolute(), type.bits() - 7));
}

TEST_P(LongLdl, SolvesHilbertsSystemOf100RowsAt1024Bits) {
  Context context(device());
  const Index n = 100;
  const DType type = mp::real(1024);
  const auto choose = [](Index above, Index below) {
    mpz_class result;
    mpz_bin_uiui(result.get_mpz_t(), above, below);
    return result;
  };
  // The row sums of the inverse, in closed form.
  const Exact wanted(n, 1, [&](Index i, Index) {
    return Rational(((n + i) % 2 == 0 ? -1 : 1) * (i + 1) * choose(n + i, i) * choose(n, i + 1));
  });
  const Exact hilbert(n, n, [](Index i, Index j) { return Rational(1, i + j + 1); });
  const Exact ones(n, 1, [](Index, Index) { return 1; });
  ASSERT_TRUE(is_equal(hilbert * wanted, ones));
  for (const Pivoting pivoting : {Pivoting::automatic, Pivoting::none}) {
    const LdlFactor factor = ldl(context, array_of(context, hilbert, type), {.pivoting = pivoting});
    EXPECT_EQ(factor.summaries(context)[0].inertia, (Inertia{n, 0, 0}));
    Array x = array_of(context, ones, type);
    EXPECT_LT(factor.solve(context, x, x).backward_errors(context)[0], 0x1p-1020);
    // The condition number is 2⁵⁰².
    EXPECT_TRUE(is_near(exact_of(context, x), wanted, wanted, 515));
    EXPECT_NEAR(std::log2(factor.conditions(context)[0]), 502, 1);
  }
}

TEST_P(LongLdl, FactorsAndSolvesIndefiniteMatricesHoweverScaled) {
  Context context(device());
  support::Random random(1);
  for (const DType type : {mp::real(128), mp::real(576)}) {
    for (const Index half : {1, 2, 7, 35}) {
      const Exact mixed = with_inertia(random, {half, half, 0});
      const Exact pairs = saddle(random, half);
      for (const Exact& k : {mixed, pairs, graded(random, mixed)}) {
        const LdlFactor factor = ldl(context, array_of(context, k, type));
        const LdlSummary summary = factor.summaries(context)[0];
        ASSERT_EQ(to_string(summary.status), "ok");
        EXPECT_EQ(summary.inertia, (Inertia{half, half, 0}));
        EXPECT_LT(summary.growth, 1e4);
        expect_factors_multiply_back(context, factor, k);
        const Exact b = small_integers(random, k.rows, 3);
        Array x = array_of(context, b, type);
        factor.solve(context, x, x, {.refinements = 0});
        const Exact got = exact_of(context, x);
        EXPECT_TRUE(is_near(k * got, b, k.absolute() * got.absolute(), type.bits() - 16));
      }
    }
  }
}

TEST_P(LongLdl, QuickGivesEachMemberOfABatchItsOwnVerdict) {
  Context context(device());
  support::Random random(2);
  const DType type = mp::real(256);
  const std::vector<Inertia> inertias{{9, 0, 0}, {0, 9, 0}, {4, 5, 0},
                                      {6, 0, 3}, {2, 3, 4}, {0, 0, 9}};
  std::vector<Exact> batch;
  batch.reserve(inertias.size() + 1);
  for (const Inertia& inertia : inertias)
    batch.push_back(graded(random, with_inertia(random, inertia)));
  batch.push_back(with_inertia(random, {9, 0, 0}));
  batch.back()(5, 2) += 1;
  const LdlFactor factor = ldl(context, array_of(context, batch, type));
  const std::vector summaries = factor.summaries(context);
  Array x = array_of(context, small_integers(random, 7, 9), type);
  const std::vector errors = factor.solve(context, x, x).backward_errors(context);
  for (std::size_t i = 0; i < inertias.size(); ++i) {
    EXPECT_EQ(summaries[i].inertia, inertias[i]) << i;
    EXPECT_EQ(to_string(summaries[i].status), i < 3 ? "ok" : "singular");
    EXPECT_TRUE(i < 3 ? errors[i] < 0x1p-250 : std::isnan(errors[i])) << i;
  }
  EXPECT_EQ(std::tuple(to_string(summaries[6].status), summaries[6].row, summaries[6].column),
            std::tuple("unsymmetric", 5, 2));
  EXPECT_EQ(texts_of(context, x).back(), "nan");
}

TEST_P(LongLdl, ScalingDoesNotFoolItWhereRowsLeanOnOneColumn) {
  Context context(device());
  support::Random random(5);
  const Rational a = power_of_two(1000);
  const Exact k{{0, a, a}, {a, 0, 1}, {a, 1, 0}};
  for (const Exact& scaled : {k, graded(random, k), graded(random, k)}) {
    EXPECT_EQ(ldl(context, array_of(context, scaled, mp::real(128))).summaries(context)[0].inertia,
              (Inertia{1, 2, 0}));
  }
}

TEST_P(LongLdl, ReportsDeterminantBreakdownAndWhatIsNotFinite) {
  Context context(device());
  const DType type = mp::real(128);
  const auto summary_of = [&](const std::vector<std::string>& k, const LdlOptions& options) {
    return ldl(context, parsed(context, k, type, {2, 2}), options).summaries(context)[0];
  };
  const LdlSummary pair =
      summary_of({"1", "nan", "1e1000", "2e1999"}, {.triangle = Triangle::lower});
  EXPECT_EQ(pair.sign, -1.0);
  EXPECT_NEAR(pair.log_abs_det, 2000 * std::numbers::ln10 + std::log(0.8), 1e-9);
  EXPECT_EQ(to_string(summary_of({"1", "nan", "1", "3"}, {}).status), "not_finite");
  EXPECT_EQ(to_string(summary_of({"0", "1", "1", "0"}, {.pivoting = Pivoting::none}).status),
            "breakdown");
  EXPECT_EQ(to_string(summary_of({"1e-30", "1", "1", "1"}, {.pivoting = Pivoting::none}).status),
            "unstable");
  EXPECT_EQ(to_string(summary_of({"1", "1", "1", "1.000001"}, {.zero_tolerance = 1e-5}).status),
            "singular");
  EXPECT_EQ(ldl(context, Array(context, type, {0, 0})).summaries(context)[0].inertia, Inertia{});
  EXPECT_TRUE(ldl(context, Array(context, type, {0, 3, 3})).conditions(context).empty());
  DIATILE_EXPECT_ERROR(TypeError, "convert it to an mp::real",
                       ldl(context, Array(context, mp::integer(128), {2, 2})));
}

TEST_P(LongLstsq, RoundsTheExactSolutionOfNearlyDependentColumns) {
  Context context(device());
  support::Random random(3);
  const DType type = mp::real(256);
  Exact x = small_integers(random, 40, 5);
  for (Index i = 0; i < x.rows; ++i) x(i, 4) = x(i, 0) - x(i, 2) + x(i, 4) * power_of_two(-200);
  const Exact y = small_integers(random, 40, 2);
  const Exact w = small_integers(random, 1, 40).absolute();
  const Exact model(40, 6, [&](Index i, Index j) { return j == 0 ? Rational(1) : x(i, j - 1); });
  for (const double ridge : {0.0, 0x1p60}) {
    const Exact left = model.transposed().weighted(w);
    const Exact g =
        left * model + Exact(6, 6, [&](Index i, Index j) { return i == j && i > 0 ? ridge : 0; });
    const Exact wanted = solved(g, left * y);
    Array beta(context, type, {6, 2});
    const LstsqSummary summary =
        lstsq(context, array_of(context, x, type), array_of(context, y, type),
              array_of(context, w, type).view().selected(0, 0), beta,
              {.intercept = true, .ridge = ridge});
    ASSERT_EQ(to_string(summary.status), "ok");
    EXPECT_EQ(summary.digits, 77.0);
    EXPECT_TRUE(is_near(exact_of(context, beta), wanted, wanted, 255));

    const Exact inverse = solved(g, {6, 6, [](Index i, Index j) { return i == j ? 1 : 0; }});
    const Exact residuals = (y + -1 * (model * wanted)).transposed();
    const Rational squares = (residuals.weighted(w) * residuals.transposed())(1, 1);
    Rational freedom = 34;
    for (Index j = 1; j < 6; ++j) freedom += ridge * inverse(j, j);
    EXPECT_DOUBLE_EQ(summary.degrees_of_freedom, freedom.get_d());
    EXPECT_DOUBLE_EQ(summary.residual_norms[1], std::sqrt(squares.get_d()));
    EXPECT_DOUBLE_EQ(summary.standard_errors[11],
                     std::sqrt(Rational(squares / freedom * inverse(5, 5)).get_d()));
  }
}

TEST_P(LongLstsq, RaisesItsOwnPrecisionForAPolynomialThatF64CannotFit) {
  Context context(device());
  support::Random random(4);
  const int degree = 24;
  const Exact x(40, 1, [](Index i, Index) { return 1000 + i; });
  const Exact y = small_integers(random, 40, 1);
  Exact model(40, degree + 1);
  for (Index i = 0; i < 40; ++i) {
    for (Index j = 0; j <= degree; ++j)
      model(i, j) = j == 0 ? Rational(1) : model(i, j - 1) * x(i, 0);
  }
  const Exact wanted = solved(model.transposed() * model, model.transposed() * y);
  const auto doubles = [&](const Exact& exact) {
    return convert_to(context, array_of(context, exact, mp::real(128)), f64);
  };
  Array in_place = doubles(y);
  const View beta = in_place.view().sliced(0, 0, degree + 1);
  const LstsqSummary summary =
      lstsq(context, doubles(x), in_place, std::nullopt, beta, {.degree = degree});
  ASSERT_EQ(to_string(summary.status), "ok");
  EXPECT_GT(summary.precision, 400);
  EXPECT_EQ(summary.digits, 15.9);
  EXPECT_TRUE(
      is_near(exact_of(context, convert_to(context, beta, mp::real(128))), wanted, wanted, 52));
}

TEST_P(LongLstsq, KeepsFiguresThatLieFarBelowTheRest) {
  Context context(device());
  const DType type = mp::real(128);
  const Array x = parsed(context, {"0", "2", "4"}, type, {3});
  Array beta(context, type, {2});
  const LstsqSummary pinned =
      lstsq(context, x, parsed(context, {"5", "9", "14"}, type, {3}),
            parsed(context, {"1e300", "1", "1"}, type, {3}), beta, {.intercept = true});
  EXPECT_THAT(texts_of(context, beta), testing::ElementsAre("5", "2.2"));
  EXPECT_DOUBLE_EQ(pinned.residual_norms[0], std::sqrt(0.2));

  const Array identity = parsed(context, {"1", "0", "0", "1"}, type, {2, 2});
  const Array y = parsed(context, {"1", "1e-300"}, type, {2});
  EXPECT_EQ(lstsq(context, identity, y, std::nullopt, beta).digits, 38.5);
  EXPECT_THAT(texts_of(context, beta), testing::ElementsAre("1", "1e-300"));

  // One row: the residual and the degrees of freedom are both ridge / (|x|² + ridge).
  const LstsqSummary shrunk = lstsq(context, parsed(context, {"3", "4"}, type, {1, 2}),
                                    y.view().sliced(0, 0, 1), std::nullopt, beta, {.ridge = 1e-58});
  EXPECT_DOUBLE_EQ(shrunk.residual_norms[0], 1e-58 / 25);
  EXPECT_DOUBLE_EQ(shrunk.degrees_of_freedom, 1e-58 / 25);
}

TEST_P(LongLstsq, FindsExactZerosAndNamesEachFault) {
  Context context(device());
  const DType type = mp::real(128);
  Array beta(context, type, {3});
  const auto fit = [&](const std::vector<std::string>& x, const std::vector<std::string>& y,
                       const LstsqOptions& options) {
    const Index rows = std::ssize(y);
    const LstsqSummary summary =
        lstsq(context, parsed(context, x, type, {rows, std::ssize(x) / rows}),
              parsed(context, y, type, {rows}), std::nullopt, beta, options);
    return std::tuple(std::string(to_string(summary.status)), summary.row, summary.column);
  };
  EXPECT_EQ(fit({"1", "2", "3", "7"}, {"4", "13", "28", "148"}, {.degree = 2}),
            std::tuple("ok", -1, -1));
  EXPECT_THAT(texts_of(context, beta), testing::ElementsAre("1", "0", "3"));
  EXPECT_EQ(fit({"0", "2", "-0", "2"}, {"1", "2", "3", "4"}, {.degree = 2}),
            std::tuple("rank_deficient", -1, 2));
  EXPECT_EQ(fit({"1", "0.1", "3", "0.3", "7", "0.7"}, {"1", "2", "3"}, {.intercept = true}),
            std::tuple("rank_deficient", -1, 2));
  EXPECT_EQ(fit({"1", "2"}, {"1", "2"}, {.degree = 2}), std::tuple("too_few_rows", -1, -1));
  EXPECT_EQ(fit({"1", "2", "3"}, {"1", "inf", "3"}, {.degree = 2}),
            std::tuple("y_not_finite", 1, 0));
  EXPECT_THAT(texts_of(context, beta), testing::Each("nan"));

  const Array tiny = parsed(context, {"1e-400", "2e-400", "4e-400", "9e-400"}, type, {4});
  const Array points = parsed(context, {"1", "2", "3", "4"}, type, {4});
  EXPECT_THAT(lstsq(context, points, tiny, std::nullopt, beta, {.degree = 2}).residual_norms,
              testing::ElementsAre(testing::IsNan()));
}

}  // namespace
}  // namespace diatile::test
