// lstsq against problems whose exact answers are known by construction.
#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>

#include "core/dispatch.hpp"
#include "harness/devices.hpp"
#include "harness/errors.hpp"
#include "ops/lstsq/decimals.hpp"
#include "ops/lstsq/problem.hpp"
#include "support/random.hpp"

namespace diatile::test::least_squares {
namespace {

using Exact = std::complex<long double>;
using detail::lstsq::Plan;

struct Grid {
  Index rows = 0, columns = 0;
  std::vector<Exact> values = std::vector<Exact>(rows * columns);

  Exact& at(Index row, Index column) { return values[row * columns + column]; }
};

Grid column_of(std::initializer_list<long double> values) {
  return {std::ssize(values), 1, {values.begin(), values.end()}};
}

struct Data {
  Grid x, y;
  Grid weights{};  // Or none.
  LstsqOptions options{};
};

struct Fitted {
  LstsqSummary summary;
  Grid beta;
  std::string method;
};

Array placed(Context& context, const Grid& grid, DType type) {
  Array host(type, {grid.rows, grid.columns});
  detail::dispatch_floating(type, [&]<class T>() {
    std::ranges::transform(grid.values, host.data<T>(), [](const Exact& value) {
      if constexpr (detail::is_complex<T>) {
        return T(value);
      } else {
        return static_cast<T>(value.real());
      }
    });
  });
  return copy_to(context, host, context.device());
}

Grid grid_of(Context& context, const ConstView& view) {
  Array host(view.dtype(), view.shape());
  copy(context, view, host);
  return detail::dispatch_floating(view.dtype(), [&]<class T>() -> Grid {
    return {view.extent(0), view.extent(1), {host.data<T>(), host.data<T>() + view.size()}};
  });
}

Fitted fit_on(Context& context, const Data& data, DType type, const Plan& plan) {
  const Array x = placed(context, data.x, type);
  const Array y = placed(context, data.y, type);
  const Array weights = placed(context, data.weights, type.real_part());
  detail::lstsq::Problem problem{x, y, {}, data.options};
  if (data.weights.columns > 0) problem.weights = weights.view().selected(1, 0);
  Array beta(context, type,
             {detail::lstsq::count_coefficients(x.shape(), data.options), data.y.columns});
  LstsqSummary summary = solve(context, problem, beta, plan);
  const std::string method(context.last_method());
  return {std::move(summary), grid_of(context, beta), method};
}

Fitted fit_on(Device device, const Data& data, DType type = f64) {
  Context context(device);
  return fit_on(context, data, type, detail::lstsq::plan_for(context));
}

// X = 3·H·U, where H has Walsh functions for columns and U is 1 on the diagonal and `coupling`
// above it. The residual is another Walsh function, and weights are constant over each period, so
// both stay orthogonal. The condition number is about couplingⁿ, and every entry is a whole number.
struct Known {
  Data data;
  Grid beta;
  std::vector<long double> errors, norms;

  Known(Index periods, Index n, Index responses, Exact coupling, bool is_weighted) {
    const auto period = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(n + 1)));
    const Index m = periods * period;
    const bool is_complex = coupling.imag() != 0;
    support::Random random(m + n);
    data = {{m, n}, {m, responses}, {m, is_weighted}};
    beta = {n, responses};
    for (Exact& value : beta.values) {
      value = Exact(random.between(1, 99), is_complex ? random.between(-99, 99) : 0);
    }
    long double total = 0;
    long double weight = 1;
    for (Index i = 0; i < m; ++i) {
      // Weights make every sum round. The second period has none.
      if (is_weighted && i % period == 0) {
        weight = i == period ? 0 : static_cast<float>(random.uniform(0.1, 30));
      }
      if (is_weighted) data.weights.at(i, 0) = weight;
      total += weight;
      const auto walsh = [&](Index j) {
        const Exact turn = is_complex && i % 3 == 0 ? Exact(0, 1) : Exact(1);
        return std::popcount(static_cast<std::uint64_t>(i & j)) % 2 == 0 ? turn : -turn;
      };
      for (Index j = 0; j < n; ++j) {
        const Exact entry = walsh(j) + (j > 0 ? coupling * walsh(j - 1) : 0);
        data.x.at(i, j) = 3.0L * entry;
        for (Index k = 0; k < responses; ++k) data.y.at(i, k) += entry * beta.at(j, k);
      }
      for (Index k = 0; k < responses; ++k) data.y.at(i, k) += (7.0L + k) * walsh(n);
    }
    for (Exact& value : beta.values) value /= 3;

