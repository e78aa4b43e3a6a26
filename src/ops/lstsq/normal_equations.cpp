#include "ops/lstsq/normal_equations.hpp"

#include <memory>

#include "cpu/threads.hpp"
#include "diatile/copy.hpp"
#include "diatile/ldl.hpp"

namespace diatile::detail::lstsq {
namespace {

// Variances are good to this, and it leaves a wide margin for errors beyond the estimate.
constexpr double largest_fast_contraction = 1e-5;

// Far enough from the ends of f64 for low parts and squares.
bool is_in_range(double diagonal) { return diagonal > 0x1p-600 && diagonal < 0x1p600; }

double column_norm(double squares) { return std::sqrt(squares + underflow_error); }

std::vector<double> fetch(Context& context, const ConstView& view) {
  std::vector<double> host(view.size());
  copy(context, view, {Device::cpu(), host.data(), f64, view.shape()});
  return host;
}

void send(Context& context, const std::vector<double>& host, const View& view) {
  copy(context, {Device::cpu(), host.data(), f64, view.shape()}, view);
}

Vectors widened(const std::vector<double>& values) {
  Vectors wide(values.size());
  std::ranges::transform(values, wide.begin(), [](double value) { return Precise{value}; });
  return wide;
}

std::vector<double> diagonal_of_inverse(Context& context, const LdlFactor& factor,
                                        const View& room) {
  context.backend().fill_bytes(room.data(), room.size() * f64.size, 0);
  send(context, std::vector<double>(room.extent(0), 1), room.diagonal());
  factor.solve(context, room.transposed(), room.transposed(), {.refinements = 0});
  return fetch(context, room.diagonal());
}

// G = L·D·Lᵀ without pivoting, so that a dependent column is blamed on those before it.
class TwofoldLdl {
 public:
  TwofoldLdl(Vectors matrix, Index n) : entries_(std::move(matrix)), n_(n) {}

  Precise& pivot(Index i) { return entries_[i * n_ + i]; }

  // The rows above must have been eliminated.
  void eliminate(Index i) {
    Precise* const row = &entries_[i * n_];
    solve_lower(row, i);
    for (Index j = 0; j < i; ++j) {
      const Precise ratio = row[j] / pivot(j);
      row[i].merge(-(ratio * row[j]));
      row[j] = ratio;
    }
  }

  // What leaves only the part of column i that is orthogonal to those before it.
  [[nodiscard]] Vectors row_of_inverse(Index i) const {
    Vectors row(i + 1);
    row[i].high = 1;
    solve_upper(row.data(), i + 1);
    return row;
  }

  [[nodiscard]] Vectors solve(Vectors vectors, int threads) const {
    if (n_ == 0) return vectors;
    cpu::parallel_for(threads, std::ssize(vectors) / n_, [&](Index vector, int /*worker*/) {
      Precise* const x = &vectors[vector * n_];
      solve_lower(x, n_);
      for (Index i = 0; i < n_; ++i) x[i] = x[i] / entries_[i * n_ + i];
      solve_upper(x, n_);
    });
    return vectors;
  }

 private:
  // Both leave every entry's sum free of the one before, which lets the processor overlap them.
  void solve_lower(Precise* x, Index count) const {
    constexpr Index block = 8;
    for (Index first = 0; first < count; first += block) {
      const Index end = std::min(first + block, count);
      for (Index j = 0; j < end; ++j) {
        for (Index i = std::max(first, j + 1); i < end; ++i) {
          x[i].merge(-(entries_[i * n_ + j] * x[j]));
        }
      }
    }
  }

  void solve_upper(Precise* x, Index count) const {
    for (Index i = count - 1; i > 0; --i) {
      for (Index j = 0; j < i; ++j) x[j].merge(-(entries_[i * n_ + j] * x[i]));
    }
  }

