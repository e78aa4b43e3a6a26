#include "lattice/lll/precise.hpp"

#include <algorithm>
#include <cmath>

#include "core/operation.hpp"
#include "diatile/copy.hpp"
#include "lattice/lll/integers.hpp"

namespace diatile::detail::lattice {
namespace {

GramSchmidt orthogonalise(Context& context, const ConstView& matrix, bool is_gram, Index accuracy,
                          double doubt) {
  const double margin = 24 + 2 * std::log2(static_cast<double>(matrix.extent(0)));
  const double precision = static_cast<double>(accuracy) + margin + 2 * doubt;
  const GsoOptions options{is_gram, static_cast<int>(std::min<Index>(accuracy, mp::most_bits)),
                           static_cast<int>(std::min<double>(precision, mp::most_bits))};
  if (!context.device().is_cuda()) return gso(context, matrix, options);
  return gso(context, copy_to(context, matrix, context.device()), options);
}

// x·2^power, toward zero.
void set_scaled(big::Integer& to, const big::Number& x, Index power) {
  if (x.is_zero()) return mpz_set_ui(to, 0);
  mpz_t fraction;
  mpz_roinit_n(fraction, x.limbs, x.is_negative ? -x.size : x.size);
  const Index shift = x.exponent + power - Index{64} * x.size;
  (shift < 0 ? mpz_tdiv_q_2exp : mpz_mul_2exp)(to, fraction, std::abs(shift));
}

}  // namespace

Precise::Precise(const Job& job, const ConstView& matrix, bool is_gram, Index accuracy,
                 double doubt)
    : Precise(job.dense(2 * matrix.extent(0)),
              orthogonalise(job.dense(2 * matrix.extent(0)), matrix, is_gram, accuracy, doubt)) {}

Precise::Precise(Context& context, const GramSchmidt& result)
    : logs(result.profile()),
      good_bits(result.good_bits()),
      mu_(copy_to(context, result.coefficients(), Device::cpu())),
      squared_norms_(copy_to(context, result.squared_norms(), Device::cpu())),
      mu_grid_(big::only_matrix(mu_)) {}

bool Precise::is_independent() const { return std::ranges::count(logs, -HUGE_VAL) == 0; }

double Precise::rough_mu(Index i, Index j, Index power) const {
  const big::Number x = mu(i, j);
  if (x.is_zero()) return 0;
  const auto top = static_cast<double>(x.limbs[x.size - 1]);
  const Index exponent = std::clamp<Index>(x.exponent + power - 64, -2000, 2000);
  return std::ldexp(x.is_negative ? -top : top, static_cast<int>(exponent));
}

Index Precise::largest_mu_bits() const {
  Index most = 0;
  for (Index i = 0; i < size(); ++i) {
    for (Index j = 0; j < i; ++j)
      most = mu(i, j).is_zero() ? most : std::max(most, mu(i, j).exponent);
  }
  return most;
}

// Each row meets the rows before it as they were given, so rows do not wait for each other.
Digits Precise::size_reduction() const {
  const Index n = size();
  const Index point = good_bits;
  IntegerRows fixed(n);
  for (Index i = 0; i < n; ++i) {
    fixed[i].resize(i);
    for (Index j = 0; j < i; ++j) set_scaled(fixed[i][j], mu(i, j), point);
  }
  IntegerRows transform(n, std::vector<big::Integer>(n));
  for (Index i = 0; i < n; ++i) {
    Operation::poll();
    std::vector<big::Integer> row = fixed[i];
    mpz_set_ui(transform[i][i], 1);
    for (Index j = i - 1; j >= 0; --j) {
      big::Integer& multiple = transform[i][j];
      mpz_fdiv_q_2exp(multiple, row[j], point - 1);
      mpz_add_ui(multiple, multiple, 1);
      mpz_fdiv_q_2exp(multiple, multiple, 1);
      if (mpz_sgn(multiple) == 0) continue;
      mpz_neg(multiple, multiple);
      for (Index c = 0; c < j; ++c) mpz_addmul(row[c], multiple, fixed[j][c]);
    }
  }
  return Digits::of_integers(from_gmp(transform));
}

Digits Precise::cholesky_factor(Index power) const {
  const Index n = size();
  const big::FullRange range;
  const DType type = mu_.dtype();
  IntegerRows factor(n, std::vector<big::Integer>(n));
  for (Index j = 0; j < n; ++j) {
    Operation::poll();
    big::Real length(type, squared_norms_.view().selected(0, j).data());
    mpfr_sqrt(length.get(), length.get(), MPFR_RNDN);
    mpfr_mul_2si(length.get(), length.get(), power, MPFR_RNDN);
    for (Index i = j; i < n; ++i) {
      big::Real entry(type, mu_grid_.at({0, i, j}));
      mpfr_mul(entry.get(), entry.get(), length.get(), MPFR_RNDN);
      mpfr_get_z(factor[i][j], entry.get(), MPFR_RNDN);
    }
  }
  return Digits::of_integers(from_gmp(factor));
}

}  // namespace diatile::detail::lattice
