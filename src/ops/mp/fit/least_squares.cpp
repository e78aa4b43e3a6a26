// Least squares by the normal equations, in as many bits as make every digit of beta right.
#include <numbers>

#include "core/backend.hpp"
#include "ops/mp/api.hpp"
#include "ops/mp/elementwise.hpp"
#include "ops/mp/factor/logs.hpp"
#include "ops/mp/factor/passes.hpp"
#include "ops/mp/factor/triangular.hpp"
#include "ops/mp/fit/data.hpp"
#include "ops/mp/numbers.hpp"
#include "ops/mp/product/multiply.hpp"
#include "ops/mp/run.hpp"

namespace diatile::detail::big {
namespace {

// The normal equations G·β = Xᵀ·W·y, solved at one precision. Sizes are base-2 logarithms.
class Attempt {
 public:
  Attempt(Context& context, const FitData& data, double ridge, Index n, DType type)
      : context_(context),
        n_(n),
        type_(type),
        has_ridge_(ridge > 0),
        noise_(8 + std::log2(n + 1) - type.bits()) {
    const Owned gram = data.gram(type);
    const Index r = gram.rows - n;
    std::vector<double> ridges(n, ridge);
    if (data.has_intercept) ridges[0] = 0;
    ridges_ = exact_floats(context, uploaded(context, ridges, 1, 1, n));
    const Grid diagonal = gram.diagonal().column_range(0, n);
    const std::vector<Size> columns = sizes_of(context, diagonal);
    combine(context, diagonal, diagonal, Operator::add, ridges_);
    terms_ = sizes_of(context, gram.diagonal());

    const Owned work(context, type, 1, n + r, n);
    const Owned lower(context, type, work);
    assign(context, work, gram.column_range(0, n));
    eliminate(context, {work.grid(), lower.grid()});
    pivots_ = sizes_of(context, work.diagonal());
    const Owned inverse(context, type, 1, n, n);  // L⁻ᵀ.
    set_identity(context, inverse);
    substitute(context, lower.row_range(0, n), inverse);
    inverse_ = sizes_of(context, inverse);

    beta_ = Owned(context, type, 1, r, n);
    multiply(context, {beta_.grid(), lower.row_range(n, r), inverse.grid()});
    const Owned divided(context, type, inverse);
    run(context, DivideByPivots{divided.grid(), inverse.grid(), work.diagonal()});
    variances_ = Owned(context, type, 1, 1, n);
    multiply(context, {variances_.each_column(), each_row(divided), each_row(inverse)});
    squares_ = Owned(context, type, 1, 1, r);
    assign(context, squares_, gram.diagonal().column_range(n, r));
    subtract_product(context, squares_.each_column(), each_row(lower.row_range(n, r)),
                     each_row(work.row_range(n, r)));

    freedom_ = Owned(context, type, 1, 1, 1);
    fill(context, freedom_, static_cast<double>(data.counted_rows - n));
    spread_ = data.spread;
    if (has_ridge_) take_out_ridge(ridge, columns);
  }

  // The first column that relative errors of 2^−bits could make a combination of earlier ones.
  [[nodiscard]] std::optional<Index> first_dependent(double bits) const {
    for (Index i = 0; i < n_; ++i) {
      LogSum terms;
      for (Index j = 0; j <= i; ++j) terms.add(2 * inverse_[j * n_ + i].log + terms_[j].log);
      if (pivots_[i].sign < 0 || !(pivots_[i].log > terms.log() - 2 * bits)) return i;
    }
    return std::nullopt;
  }

  // As that takes them.
  [[nodiscard]] double own_bits() const { return -noise_ / 2 - 8; }