    const Index freedom = m - (is_weighted && periods > 1 ? period : 0) - n;
    for (Index k = 0; k < responses; ++k) norms.push_back((7 + k) * std::sqrt(total));
    for (Index j = 0; j < n; ++j) {
      long double row_of_inverse = 0;
      for (Index i = j; i < n; ++i) row_of_inverse += std::pow(std::norm(coupling), i - j);
      for (const long double norm : norms) {
        errors.push_back(norm * std::sqrt(row_of_inverse / (9 * total) / freedom));
      }
    }
  }
};

double worst_error(const Grid& found, const Grid& wanted) {
  EXPECT_EQ(found.values.size(), wanted.values.size());
  long double worst = 0;
  for (std::size_t i = 0; i < std::min(found.values.size(), wanted.values.size()); ++i) {
    if (found.values[i] == wanted.values[i]) continue;
    const long double error = std::abs((found.values[i] - wanted.values[i]) / wanted.values[i]);
    if (!(error <= worst)) worst = std::isnan(error) ? INFINITY : error;
  }
  return static_cast<double>(worst);
}

double worst_error(const std::vector<double>& found, const std::vector<long double>& wanted) {
  return worst_error(Grid{0, 0, {found.begin(), found.end()}},
                     Grid{0, 0, {wanted.begin(), wanted.end()}});
}

void expect_right(const Fitted& fitted, const Known& known, DType type) {
  const bool is_single = type.real_part() == f32;
  ASSERT_EQ(to_string(fitted.summary.status), "ok");
  EXPECT_LE(worst_error(fitted.beta, known.beta), std::pow(10, -fitted.summary.digits));
  EXPECT_GE(fitted.summary.digits, is_single ? 7.1 : 15.8);
  EXPECT_LE(worst_error(fitted.summary.residual_norms, known.norms), is_single ? 1e-9 : 3e-16);
  EXPECT_LE(worst_error(fitted.summary.standard_errors, known.errors), 1e-9);
}

void expect_fault(const Fitted& fitted, std::string_view status, Index row, Index column) {
  EXPECT_EQ(to_string(fitted.summary.status), status);
  EXPECT_EQ(fitted.summary.row, row);
  EXPECT_EQ(fitted.summary.column, column);
  EXPECT_EQ(fitted.summary.digits, 0);
  for (const Exact& value : fitted.beta.values) EXPECT_TRUE(std::isnan(value.real()));
  EXPECT_TRUE(std::isnan(fitted.summary.standard_errors.at(0)));
}

Exact coupling_for(DType type) { return type.is_complex() ? Exact(0, 1) : Exact(1); }

DIATILE_ON_EACH_DEVICE(Lstsq);

TEST_P(Lstsq, EachTypeAndMethodGivesTheRoundedExactAnswer) {
  Context context(device());
  for (const DType type : {f32, f64, c64, c128}) {
    for (const auto& [periods, n, responses] :
         {std::array<Index, 3>{3, 1, 1}, {5, 7, 3}, {21, 37, 2}, {1001, 3, 1}}) {
      const Known known(periods, n, responses, coupling_for(type), periods != 5);
      for (const std::string method : {"gram", "double-double"}) {
        SCOPED_TRACE(to_string(type) + " " + std::to_string(n) + " " + method);
        Plan plan = detail::lstsq::plan_for(context);
        plan.small_work = method == "gram" ? 0 : 1e30;
        const Fitted fitted = fit_on(context, known.data, type, plan);
        EXPECT_EQ(fitted.method, method);
        expect_right(fitted, known, type);
      }
    }
  }
}

