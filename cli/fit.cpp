#include "cli/fit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cli/ranks.hpp"
#include "core/together.hpp"
#include "io/elements.hpp"
#include "ops/lstsq/decimals.hpp"
#include "ops/lstsq/problem.hpp"
#include "ops/mp/api.hpp"
#include "ops/mp/numbers.hpp"

namespace diatile::cli {
namespace {

using detail::big::Real;
using io::fail;

std::vector<std::string> term_names(const Variables& x, const LstsqOptions& options) {
  if (options.degree && x.columns() != 1) {
    fail("--degree needs one predictor, but {} gives {}; choose it with --response and --columns",
         x.file, x.columns());
  }
  std::vector<std::string> names;
  if (options.intercept || options.degree) names.emplace_back("intercept");
  for (const std::string& name : x.names) {
    for (int power = 1; power <= options.degree.value_or(1); ++power) {
      names.push_back(power == 1 ? name : fmt::format("{}^{}", name, power));
    }
  }
  if (names.empty()) fail("{} gives no predictors; --intercept alone would fit the mean", x.file);
  return names;
}

// The Gram matrix, and about two steps of refinement at 20 operations for each product.
Work work_of(const Observations& data, Index terms, const std::vector<ConstView>& inputs) {
  const auto n = static_cast<double>(terms);
  const double flops =
      static_cast<double>(data.x.rows()) * n * (n + 80 * static_cast<double>(data.y.columns()));
  double bytes = 0;
  for (const ConstView& input : inputs) bytes += io::array_bytes(input.dtype(), input.shape());
  const DType type = data.type;
  return {type.is_mp() ? type : f64, flops * (type.is_complex() ? 4 : 1), bytes};
}

MemoryUse memory_of_more_bits(const Fit& fit) {
  return {"multiple precision",
          detail::big::least_squares_bytes(fit.data.x.rows(),
                                           std::ssize(fit.terms) + fit.data.y.columns())};
}

void compute(Fit& fit, LstsqOptions options, Job& job, bool may_split) {
  const Observations& data = fit.data;
  const DType type = data.type;

  // Text means the decimals that it shows, which an ill-conditioned fit can tell from their f64.
  std::vector<ConstView> inputs{data.x.values, data.y.values};
  if (data.weights) inputs.push_back(data.weights->values.view().selected(1, 0));
  std::vector<Array> remainders;
  for (const Variables* variables : {&data.x, &data.y}) {
    if (!variables->is_text || type.is_mp()) continue;
    remainders.push_back(detail::lstsq::decimal_remainders(variables->values));
    inputs.push_back(remainders.back());
  }
  if (type.is_mp()) options.precision = type.bits();
  const auto problem_of = [&](std::span<const ConstView> in) {
    detail::lstsq::Problem problem{in[0], in[1], {}, options};
    std::size_t next = 2;
    if (data.weights) problem.weights = in[next++];
    if (data.x.is_text && !type.is_mp()) problem.x_low = in[next++];
    if (data.y.is_text && !type.is_mp()) problem.y_low = in[next++];
    return problem;
  };
  Task task{work_of(data, std::ssize(fit.terms), inputs),
            inputs,
            {fit.beta},
            false,
            [&](Context& context, std::span<const ConstView> in, std::span<const View> out) {
              fit.summary =
                  solve(context, problem_of(in), out[0], detail::lstsq::plan_for(context));
            }};
  const auto in_slabs = [&](Context& context) {
    const auto [first, end] = detail::share_of(job.team(), data.x.rows());
    std::vector<ConstView> own = inputs;
    for (ConstView& view : own) view = view.sliced(0, first, end);
    detail::lstsq::Problem problem = problem_of(own);
    const detail::streaming::Slabs slabs = job.slabs();
    problem.slabs = &slabs;
    problem.type = type;
    problem.team = job.team();
    detail::together(job.team(), [&] {
      fit.summary = solve(context, problem, fit.beta, detail::lstsq::plan_for(context));
    });
    fit.wants_more_bits = needs_more_bits(problem, fit.summary);
  };
  if (may_split && !type.is_mp()) task.in_slabs = in_slabs;
  fit.outcome = job.compute(task);
}

Fit fit_to(Observations observations, const LstsqOptions& options, Job& job) {
  std::vector<std::string> terms = term_names(observations.x, options);
  if (observations.y.columns() == 0) fail("{}: Y has no columns", observations.y.file);
  Array beta(observations.type, {std::ssize(terms), observations.y.columns()});
  Fit fit{std::move(observations), std::move(terms), std::move(beta)};
  if (fit.data.type.is_mp()) job.check_limit({memory_of_more_bits(fit)});
  compute(fit, options, job, true);
  return fit;
}

// After work in slabs. If there is no room, the fit stays as it is.
void fit_in_more_bits(Fit& fit, const LstsqOptions& options, Job& job, Console& console) {
  // As they are stored, and converted.
  const double rows = 2 * io::array_bytes(f64, {fit.data.x.rows(),
                                                fit.data.x.columns() + fit.data.y.columns() + 1});
  try {
    job.check_fits({{"the rows", rows}, memory_of_more_bits(fit)});
    if (job.team() != nullptr) console.warn(not_split);
    fit.data.convert(console.warner());
    compute(fit, options, job, false);
  } catch (const MemoryError& error) {
    detail::lstsq::check_told_apart(fit.summary, fmt::format("has no room ({})", error.what()));
    console.warn(fmt::format("more bits would give more digits, but {}", error.what()));
  }
}

bool f64_will_do(const LstsqSummary& summary, const LstsqOptions& options, Index text_digits) {
  // Longer text was not written from an f64: numpy.savetxt gives 19 digits.
  constexpr Index most_digits_of_f64 = 19;
  // A fit with fewer does not round to the 15 digits that f64 can show.
  constexpr double enough_digits = 15.5;
  if (text_digits == 0 || summary.status > LstsqStatus::rank_deficient) return true;
  if (text_digits > most_digits_of_f64) return false;
  // Columns that look dependent may have been so before they were rounded; powers never were.
  if (summary.status == LstsqStatus::rank_deficient) return !options.degree;
  return summary.digits >= enough_digits && summary.precision <= 106;
}

// log₂ of an mp::real's size, to within one; −∞ for zero.
double magnitude_of(const ConstView& matrix, Index row, Index column) {
  const auto* const limbs = static_cast<const mp::Limb*>(io::element_of(matrix, row, column));
  const detail::limbs::Number number = detail::limbs::load(limbs, matrix.dtype().limbs());
  return number.is_regular() ? static_cast<double>(number.exponent) : -HUGE_VAL;
}

double column_magnitude(const Variables& variables, Index column) {
  double largest = -HUGE_VAL;
  for (Index row = 0; row < variables.rows(); ++row) {
    largest = std::max(largest, magnitude_of(variables.values, row, column));
  }
  return largest;
}

double term_magnitude(const Fit& fit, const LstsqOptions& options, Index term) {
  const bool has_constant = options.intercept || options.degree;
  if (has_constant && term == 0) return 0;
  if (options.degree) return static_cast<double>(term) * column_magnitude(fit.data.x, 0);
  return column_magnitude(fit.data.x, has_constant ? term - 1 : term);
}

// Whether rounding the text no longer reaches the first `bits` of any coefficient. One that adds
// nothing to y, and shrinks as the text is read more finely, comes of that rounding and becomes 0.
bool settle(Fit& fine, const ConstView& coarse, const LstsqOptions& options, int bits) {
  const DType type = fine.beta.dtype();
  const Index columns = coarse.extent(1);
  std::vector<Index> vanishing;
  for (Index i = 0; i < coarse.size(); ++i) {
    const Index term = i / columns;
    const Index response = i % columns;
    const double now = magnitude_of(fine.beta, term, response);
    const double before = magnitude_of(coarse, term, response);
    Real change(type, io::element_of(fine.beta, term, response));
    const Real earlier(coarse.dtype(), io::element_of(coarse, term, response));
    mpfr_sub(change.get(), change.get(), earlier.get(), MPFR_RNDN);
    if (mpfr_zero_p(change.get()) || static_cast<double>(mpfr_get_exp(change.get())) < now - bits) {
      continue;
    }
    const bool adds_nothing = std::max(now, before) + term_magnitude(fine, options, term) <
                              column_magnitude(fine.data.y, response) - bits;
    if (!adds_nothing || !(now < before - 64 || std::isinf(before))) return false;
    vanishing.push_back(i);
  }
  auto* const elements = static_cast<char*>(fine.beta.view().data());
  for (const Index i : vanishing) std::fill_n(elements + i * type.size, type.size, 0);
  return true;
}

void round_beta(Fit& fit, DType type, int bits) {
  fit.summary.digits = std::min(fit.summary.digits, std::floor(10 * bits * std::log10(2.0)) / 10);
  if (type.is_mp()) {
    fit.beta = io::convert_to_mp(fit.beta, type);
    return;
  }
  Array rounded(f64, fit.beta.shape());
  const Index columns = rounded.shape()[1];
  for (Index i = 0; i < rounded.view().size(); ++i) {
    const Real exact(fit.beta.dtype(), io::element_of(fit.beta, i / columns, i % columns));
    const double value = rounded.data<double>()[i] = mpfr_get_d(exact.get(), MPFR_RNDN);
    if (mpfr_regular_p(exact.get()) && !std::isnormal(value)) {
      fit.summary = {LstsqStatus::out_of_range, -1, i / columns};
    }
  }
  fit.beta = std::move(rounded);
}

// The library's digits are for the numbers that it is given, and no precision holds 0.1. So the
// text is read ever more finely, until two fits agree in all the bits of `type`.
Fit fit_decimals(ObservationSource& source, DType type, const LstsqOptions& options, Job& job) {
  const int wanted = type.is_mp() ? type.bits() : std::numeric_limits<double>::digits;
  // Close numbers magnify rounding by about the square of their length, at 3.3 bits a digit.
  auto bits =
      static_cast<int>(std::min<Index>(wanted + 64 + 7 * source.most_digits(), mp::most_bits));
  Fit fit = fit_to(source.read({bits}), options, job);
  bool is_settled = false;
  for (int step = 128; !is_settled && fit.summary.status <= LstsqStatus::inaccurate; step *= 2) {
    const Array coarse = std::move(fit.beta);
    const double seconds = fit.outcome.seconds;
    bits += step;
    fit = fit_to(source.read({bits}), options, job);
    fit.outcome.seconds += seconds;
    is_settled = settle(fit, coarse, options, wanted + 8);
  }
  round_beta(fit, type, wanted);
  return fit;
}

}  // namespace

Fit fit_files(const ObservationFiles& files, const io::Reading& reading,
              const LstsqOptions& options, Job& job, Console& console) {
  ObservationSource source(files, job, console);
  Observations data = source.read(reading);
  const DType type = data.type;
  if (job.team() != nullptr && type.is_mp()) console.warn(not_split);
  if (type.is_mp() && source.most_digits() > 0) return fit_decimals(source, type, options, job);

  Fit fit = fit_to(std::move(data), options, job);
  if (fit.wants_more_bits) {
    fit_in_more_bits(fit, options, job, console);
    return fit;
  }
  if (type != f64 || f64_will_do(fit.summary, options, source.most_digits())) return fit;
  try {
    Fit better = fit_decimals(source, f64, options, job);
    better.outcome.seconds += fit.outcome.seconds;
    return better;
  } catch (const MemoryError& error) {
    if (options.degree)
      detail::lstsq::check_told_apart(fit.summary, fmt::format("has no room ({})", error.what()));
    console.warn(fmt::format("the text was rounded to f64, since with more bits {}", error.what()));
  }
  return fit;
}

}  // namespace diatile::cli
