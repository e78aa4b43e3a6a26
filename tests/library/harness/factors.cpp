#include "harness/factors.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "diatile/copy.hpp"
#include "harness/data.hpp"

// The last argument is the length of the first, which Fortran passes unseen.
using Sytrf = void(const char* triangle, const int* n, void* a, const int* stride, int* pivots,
                   void* work, const int* work_size, int* info, std::size_t);
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" Sytrf ssytrf_, dsytrf_, chetrf_, zhetrf_, csytrf_, zsytrf_;

namespace diatile::test {
namespace {

using support::Number;
using Extended = std::complex<long double>;

// Unlike operator*, it does not stop to look for infinities.
Extended times(Number a, Extended b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

double larger_or_nan(double a, double b) { return a > b || std::isnan(a) ? a : b; }

Sytrf* sytrf_for(Symmetry symmetry) {
  if (!symmetry.type.is_complex()) return symmetry.type == f32 ? ssytrf_ : dsytrf_;
  if (symmetry.conjugate) return symmetry.type == c64 ? chetrf_ : zhetrf_;
  return symmetry.type == c64 ? csytrf_ : zsytrf_;
}

std::vector<Extended> product_of(const HostFactors& f, Symmetry symmetry,
                                 const std::vector<Extended>& x) {
  const Index n = std::ssize(x);
  std::vector<Extended> first(n);
  std::vector<Extended> second(n);
  std::vector<Extended> third(n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) first[j] += times(symmetry.mirrored(f.lower[i * n + j]), x[i]);
  }
  for (Index i = 0; i < n; ++i) {
    second[i] = times(f.diagonal[i], first[i]);
    if (i > 0) second[i] += times(f.subdiagonal[i - 1], first[i - 1]);
    if (i + 1 < n) second[i] += times(symmetry.mirrored(f.subdiagonal[i]), first[i + 1]);
    for (Index j = 0; j <= i; ++j) third[i] += times(f.lower[i * n + j], second[j]);
  }
  return third;
}

bool is_well_formed(const HostFactors& f, Symmetry symmetry) {
  const Index n = std::ssize(f.order);
  std::vector<Index> rows = f.order;
  std::ranges::sort(rows);
  for (Index i = 0; i < n; ++i) {
    if (rows[i] != i || (symmetry.has_inertia() && f.diagonal[i].imag() != 0)) return false;
    for (Index j = i; j < n; ++j) {
      if (f.lower[i * n + j] != Number(i == j ? 1 : 0)) return false;
    }
    const bool is_pair = f.subdiagonal[i] != 0.0;
    if (is_pair && (i + 1 == n || f.subdiagonal[i + 1] != 0.0 || f.lower[(i + 1) * n + i] != 0.0)) {
      return false;
    }
  }
  return true;
}

LdlSummary read_pivots(const HostFactors& f, Symmetry symmetry) {
  LdlSummary summary;
  Inertia inertia;
  for (std::size_t i = 0; i < f.order.size(); ++i) {
    Number determinant = f.diagonal[i];
    if (const Number off = f.subdiagonal[i]; off != 0.0) {
      determinant = determinant * f.diagonal[++i] - off * symmetry.mirrored(off);
      ++inertia.positive;
    }
    ++(determinant.real() > 0 ? inertia.positive : inertia.negative);
    summary.sign *= determinant / std::abs(determinant);
    summary.log_abs_det += std::log(std::abs(determinant));
  }
  if (symmetry.has_inertia()) summary.inertia = inertia;
  return summary;
}

void expect_right_summary(const SymmetricMatrix& k, const LdlSummary& summary) {
  if (k.inertia && k.symmetry.has_inertia()) {
    ASSERT_TRUE(summary.inertia) << to_string(summary.status);
    const Inertia found = summary.inertia.value_or(Inertia{});
    EXPECT_EQ(std::tuple(found.positive, found.negative, found.zero),
              std::tuple(k.inertia->positive, k.inertia->negative, k.inertia->zero));
  }
  if (k.inertia && k.inertia->zero > 0) {
    EXPECT_EQ(to_string(summary.status), "singular");
    EXPECT_EQ(summary.sign, 0.0);
    return;
  }
  ASSERT_EQ(to_string(summary.status), "ok");
  SymmetricMatrix precise = k;
  precise.symmetry.type = k.symmetry.type.is_complex() ? c128 : f64;
  const LdlSummary expected = read_pivots(lapack_factors(precise), k.symmetry);
  const double tolerance = k.symmetry.type.real_part() == f32 ? 0.05 : 1e-8;
  EXPECT_EQ(summary.inertia, expected.inertia);
  EXPECT_NEAR(summary.log_abs_det, expected.log_abs_det, tolerance);
  EXPECT_LT(std::abs(summary.sign - expected.sign), tolerance);
}

}  // namespace

std::vector<HostFactors> download(Context& context, const LdlFactor& factor) {
  const Extents& shape = factor.shape();
  const Extents vectors = std::span(shape.begin(), static_cast<std::size_t>(shape.size()) - 1);
  Array lower(context, factor.dtype(), shape);
  Array diagonal(context, factor.dtype(), vectors);
  Array subdiagonal(context, factor.dtype(), vectors);
  Array order(context, dtype_of<Index>, vectors);
  factor.lower(context, lower);
  factor.blocks(context, diagonal, subdiagonal);
  factor.permutation(context, order);
  for (Array* array : {&lower, &diagonal, &subdiagonal, &order}) {
    *array = copy_to(context, *array, Device::cpu());
  }
  const Index n = shape[shape.size() - 1];
  const auto part = [](const Array& array, Index matrix, Index size) {
    std::vector<Number> values(size);
    for (Index i = 0; i < size; ++i) values[i] = support::load(array, matrix * size + i);
    return values;
  };
  std::vector<HostFactors> all;
  for (Index m = 0; m * n < order.view().size(); ++m) {
    const Index* const rows = order.data<Index>() + m * n;
    all.push_back(
        {part(lower, m, n * n), part(diagonal, m, n), part(subdiagonal, m, n), {rows, rows + n}});
  }
  return all;
}

HostFactors lapack_factors(const SymmetricMatrix& k) {
  const auto n = static_cast<int>(k.n);
  const int work_size = 64 * n;
  // OpenBLAS 0.3.21's complex gemv reads one stride past a row, so each gets a spare column.
  Array a(k.symmetry.type, {k.n + 1, k.n});
  Array work(k.symmetry.type, {work_size + n});
  for (Index i = 0; i < k.n * k.n; ++i) support::store(a, i, k.at(i % n, i / n));
  std::vector<int> pivots(n);
  int info = 0;
  sytrf_for(k.symmetry)("L", &n, a.view().data(), &n, pivots.data(), work.view().data(), &work_size,
                        &info, 1);

  HostFactors f{std::vector<Number>(k.n * n), std::vector<Number>(n), std::vector<Number>(n),
                std::vector<Index>(n)};
  std::iota(f.order.begin(), f.order.end(), 0);
  // LAPACK leaves earlier columns where they were when it exchanges rows.
  for (Index first = 0; first < n;) {
    const Index end = first + (pivots[first] > 0 ? 1 : 2);
    const Index other = std::abs(pivots[first]) - 1;
    std::swap(f.order[end - 1], f.order[other]);
    for (Index j = 0; j < first; ++j) std::swap(f.lower[(end - 1) * n + j], f.lower[other * n + j]);
    if (end - first == 2) f.subdiagonal[first] = support::load(a, first * n + first + 1);
    for (; first < end; ++first) {
      f.diagonal[first] = support::load(a, first * n + first);
      f.lower[first * n + first] = 1;
      for (Index i = end; i < n; ++i) f.lower[i * n + first] = support::load(a, first * n + i);
    }
  }
  return f;
}

double norm_of(const SymmetricMatrix& k) {
  double norm = 0;
  for (Index i = 0; i < k.n; ++i) {
    double sum = 0;
    for (Index j = 0; j < k.n; ++j) sum += std::abs(k.at(i, j));
    norm = std::max(norm, sum);
  }
  return norm;
}

double factor_error(const SymmetricMatrix& k, const HostFactors& factors) {
  support::Random random(1);
  double error = 0;
  for (int trial = 0; trial < 2; ++trial) {
    std::vector<Extended> x(k.n);
    for (Extended& value : x) value = random.uniform(0.5, 1) * random.one_of({-1, 1});
    std::vector<Extended> apart = product_of(factors, k.symmetry, x);
    for (Index i = 0; i < k.n; ++i) {
      for (Index j = 0; j < k.n; ++j) {
        apart[i] -= times(k.at(factors.order[i], factors.order[j]), x[j]);
      }
      error = larger_or_nan(error, static_cast<double>(std::abs(apart[i])));
    }
  }
  return error == 0 ? 0 : error / norm_of(k);
}

double solution_error(const SymmetricMatrix& k, std::span<const Number> b,
                      std::span<const Number> x) {
  double residual = 0;
  double largest_b = 0;
  double largest_x = 0;
  for (Index i = 0; i < k.n; ++i) {
    Extended sum = b[i];
    for (Index j = 0; j < k.n; ++j) sum -= times(k.at(i, j), x[j]);
    residual = larger_or_nan(residual, static_cast<double>(std::abs(sum)));
    largest_b = std::max(largest_b, std::abs(b[i]));
    largest_x = std::max(largest_x, std::abs(x[i]));
  }
  return residual / (norm_of(k) * largest_x + largest_b);
}

void expect_right_factor(Context& context, const LdlFactor& factor,
                         const std::vector<SymmetricMatrix>& matrices) {
  const Index n = matrices.front().n;
  const Extents& shape = factor.shape();
  Array b(factor.dtype(), std::span(shape.begin(), static_cast<std::size_t>(shape.size()) - 1));
  fill(b, Data::random, n);
  Array x(context, b.dtype(), b.shape());
  const std::vector<double> errors =
      factor.solve(context, copy_to(context, b, context.device()), x).backward_errors(context);
  const std::vector<Number> given = support::values_of(b);
  const std::vector<Number> found = support::values_of(copy_to(context, x, Device::cpu()));
  const std::vector<HostFactors> factors = download(context, factor);
  const std::vector<LdlSummary> summaries = factor.summaries(context);
  ASSERT_EQ(factors.size(), matrices.size());

  const double roundoff = support::unit_roundoff(factor.dtype());
  for (std::size_t m = 0; m < matrices.size() && !testing::Test::HasFailure(); ++m) {
    const SymmetricMatrix& k = matrices[m];
    SCOPED_TRACE(k.description + ", matrix " + std::to_string(m));
    ASSERT_TRUE(is_well_formed(factors[m], k.symmetry));
    EXPECT_LE(factor_error(k, factors[m]),
              10 * std::max(factor_error(k, lapack_factors(k)), roundoff));
    expect_right_summary(k, summaries[m]);
    const double error =
        solution_error(k, std::span(given).subspan(m * n, n), std::span(found).subspan(m * n, n));
    if (summaries[m].status == LdlStatus::singular) {
      EXPECT_TRUE(std::isnan(error) && std::isnan(errors[m]));
    } else {
      EXPECT_LE(error, 8 * roundoff);
      EXPECT_NEAR(errors[m], error, 8 * roundoff);
    }
  }
}

void expect_factored(Context& context, const std::vector<SymmetricMatrix>& matrices,
                     Pivoting pivoting) {
  const LdlOptions options{.conjugate = matrices.front().symmetry.conjugate, .pivoting = pivoting};
  expect_right_factor(context, ldl(context, stacked(context, matrices), options), matrices);
}

}  // namespace diatile::test