  // How many more bits would make `wanted` of each coefficient right. Whatever is within its error
  // of zero becomes zero.
  double clear_noise(int wanted) {
    const std::vector<Size> beta = sizes_of(context_, beta_);
    const std::vector<Size> variances = sizes_of(context_, variances_);
    const std::vector<Size> squares = sizes_of(context_, squares_);
    LogSum inverse_norm;
    for (Index j = 0; j < n_; ++j) inverse_norm.add(variances[j].log + terms_[j].log);
    std::vector<std::uint8_t> is_noise(beta.size());
    std::vector<std::uint8_t> fits_exactly(squares.size());
    double missing = log_of_zero;
    // A figure needs no more bits once its error is this far below its terms.
    const double depth = wanted + spread_;
    if (has_ridge_) {
      const double error = noise_ + inverse_norm.log() + std::log2(n_ + 1);
      const double freedom = sizes_of(context_, freedom_)[0].log;
      missing = error - std::max(freedom, -depth) + 64;
      if (freedom <= error) fill(context_, freedom_, 0);
    }
    for (Index k = 0; k < beta_.rows; ++k) {
      const double response = terms_[n_ + k].log / 2;
      if (response == log_of_zero) continue;
      LogSum terms;
      terms.add(response);
      for (Index j = 0; j < n_; ++j) terms.add(beta[k * n_ + j].log + terms_[j].log / 2);
      for (Index j = 0; j < n_; ++j) {
        const double error = noise_ + (variances[j].log + inverse_norm.log()) / 2 + terms.log();
        const double least = response + variances[j].log / 2 - depth;
        missing = std::max(missing, error - std::max(beta[k * n_ + j].log, least) + wanted + 8);
        is_noise[k * n_ + j] = beta[k * n_ + j].log <= error;
      }
      const double error = noise_ + 2 * terms.log() + (has_ridge_ ? inverse_norm.log() / 2 : 0);
      missing = std::max(missing, error - std::max(squares[k].log, 2 * (response - depth)) + 64);
      fits_exactly[k] = squares[k].log <= error;
    }
    fill(context_, beta_, 0, uploaded(context_, is_noise, 1, beta_.rows, n_));
    fill(context_, squares_, 0, uploaded(context_, fits_exactly, 1, 1, beta_.rows));
    return missing;
  }

  [[nodiscard]] Grid beta() const { return beta_.transposed(); }

  [[nodiscard]] LstsqSummary summary() const {
    const Index r = beta_.rows;
    const FullRange range;
    const Numbers rows_left(context_, freedom_);
    const Numbers variances(context_, variances_);
    const Numbers residuals(context_, squares_);
    LstsqSummary summary;
    summary.precision = type_.bits();
    summary.degrees_of_freedom = std::max(mpfr_get_d(rows_left[0].get(), MPFR_RNDN), 0.0);
    summary.standard_errors.assign(n_ * r, NAN);
    for (Index k = 0; k < r; ++k) summary.residual_norms.push_back(root_of(residuals[k]));
    for (Index at = 0; at < n_ * r && summary.degrees_of_freedom > 0; ++at) {
      Real variance = residuals[at % r];
      mpfr_mul(variance.get(), variance.get(), variances[at / r].get(), MPFR_RNDN);
      mpfr_div(variance.get(), variance.get(), rows_left[0].get(), MPFR_RNDN);
      summary.standard_errors[at] = root_of(variance);
    }
    return summary;
  }

 private:
  class Numbers {
   public:
    Numbers(Context& context, const Grid& row)
        : type_(row.type), words_(downloaded<Limb>(context, row)) {}
    Real operator[](Index i) const { return {type_, words_.data() + i * (type_.limbs() + 1)}; }

   private:
    DType type_;
    std::vector<Limb> words_;
  };

  // The sum of squares so far holds the ridge's term, and each coefficient counts in full.
  void take_out_ridge(double ridge, const std::vector<Size>& columns) {
    multiply(context_, {freedom_.grid(), variances_.grid(), ridges_.grid(), false, true});
    subtract_product(context_, squares_.each_column(),
                     each_row(weighted(context_, beta_, ridges_, type_.limbs())), each_row(beta_));
    double furthest = 0;
    for (const Size column : columns) {
      if (column.log > log_of_zero)
        furthest = std::max(furthest, std::abs(column.log - std::log2(ridge)));
    }
    spread_ += furthest;
  }