  Vectors entries_;
  Index n_;
};

// For z near column j of G⁻¹, 2·zⱼ − zᵀ·G·z is (G⁻¹)ⱼⱼ with twice as many digits as z has.
void polish_variances(const Runner& runner, const Model& model, NormalEquations& equations) {
  const Index n = model.unknowns();
  Vectors inverse(n * n);
  for (Index j = 0; j < n; ++j) inverse[j * n + j].high = 1;
  inverse = equations.solve(inverse);
  const std::vector<Precise> squares = Sweeps(runner, model, n, false).misfit(inverse).squares;
  for (Index j = 0; j < n; ++j) {
    const Precise* const z = &inverse[j * n];
    Precise variance = z[j] * 2.0 - squares[j];
    for (Index i = 0; i < n; ++i) variance.merge(-(z[i] * model.ridges[i] * z[i]));
    equations.variances[j] = variance;
  }
  equations.variance_error = equations.contraction * equations.contraction + twofold_error;
}

}  // namespace

std::optional<NormalEquations> factor_in_f64(const Runner& runner, const Model& model,
                                             Sweeps& sweeps) {
  Context& context = runner.context;
  const Index n = model.unknowns();
  Array matrix(context, f64, {n, n});
  const auto vectors = std::make_shared<Array>(context, f64, Extents{model.y.columns, n});
  sweeps.rounded_products(matrix, *vectors);

  NormalEquations equations;
  std::vector<double> diagonal = fetch(context, matrix.view().diagonal());
  for (Index j = 0; j < n; ++j) {
    equations.column_norms.push_back(column_norm(diagonal[j]));
    diagonal[j] += model.ridges[j];
    if (!is_in_range(diagonal[j])) return {};
    equations.norms.push_back(std::sqrt(diagonal[j]));
  }
  if (model.ridges.back() > 0) send(context, diagonal, matrix.view().diagonal());
  const auto factor = std::make_shared<LdlFactor>(
      context, matrix, LdlOptions{.triangle = Triangle::lower, .pivoting = Pivoting::none});
  const LdlSummary summary = factor->summaries(context).front();
  const bool is_definite = summary.status == LdlStatus::ok && summary.inertia->positive == n;
  if (runner.agreed({is_definite ? 1.0 : 0.0})[0] == 0) return {};

  // Scaled to a unit diagonal, G has errors of a few roundings in each entry, with either sign.
  equations.variances = widened(runner.agreed(diagonal_of_inverse(context, *factor, matrix)));
  for (Index j = 0; j < n; ++j) {
    equations.contraction +=
        0x1p-49 * std::sqrt(n) * diagonal[j] * std::abs(equations.variances[j].high);
  }
  if (!(equations.contraction <= largest_fast_contraction)) return {};
  equations.variance_error = equations.contraction;
  equations.right_sides = widened(fetch(context, *vectors));
  equations.solve = [&context, &runner, factor, vectors](const Vectors& given) {
    std::vector<double> rounded(given.size());
    std::ranges::transform(given, rounded.begin(), &Precise::high);
    send(context, rounded, *vectors);
    const View columns = vectors->view().transposed();
    factor->solve(context, columns, columns, {.refinements = 0});
    return widened(runner.agreed(fetch(context, *vectors)));
  };
  return equations;
}

NormalEquations factor_in_twofold(const Runner& runner, const Model& model, Sweeps& sweeps,
                                  bool is_small) {
  const Index n = model.unknowns();
  // Rounding f32 data can make or hide a dependence of this size. For f64 the limit is that of G.
  const double tolerance = model.type.real_part() == f32 ? 0x1p-23 : 0x1p-46;
  const auto factor = std::make_shared<TwofoldLdl>(sweeps.precise_gram(), n);
  NormalEquations equations;
  equations.variances.resize(n);
  for (Index i = 0; i < n; ++i) {
    cpu::checkpoint();
    const auto blame = [&](LstsqStatus status) {
      return NormalEquations{{status, -1, i / model.parts}};
    };
    Precise& pivot = factor->pivot(i);
    equations.column_norms.push_back(column_norm(pivot.high));
    pivot.merge({model.ridges[i]});
    if (!is_in_range(pivot.high)) {
      return blame(pivot.high == 0 && model.is_zero[i / model.parts] ? LstsqStatus::rank_deficient
                                                                     : LstsqStatus::out_of_range);
    }
    equations.norms.push_back(std::sqrt(pivot.high));
    factor->eliminate(i);

    // The pivot is the squared norm of a combination of columns, whose terms have this size.
    const Vectors combination = factor->row_of_inverse(i);
    double terms = 0;
    for (Index j = 0; j <= i; ++j) terms += std::abs(combination[j].high) * equations.norms[j];
    if (!(pivot.high > tolerance * tolerance * terms * terms)) {
      return blame(LstsqStatus::rank_deficient);
    }
    equations.contraction += twofold_error * terms * terms / pivot.high;
    for (Index j = 0; j <= i; ++j) {
      equations.variances[j].merge(combination[j] / pivot * combination[j]);
    }
  }
  equations.variance_error = equations.contraction;
  equations.right_sides = sweeps.misfit(Vectors(n * model.y.columns)).gradients;
  equations.solve = [factor, threads = runner.context.threads()](const Vectors& given) {
    return factor->solve(given, threads);
  };
  if (equations.contraction > (is_small ? 0x1p-60 : largest_fast_contraction)) {
    polish_variances(runner, model, equations);
  }
  return equations;
}

}  // namespace diatile::detail::lstsq