TEST_P(Lstsq, ChunksSlabsAndPacksOfAnySizeAgree) {
  Context context(device());
  for (const DType type : {f32, c128}) {
    const Known known(311, 9, 2, coupling_for(type), true);
    for (const Plan& plan : {Plan{1, 256, true, 0}, Plan{300'000, 256, false, 0},
                             Plan{300'000, 512, true, 1e30}, Plan{1 << 25, 1024, false, 1e30}}) {
      expect_right(fit_on(context, known.data, type, plan), known, type);
    }
  }
}

TEST_P(Lstsq, TallAndWideProblemsTakeTheFastMethodAndRepeatTheirBits) {
  for (const auto& [periods, n] : {std::array<Index, 2>{50'001, 7}, {3, 200}}) {
    const Known known(periods, n, 1, 1, true);
    const Fitted fitted = fit_on(device(), known.data);
    EXPECT_EQ(fitted.method, "gram");
    expect_right(fitted, known, f64);
    EXPECT_EQ(fit_on(device(), known.data).summary.standard_errors, fitted.summary.standard_errors);
  }
}

TEST_P(Lstsq, TheDigitsAreHonestAtEveryConditionNumber) {
  for (const DType type : {f64, c128}) {
    for (const Index periods : {5, 301}) {
      for (Index n = 2; n <= 22; ++n) {
        SCOPED_TRACE(to_string(type) + " " + std::to_string(periods) + " " + std::to_string(n));
        const Known known(periods, n, 1, type == f64 ? Exact(7) : Exact(5, -5), true);
        const Fitted fitted = fit_on(device(), known.data, type);
        const double condition = std::pow(7, n - 1);
        if (fitted.summary.status == LstsqStatus::rank_deficient) {
          EXPECT_GT(condition, 1e13);
          continue;
        }
        EXPECT_LT(condition, 1e16);
        EXPECT_LE(worst_error(fitted.beta, known.beta), std::pow(10, -fitted.summary.digits));
        EXPECT_GE(fitted.summary.digits, std::min(15.0, 29 - 2 * std::log10(condition)));
        EXPECT_LE(worst_error(fitted.summary.standard_errors, known.errors), 1e-5);
        EXPECT_EQ(fitted.summary.status == LstsqStatus::ok, fitted.summary.digits >= 8);
      }
    }
  }
}

TEST_P(Lstsq, ScalesNearTheEndsOfTheRangeLoseNothing) {
  for (const Index periods : {3, 2001}) {
    Known known(periods, 6, 1, 1, true);
    for (Index j = 0; j < 6; ++j) {
      const long double scale = std::ldexp(1.0L, static_cast<int>(j * 380 - 950));
      for (Index i = 0; i < known.data.x.rows; ++i) known.data.x.at(i, j) *= scale;
      known.beta.at(j, 0) /= scale;
      known.errors[j] /= scale;
    }
    for (Exact& weight : known.data.weights.values) weight *= 0x1p-900L;
    known.norms[0] *= 0x1p-450L;
    known.data.x.at(8, 0) = known.data.y.at(9, 0) = 1e308;  // These rows have no weight.
    expect_right(fit_on(device(), known.data), known, f64);
  }
}

TEST_P(Lstsq, PolynomialsAreFormedBeyondThePrecisionOfTheType) {
  // Σ (−1)ⁱ·C(9, i)·p(i) is 0 for any p below degree 9, so those terms are the residual.
  constexpr long double step = 1025;  // The powers of x then have more than 53 bits.
  constexpr long double first = 11;
  for (const Exact unit : {Exact(step), Exact(step, -2 * step)}) {
    Data data{{10, 1}, {10, 1}, {}, {.degree = 8}};
    Index binomial = 1;
    for (Index i = 0; i < 10; ++i) {
      data.x.at(i, 0) = unit * (first + i);
      data.y.at(i, 0) = binomial + i * i * i * i * i * i * i * i;
      binomial = -binomial * (9 - i) / (i + 1);
    }
    Grid wanted{9, 1};  // It becomes (x / unit − first)⁸.
    wanted.at(0, 0) = 1;
    for (int power = 0; power < 8; ++power) {
      for (Index j = 8; j >= 0; --j) {
        wanted.at(j, 0) = -first * wanted.at(j, 0) + (j > 0 ? wanted.at(j - 1, 0) / unit : 0);
      }
    }
    const Fitted fitted = fit_on(device(), data, unit.imag() == 0 ? f64 : c128);
    EXPECT_GE(fitted.summary.digits, 15);
    EXPECT_LE(worst_error(fitted.beta, wanted), 2e-16);
  }
}

TEST_P(Lstsq, QuickExactFitHasExactZeros) {
  for (const Index rows : {5, 100'000}) {
    Data data{{rows, 1}, {rows, 2}, {}, {.degree = 2}};
    for (Index i = 0; i < rows; ++i) {
      data.x.at(i, 0) = 3 * i;
      data.y.at(i, 0) = i;
    }
    const Fitted fitted = fit_on(device(), data);
    EXPECT_EQ(fitted.beta.values, (std::vector<Exact>{0, 0, 1.0 / 3, 0, 0, 0}));
    EXPECT_EQ(fitted.summary.residual_norms, (std::vector<double>{0, 0}));
    EXPECT_GE(fitted.summary.digits, 12);
  }
}

TEST_P(Lstsq, ASmallCoefficientIsNotTakenForZero) {
  for (const Index rows : {2, 80'000}) {
    // Each column has half of the rows to itself.
    const auto halves = [&](long double response, long double weight) {
      Data data{{rows, 2}, {rows, 1}, {rows, 1}};
      for (Index i = 0; i < rows; ++i) {
        data.x.at(i, i % 2) = 3;
        data.y.at(i, 0) = i % 2 == 0 ? 1 : response;
        data.weights.at(i, 0) = i % 2 == 0 ? 1 : weight;
      }
      return data;
    };
    for (const auto& [response, weight] : {std::pair{0x1p-130L, 1.0L}, {1.0L, 0x1p-260L}}) {
      const Fitted fitted = fit_on(device(), halves(response, weight));
      EXPECT_LE(worst_error(fitted.beta, column_of({1 / 3.0L, response / 3})), 1e-13);
    }
    Data data = halves(1, 1);
    data.options.ridge = 0x1p300;
    const Fitted shrunk = fit_on(device(), data);
    const long double wanted = 0x1.8p-300L * rows;
    EXPECT_LE(worst_error(shrunk.beta, column_of({wanted, wanted})), 1.2e-16);
    EXPECT_GE(shrunk.summary.digits, 15.8);
  }
}

TEST_P(Lstsq, WhatUnderflowHidesIsNotClaimed) {
  // Scaled by its largest entry, the response that counts is 1e-400.
  const Fitted fitted =
      fit_on(device(), {column_of({1, 1}), column_of({1e300, 1e-100}), column_of({1e-300, 1e300})});
  EXPECT_LE(worst_error(fitted.beta, column_of({1e-100})), std::pow(10, -fitted.summary.digits));
}

TEST_P(Lstsq, TheRidgeShrinksAllButTheIntercept) {
  // Columns ±2 and a copy: G is diag(m) ⊕ [4m + λ, 4m; 4m, 4m + λ], and y is 5 ± 3 and a residual.
  for (const Index m : {4, 40'000}) {
    const long double ridge = 2.0L * m;
    Data data{{m, 2}, {m, 1}, {}, {.intercept = true, .ridge = static_cast<double>(ridge)}};
    for (Index i = 0; i < m; ++i) {
      data.x.at(i, 0) = data.x.at(i, 1) = i % 2 == 0 ? 2 : -2;
      data.y.at(i, 0) = (i % 2 == 0 ? 8 : 2) + (i % 4 < 2 ? 1 : -1);
    }
    const Fitted fitted = fit_on(device(), data);
    EXPECT_LE(worst_error(fitted.beta, column_of({5, 0.6L, 0.6L})), 1.2e-16);
    const long double freedom = m - 1.8L;
    const long double squares = 1.36L * m;
    EXPECT_LE(std::abs(fitted.summary.degrees_of_freedom / freedom - 1), 1e-14);
    EXPECT_LE(worst_error(fitted.summary.residual_norms, {std::sqrt(squares)}), 3e-16);
    const long double error = std::sqrt(squares / freedom / m);
    EXPECT_LE(worst_error(fitted.summary.standard_errors,
                          {error, error * std::sqrt(0.3L), error * std::sqrt(0.3L)}),
              1e-13);
  }
  // With one row, β = x·y / (|x|² + λ).
  const Fitted wide = fit_on(device(), {{1, 3, {1, 2, 3}}, column_of({5}), {}, {.ridge = 1}});
  EXPECT_LE(worst_error(wide.beta, column_of({1 / 3.0L, 2 / 3.0L, 1})), 1.2e-16);
}

TEST_P(Lstsq, ADependentColumnIsNamed) {
  for (const DType type : {f32, f64, c64, c128}) {
    for (const Index periods : {3, 1501}) {
      SCOPED_TRACE(to_string(type) + " " + std::to_string(periods));
      Data data = Known(periods, 6, 1, coupling_for(type), true).data;
      support::Random random(1);
      for (Exact& value : data.x.values) value *= random.uniform(1, 2);
      for (Index i = 0; i < data.x.rows; ++i) {
        data.x.at(i, 4) = 0.1L * data.x.at(i, 0) - 7.3L * data.x.at(i, 2);  // Then rounded.
      }
      expect_fault(fit_on(device(), data, type), "rank_deficient", -1, 4);
      data.options.intercept = true;
      for (Index i = 0; i < data.x.rows; ++i) data.x.at(i, 2) = 0.1;
      expect_fault(fit_on(device(), data, type), "rank_deficient", -1, 3);
      for (Index i = 0; i < data.x.rows; ++i) data.x.at(i, 0) = data.weights.at(i, 0) == 0.0L;
      expect_fault(fit_on(device(), data, type), "rank_deficient", -1, 1);
    }
  }
}

TEST_P(Lstsq, BadEntriesAreLocated) {
  for (const DType type : {f32, c128}) {
    const Data good = Known(401, 3, 2, coupling_for(type), true).data;
    const Index last = good.x.rows - 1;
    Data data = good;
    data.y.at(last, 1) = type == f32 ? Exact(-INFINITY) : Exact(1, INFINITY);
    expect_fault(fit_on(device(), data, type), "y_not_finite", last, 1);
    data.x.at(5, 2) = data.x.at(1300, 2) = NAN;  // The first has no weight.
    expect_fault(fit_on(device(), data, type), "x_not_finite", 5, 2);
    for (const float weight : {-1e-30F, NAN, INFINITY}) {
      data = good;
      data.weights.at(1025, 0) = weight;
      expect_fault(fit_on(device(), data, type), "bad_weight", 1025, -1);
    }
    std::fill(data.weights.values.begin() + 2, data.weights.values.end(), 0);
    expect_fault(fit_on(device(), data, type), "too_few_rows", -1, -1);
  }
}

TEST_P(Lstsq, ACoefficientOutsideTheTypeIsReported) {
  expect_fault(fit_on(device(), {column_of({1e-30}), column_of({1e30})}, f32), "out_of_range", -1,
               0);
  expect_fault(fit_on(device(), {column_of({1e300}), column_of({1e-300})}), "out_of_range", -1, 0);
  const Fitted subnormal = fit_on(device(), {column_of({3}), column_of({0x1p-1060})});
  EXPECT_EQ(to_string(subnormal.summary.status), "inaccurate");
  EXPECT_LE(worst_error(subnormal.beta, column_of({0x1p-1060L / 3})),
            std::pow(10, -subnormal.summary.digits));
}

TEST_P(Lstsq, EmptyAndSquareShapes) {
  EXPECT_EQ(fit_on(device(), {{2, 0}, column_of({3, 4})}).summary.residual_norms.at(0), 5);
  EXPECT_EQ(fit_on(device(), {{2, 0}, column_of({3, 4}), {}, {true}}).beta.values.at(0), 3.5L);
  EXPECT_EQ(fit_on(device(), {column_of({1, 2}), {2, 0}}).summary.status, LstsqStatus::ok);
  expect_fault(fit_on(device(), {{0, 2}, {0, 1}}), "too_few_rows", -1, -1);
  EXPECT_EQ(fit_on(device(), {{0, 70}, {0, 1}, {}, {.ridge = 1}}).beta.values,
            std::vector<Exact>(70));
  const Fitted square = fit_on(device(), {{2, 2, {1, 2, 3, 4}}, column_of({5, 6})});
  EXPECT_EQ(square.beta.values, (std::vector<Exact>{-4, 4.5}));
  EXPECT_EQ(square.summary.degrees_of_freedom, 0);
  EXPECT_TRUE(std::isnan(square.summary.standard_errors.at(1)));
}

TEST_P(Lstsq, ViewsMayBeStridedConjugatedAndOverlapping) {
  Context context(device());
  Known known(7, 5, 2, {0, 1}, false);
  const Index m = known.data.x.rows;
  Array wide(context, c128, {10, m});
  const View x = wide.view().sliced(0, 1, 10, 2).adjoint();
  copy(context, placed(context, known.data.x, c128), x);
  Array y = placed(context, known.data.y, c128);
  const View beta = y.view().sliced(0, 0, 5).conjugated();
  const LstsqSummary summary = lstsq(context, x, y.view().selected(1, 1), {}, beta.selected(1, 1));
  Grid found = grid_of(context, beta);
  EXPECT_EQ(summary.status, LstsqStatus::ok);
  for (Index j = 0; j < 5; ++j)
    EXPECT_LE(std::abs(found.at(j, 1) / known.beta.at(j, 1) - 1.0L), 2e-16);
}

TEST_P(Lstsq, MisuseIsNamed) {
  Context context(device());
  const Array x(context, f64, {5, 2});
  const Array y(context, f64, {5});
  Array two(context, f64, {2});
  Array single(context, f32, {5});
  DIATILE_EXPECT_ERROR(ValueError, "y has 2 rows, but x has 5", lstsq(context, x, two, {}, two));
  DIATILE_EXPECT_ERROR(TypeError, "y is f32, but x is f64", lstsq(context, x, single, {}, two));
  DIATILE_EXPECT_ERROR(TypeError, "weights is f32", lstsq(context, x, y, single.view(), two));
  DIATILE_EXPECT_ERROR(ValueError, "a vector of 5", lstsq(context, x, y, x.view(), two));
  DIATILE_EXPECT_ERROR(ValueError, "must be 3", lstsq(context, x, y, {}, two, {.intercept = true}));
  DIATILE_EXPECT_ERROR(ValueError, "one column", lstsq(context, x, y, {}, two, {.degree = 1}));
  DIATILE_EXPECT_ERROR(ValueError, "degree is -1", lstsq(context, y, y, {}, two, {.degree = -1}));
  DIATILE_EXPECT_ERROR(ValueError, "ridge is -1", lstsq(context, x, y, {}, two, {.ridge = -1}));
  DIATILE_EXPECT_ERROR(ValueError, "a vector or a matrix",
                       lstsq(context, Array(context, f64, {1, 5, 2}), y, {}, two));
}

TEST(DecimalRemainders, RestoreShortDecimalsAndLeaveOtherNumbers) {
  const std::vector<long double> decimals{0.1L, -6.860120914L, 1.23456789012345e-200L, 7e250L, 12};
  std::vector<double> numbers(decimals.begin(), decimals.end());
  numbers.insert(numbers.end(), {0, 0.1 + 0.2, INFINITY});
  const Array remainders = detail::lstsq::decimal_remainders(
      vector_view(Device::cpu(), numbers.data(), std::ssize(numbers)));
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const long double wanted = i < decimals.size() ? decimals[i] - numbers[i] : 0;
    const long double bound = i < decimals.size() ? std::abs(decimals[i]) * 0x1p-63L : 0;
    EXPECT_LE(std::abs(remainders.data<double>()[i] - wanted), bound) << i;
  }
}

}  // namespace
}  // namespace diatile::test::least_squares
