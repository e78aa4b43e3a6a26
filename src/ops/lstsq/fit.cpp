// Chooses the precision, and turns the model's solution into the caller's figures.
#include "ops/lstsq/fit.hpp"

#include <limits>

#include "diatile/copy.hpp"
#include "ops/lstsq/refinement.hpp"

namespace diatile::detail::lstsq {
namespace {

constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

struct Answer {
  LstsqSummary summary;
  std::vector<double> numbers{};  // Of beta: row-major, and rounded to its precision.
};

// The rows, less the trace of the matrix that takes y to the fitted values.
Precise degrees_of_freedom(const Model& model, const NormalEquations& equations) {
  Precise shrinkage;
  for (Index j = 0; j < model.unknowns(); j += model.parts) {
    shrinkage.merge(equations.variances[j] * model.ridges[j]);
  }
  const Precise freedom =
      shrinkage + Precise{static_cast<double>(model.counted_rows - model.coefficients)};
  // With fewer rows than coefficients, that can cancel.
  return freedom.high > 100 * equations.variance_error * shrinkage.high ? freedom : Precise{};
}

// An exact zero should not come out as 1e-33, but a column that meets only small responses has that
// much less noise, and its small coefficient is real.
Vectors without_noise(const Model& model, Sweeps& sweeps, const NormalEquations& equations,
                      const Solution& solution) {
  const Index n = model.unknowns();
  Vectors unknowns = solution.unknowns;
  Vectors overlaps;
  for (Index i = 0; i < std::ssize(unknowns); ++i) {
    const Index j = i % n;
    const Quality& quality = solution.qualities[i / n];
    const double size = std::abs(unknowns[i].high);
    const double noise = std::min(quality.error * reach_of(model, equations, j),
                                  least_size(model, equations, quality, j));
    if (size == 0 || size > noise) continue;
    if (overlaps.empty()) overlaps = sweeps.overlaps();
    const double share =
        modulus_at(model, overlaps.data(), i) / equations.column_norms[j] / quality.response_norm;
    if (size <= share * noise) unknowns[i] = {};
  }
  return unknowns;
}

Answer answer_from(const Model& model, Sweeps& sweeps, const NormalEquations& equations,
                   const Solution& solution) {
  const Index n = model.unknowns();
  const Index responses = model.y.columns;
  const bool is_f32 = model.type.real_part() == f32;
  const double roundoff = unit_roundoff(model.type);
  const double tiniest = is_f32 ? 0x1p-149 : 0x1p-1074;
  const Precise freedom = degrees_of_freedom(model, equations);
  const Vectors cleared = without_noise(model, sweeps, equations, solution);
  Answer answer;
  answer.numbers.resize(n * responses);
  LstsqSummary& summary = answer.summary;
  summary.degrees_of_freedom = freedom.high;
  summary.standard_errors.resize(model.coefficients * responses, no_number);

  double worst = roundoff;
  for (Index k = 0; k < responses; ++k) {
    const Quality& quality = solution.qualities[k];
    const Precise* const unknowns = solution.unknowns.data() + k * n;
    summary.residual_norms.push_back(times_power_of_two(
        square_root(quality.squares), model.response_exponents[k] + model.weight_exponent / 2));
    for (Index j = 0; j < n; ++j) {
      const Index coefficient = j / model.parts;
      const Index at = coefficient * responses + k;
      const Index exponent = model.response_exponents[k] - model.coefficient_exponents[coefficient];
      const Precise& variance = equations.variances[j];
      const double least = least_size(model, equations, quality, j);
      const double size = std::max(modulus_at(model, unknowns, j), least);
      const double value = cleared[k * n + j].high;
      double error =
          quality.error * reach_of(model, equations, j) + std::abs(value - unknowns[j].high);
      if (!model.is_zero[coefficient] && !model.is_zero_response[k]) error += underflow_error;

      double& number = answer.numbers[at * model.parts + j % model.parts];
      number = times_power_of_two(value, exponent);
      if (is_f32) number = static_cast<float>(number);
      if (!std::isfinite(number) || (number == 0 && std::abs(value) > std::max(least, size / 2))) {
        return {{LstsqStatus::out_of_range, -1, coefficient}};
      }
      if (value != 0) error += std::min(std::abs(value), times_power_of_two(tiniest, -exponent));
      if (error > 0) worst = std::max(worst, roundoff + std::sqrt(model.parts) * error / size);
      if (freedom.high > 0) {
        summary.standard_errors[at] = times_power_of_two(
            square_root((quality.squares / freedom * variance).normalised()), exponent);
      }
    }
  }
  summary.digits = std::max(0.0, std::floor(-10 * std::log10(worst)) / 10);
  if (worst * worst > roundoff) summary.status = LstsqStatus::inaccurate;
  return answer;
}

Answer find_answer(const Runner& runner, const Model& model, std::string_view& method) {
  if (model.fault.status != LstsqStatus::ok) return {model.fault};
  Sweeps sweeps(runner, model, model.y.columns, true);
  const auto n = static_cast<double>(model.coefficients);
  const bool is_small =
      std::max(static_cast<double>(runner.rows.count()), n) * n * n <= runner.plan.small_work;
  if (!is_small && runner.rows.count() > 0) {
    method = "gram";
    if (const auto equations = factor_in_f64(runner, model, sweeps)) {
      const Solution solution = refine(model, sweeps, *equations);
      if (solution.has_converged) return answer_from(model, sweeps, *equations, solution);
    }
  }
  method = "double-double";
  const NormalEquations equations = factor_in_twofold(runner, model, sweeps, is_small);
  if (equations.fault.status != LstsqStatus::ok) return {equations.fault};
  return answer_from(model, sweeps, equations, refine(model, sweeps, equations));
}

}  // namespace

LstsqSummary fit(Context& context, const Problem& problem, const View& beta, const Plan& plan) {
  Rows rows(context, problem);
  const Runner runner{context, plan, rows, problem.team};
  const Model model(runner, problem);
  std::string_view method = "none";
  auto [summary, numbers] = find_answer(runner, model, method);
  if (summary.status > LstsqStatus::inaccurate) {
    numbers.assign(model.parts * beta.size(), no_number);
    summary.degrees_of_freedom = no_number;
    summary.residual_norms.assign(model.y.columns, no_number);
    summary.standard_errors.assign(beta.size(), no_number);
  }
  if (model.type.real_part() == f32) {
    const std::vector<float> narrow(numbers.begin(), numbers.end());
    copy(context, {Device::cpu(), narrow.data(), model.type, beta.shape()}, beta);
  } else {
    copy(context, {Device::cpu(), numbers.data(), model.type, beta.shape()}, beta);
  }
  summary.precision = method == "gram" ? 53 : 106;
  context.backend().last_method = method;
  return summary;
}

}  // namespace diatile::detail::lstsq
