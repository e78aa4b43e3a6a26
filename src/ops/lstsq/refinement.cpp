#include "ops/lstsq/refinement.hpp"

namespace diatile::detail::lstsq {
namespace {

constexpr int most_steps = 40;

Precise dot(const Precise* a, const Precise* b, Index n) {
  Precise sum;
  for (Index j = 0; j < n; ++j) sum.merge(a[j] * b[j]);
  return sum;
}

// The progress of one response.
class Descent {
 public:
  Descent(const Model& model, const NormalEquations& equations, Precise* unknowns,
          const Precise* right_side, bool is_zero)
      : model_(model),
        equations_(equations),
        unknowns_(unknowns),
        fitted_(std::sqrt(std::abs(dot(unknowns, right_side, model.unknowns()).high))),
        last_step_(fitted_),
        underflow_noise_(is_zero ? 0 : std::sqrt(underflow_error)) {}

  [[nodiscard]] const Quality& quality() const { return quality_; }
  [[nodiscard]] bool has_converged() const { return has_converged_; }
  [[nodiscard]] bool is_done() const { return has_converged_ || has_stalled_; }

  // The gradient and the squares are those from before the correction.
  void take_step(const Precise* correction, const Precise* gradient, Precise squares,
                 bool is_first) {
    const Index n = model_.unknowns();
    const Precise gain = dot(correction, gradient, n);
    squares.merge(-gain);
    double penalty = 0;
    double terms = 0;
    double spread = 0;
    for (Index j = 0; j < n; ++j) {
      const Precise before = unknowns_[j];
      unknowns_[j].merge(correction[j]);
      squares.merge(-((before + unknowns_[j]) * model_.ridges[j] * correction[j]));
      penalty += model_.ridges[j] * unknowns_[j].high * unknowns_[j].high;
      terms += std::abs(unknowns_[j].high) * equations_.norms[j];
      spread += std::sqrt(equations_.variances[j].high) * equations_.norms[j];
    }
    const double misfit = std::sqrt(std::abs(squares.high) + penalty);
    const double response = std::hypot(fitted_, misfit);
    // No step can remove the errors of the residual and of the gradient, or those of underflow.
    const double residual_noise = twofold_error * (response + terms);
    const double noise = residual_noise + twofold_error * spread * misfit + underflow_noise_;

    const double step = std::sqrt(std::abs(gain.high));
    const double seen = step < last_step_ ? step / last_step_ : 1;
    const double left = 2 * std::max(equations_.contraction, seen) * step;
    last_step_ = step;
    const bool is_exact = squares.high <= residual_noise * residual_noise + left * step;
    quality_ = {is_exact ? Precise{} : squares, response, left + noise};
    has_converged_ = left <= noise || is_enough(left, step);
    has_converged_ = has_converged_ && (!is_exact || left * step <= noise * noise);
    // The first solution may be all rounding, if the response is orthogonal to the columns.
    has_stalled_ = !is_first && !(seen < 0.5);
  }

 private:
  // Whether the coefficients and the residual would almost always round to the same.
  [[nodiscard]] bool is_enough(double left, double step) const {
    const double target = unit_roundoff(model_.type) / 256;
    for (Index j = 0; j < model_.unknowns(); ++j) {
      const double size =
          std::max(modulus_at(model_, unknowns_, j), least_size(model_, equations_, quality_, j));
      if (!(left * reach_of(model_, equations_, j) <= target * size)) return false;
    }
    return left * step <= target * quality_.squares.high;
  }

  const Model& model_;
  const NormalEquations& equations_;
  Precise* unknowns_;
  double fitted_, last_step_, underflow_noise_;
  Quality quality_;
  bool has_converged_ = false, has_stalled_ = false;
};

}  // namespace

double modulus_at(const Model& model, const Precise* unknowns, Index j) {
  return std::hypot(unknowns[j].high, model.parts == 2 ? unknowns[j ^ 1].high : 0);
}

double reach_of(const Model& model, const NormalEquations& equations, Index j) {
  const double reach = std::sqrt(equations.variances[j].high);
  // The unknown is also its column times the residual, over its ridge.
  return model.ridges[j] > 0 ? std::min(reach, equations.column_norms[j] / model.ridges[j]) : reach;
}

double least_size(const Model& model, const NormalEquations& equations, const Quality& quality,
                  Index j) {
  // This is what one rounding of the response's norm can do. But heavy rows must not hide a
  // coefficient that only light rows set: the largest entries of its column and of y are about 1.
  const double inflation = std::sqrt(equations.variances[j].high) * equations.norms[j];
  return unit_roundoff(model.type) *
         std::min(quality.response_norm * reach_of(model, equations, j), inflation);
}

Solution refine(const Model& model, Sweeps& sweeps, const NormalEquations& equations) {
  const Index n = model.unknowns();
  Solution solution{equations.solve(equations.right_sides), {}};
  std::vector<Descent> descents;
  descents.reserve(model.y.columns);
  for (Index k = 0; k < model.y.columns; ++k) {
    descents.emplace_back(model, equations, solution.unknowns.data() + k * n,
                          equations.right_sides.data() + k * n, model.is_zero_response[k]);
  }
  for (int step = 0; step < most_steps && !std::ranges::all_of(descents, &Descent::is_done);
       ++step) {
    auto [gradients, squares] = sweeps.misfit(solution.unknowns);
    for (Index i = 0; i < std::ssize(gradients); ++i) {
      gradients[i].merge(-(solution.unknowns[i] * model.ridges[i % n]));
    }
    const Vectors corrections = equations.solve(gradients);
    for (Index k = 0; k < model.y.columns; ++k) {
      if (descents[k].is_done()) continue;
      descents[k].take_step(corrections.data() + k * n, gradients.data() + k * n, squares[k],
                            step == 0);
    }
  }
  for (const Descent& descent : descents) solution.qualities.push_back(descent.quality());
  solution.has_converged = std::ranges::all_of(descents, &Descent::has_converged);
  return solution;
}

}  // namespace diatile::detail::lstsq