  static double root_of(const Real& square) {
    if (mpfr_sgn(square.get()) <= 0) return 0;
    Real root(53);
    mpfr_sqrt(root.get(), square.get(), MPFR_RNDN);
    const double rounded = mpfr_get_d(root.get(), MPFR_RNDN);
    return rounded == 0 ? NAN : rounded;  // Zero would claim an exact fit.
  }

  // The rows of a single matrix, as a batch.
  static Grid each_row(const Grid& grid) { return grid.transposed().each_column().transposed(); }

  Context& context_;
  Index n_;
  DType type_;
  bool has_ridge_;
  double spread_ = 0;
  double noise_;  // The relative error of the sums that formed each number.
  Owned ridges_, beta_, variances_, squares_, freedom_;
  std::vector<Size> terms_, pivots_, inverse_;
};

// Rounds it to the caller's type, and counts the digits that this leaves.
LstsqSummary store(Context& context, const Grid& exact, const Grid& beta, LstsqSummary summary) {
  if (const auto place = first_misfit(context, exact, beta.type)) {
    return {LstsqStatus::out_of_range, -1, place->row};
  }
  const double precision = precision_of(beta.type);
  const double tiniest = beta.type.is_mp() ? log_of_zero : (beta.type == f32 ? -149 : -1074);
  double bits = precision;
  const std::vector<Size> sizes = sizes_of(context, exact);
  for (Index i = 0; i < std::ssize(sizes); ++i) {
    if (sizes[i].log == log_of_zero) continue;
    if (sizes[i].log < tiniest) return {LstsqStatus::out_of_range, -1, i / beta.columns};
    bits = std::min(bits, sizes[i].log - tiniest + 1);
  }
  assign(context, beta, exact);
  summary.digits = std::floor(10 * (bits - 0.01) * std::numbers::ln2 / std::numbers::ln10) / 10;
  if (2 * bits < precision) summary.status = LstsqStatus::inaccurate;
  return summary;
}

LstsqSummary fit_until_right(Context& context, const FitData& data, const Grid& beta,
                             const LstsqOptions& options, std::optional<int> data_bits) {
  const int wanted = precision_of(beta.type);
  if (options.degree) data_bits = std::nullopt;
  Index bits = 2 * Index{std::max({wanted, options.precision, data_bits.value_or(0)})} + 128;
  while (bits <= mp::most_bits) {
    Attempt attempt(context, data, options.ridge, beta.rows, mp::real(bits));
    if (const auto column =
            attempt.first_dependent(data_bits ? *data_bits - 7 : attempt.own_bits())) {
      if (data_bits) return {LstsqStatus::rank_deficient, -1, *column};
      bits *= 2;
      continue;
    }
    const double missing = attempt.clear_noise(wanted);
    if (missing <= 0) return store(context, attempt.beta(), beta, attempt.summary());
    // A figure that is still in the noise may show long before the deepest that it could lie.
    bits += static_cast<Index>(std::min(static_cast<double>(bits), missing)) + 32;
  }
  return {LstsqStatus::out_of_range, -1, beta.rows - 1};
}

}  // namespace

LstsqSummary least_squares(Context& context, const ConstView& x, const ConstView& y,
                           const std::optional<ConstView>& weights, const View& beta,
                           const LstsqOptions& options, std::optional<int> data_bits) {
  const Grid out = only_matrix(beta);
  const FitData data(context, x, y, weights, options, out.rows);
  LstsqSummary summary = data.fault;
  if (summary.status == LstsqStatus::ok) {
    summary = fit_until_right(context, data, out, options, data_bits);
  }
  if (summary.status > LstsqStatus::inaccurate) {
    fill(context, out, NAN);
    summary.degrees_of_freedom = NAN;
    summary.residual_norms.assign(out.columns, NAN);
    summary.standard_errors.assign(out.size(), NAN);
  }
  context.synchronize();
  context.backend().last_method = "multiple-precision";
  return summary;
}

}  // namespace diatile::detail::big
