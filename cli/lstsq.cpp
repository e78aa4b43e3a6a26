#include <algorithm>
#include <cmath>

#include "cli/job.hpp"
#include "cli/lstsq_findings.hpp"
#include "cli/observations.hpp"
#include "cli/options.hpp"
#include "io/elements.hpp"
#include "ops/lstsq/decimals.hpp"
#include "ops/lstsq/problem.hpp"
#include "ops/mp/numbers.hpp"

namespace diatile::cli {
namespace {

using io::fail;

constexpr const char* examples =
    R"(  diatile lstsq x.csv y.csv --intercept             coefficients and standard errors
  diatile lstsq x.npy y.npy --weights w.npy -o beta.npy
  diatile lstsq table.csv --response price --columns area,age --intercept
  diatile lstsq table.csv --response y --degree 3   a cubic in the other column

Columns that depend on each other, or too few rows, give exit status 1, and nothing is written.)";

struct Arguments {
  ObservationFiles files;
  std::optional<std::string> output, degree, ridge, precision;
  bool intercept = false;
};

LstsqOptions model_options(const Arguments& arguments) {
  LstsqOptions options{arguments.intercept};
  const std::complex<double> ridge = parse_scalar("--ridge", arguments.ridge, 0).value;
  options.ridge = ridge.real();
  if (ridge.imag() != 0 || !(options.ridge >= 0) || std::isinf(options.ridge)) {
    fail("--ridge is {}, but must be finite and at least 0", io::excerpt(*arguments.ridge));
  }
  if (!arguments.degree) return options;
  const auto degree = io::parse_integer_bits(*arguments.degree, io::u64);
  if (!degree || *degree > detail::lstsq::highest_degree) {
    fail("--degree is {}, but must be from 0 to {}", io::excerpt(*arguments.degree),
         detail::lstsq::highest_degree);
  }
  options.degree = static_cast<int>(*degree);
  return options;
}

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
  const DType type = data.x.values.dtype();
  return {type.is_mp() ? type : f64, flops * (type.is_complex() ? 4 : 1), bytes};
}

struct Fit {
  Observations data;
  std::vector<std::string> terms;
  Array beta;
  LstsqSummary summary{};
  Outcome outcome{};
};

Fit fit_to(Observations observations, LstsqOptions options, Job& job) {
  std::vector<std::string> terms = term_names(observations.x, options);
  if (observations.y.columns() == 0) fail("{}: Y has no columns", observations.y.file);
  const DType type = observations.x.values.dtype();
  Array beta(type, {std::ssize(terms), observations.y.columns()});
  Fit fit{std::move(observations), std::move(terms), std::move(beta)};
  const Observations& data = fit.data;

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
  const auto compute = [&](Context& context, std::span<const ConstView> in,
                           std::span<const View> out) {
    detail::lstsq::Problem problem{in[0], in[1], {}, options};
    std::size_t next = 2;
    if (data.weights) problem.weights = in[next++];
    if (type.is_mp()) {
      fit.summary = lstsq(context, problem.x, problem.y, problem.weights, out[0], options);
      return;
    }
    if (data.x.is_text) problem.x_low = in[next++];
    if (data.y.is_text) problem.y_low = in[next++];
    fit.summary = solve(context, problem, out[0], detail::lstsq::plan_for(context));
  };
  fit.outcome = job.compute(
      {work_of(data, std::ssize(fit.terms), inputs), inputs, {fit.beta}, false, compute});
  return fit;
}

// Past this, text was not written from an f64: numpy.savetxt gives 19 digits.
constexpr Index most_digits_of_f64 = 19;
// A fit with fewer does not round to the 15 digits that f64 can show.
constexpr double enough_digits = 15.5;

// The bits at which to read the text of an f64 fit again, if that would give a better one.
std::optional<int> better_precision(const Fit& fit, const LstsqOptions& options,
                                    const ObservationSource& source) {
  const LstsqSummary& summary = fit.summary;
  if (fit.beta.dtype() != f64 || summary.status > LstsqStatus::rank_deficient) return {};
  const Index digits = source.most_digits();
  if (digits == 0) return {};
  // Columns that look dependent may have been so before they were rounded; powers never were.
  const bool will_do = summary.status == LstsqStatus::rank_deficient
                           ? !options.degree
                           : summary.digits >= enough_digits && summary.precision <= 106;
  if (will_do && digits <= most_digits_of_f64) return {};
  // Close numbers magnify rounding by their own length: twice, or once for each power.
  const Index magnified = std::max(2, options.degree.value_or(0)) * (10 * digits / 3 + 2);
  return static_cast<int>(std::clamp<Index>(magnified + 128, 256, mp::most_bits / 8));
}

// A higher precision that was not asked for does not change the type of the result. A coefficient
// that shrinks with more bits is only the rounding of decimals such as 0.1, and is zero.
void round_to_f64(Fit& fit, const ConstView& coarser) {
  Array rounded(f64, fit.beta.shape());
  const Index columns = rounded.shape()[1];
  for (Index i = 0; i < rounded.view().size(); ++i) {
    using detail::big::Real;
    const Real fine(fit.beta.dtype(), io::element_of(fit.beta, i / columns, i % columns));
    const Real coarse(coarser.dtype(), io::element_of(coarser, i / columns, i % columns));
    const bool is_zero = !mpfr_regular_p(fine.get()) || !mpfr_regular_p(coarse.get()) ||
                         mpfr_get_exp(fine.get()) < mpfr_get_exp(coarse.get()) - 64;
    const double value = is_zero ? 0 : mpfr_get_d(fine.get(), MPFR_RNDN);
    rounded.data<double>()[i] = value;
    if (!is_zero && !std::isnormal(value))
      fit.summary = {LstsqStatus::out_of_range, -1, i / columns};
  }
  fit.beta = std::move(rounded);
  fit.summary.digits = std::min(fit.summary.digits, 15.9);
}

void raise_precision(Fit& fit, int bits, ObservationSource& source, const LstsqOptions& options,
                     Job& job, Console& console) {
  try {
    Fit better = fit_to(source.read({bits}), options, job);
    const double seconds = fit.outcome.seconds + better.outcome.seconds;
    const Array coarser = std::move(better.beta);
    fit = fit_to(source.read({bits + 128}), options, job);
    fit.outcome.seconds += seconds;
    round_to_f64(fit, coarser);
  } catch (const MemoryError& error) {
    console.warn(
        fmt::format("the text was rounded to f64, since at {} bits {}", bits, error.what()));
  }
}

ExitStatus run(const Arguments& arguments, const Settings& settings, Console& console) {
  const LstsqOptions options = model_options(arguments);
  const io::Reading reading = parse_precision(arguments.precision, Integers::as_reals);
  Job job("lstsq", {{"-o", "output", arguments.output}}, settings, console, reading);
  ObservationSource source(arguments.files, console);
  Fit fit = fit_to(source.read(reading), options, job);
  if (const auto bits = better_precision(fit, options, source)) {
    raise_precision(fit, *bits, source, options, job, console);
  }
  for (const std::string& remark : fit.data.remarks) job.add_remark(remark);

  const LstsqSummary& summary = fit.summary;
  const LstsqFindings findings{fit.data, fit.terms, fit.beta, summary};
  findings.check_input();
  const ConstView result = fit.data.y.is_vector ? findings.beta.selected(1, 0) : findings.beta;
  const auto add_keys = [&](Json& report) { findings.add_to(report); };
  if (summary.status > LstsqStatus::inaccurate) {
    job.add_findings("", add_keys);
    return job.answer_no(result, fit.outcome, findings.refusal(),
                         summary.column < 0 ? Extents{} : Extents{summary.column});
  }
  if (summary.status == LstsqStatus::inaccurate) {
    console.warn(fmt::format("only {:.1f} digits of the coefficients are sure", summary.digits));
  }
  job.add_findings(findings.as_text(), add_keys);
  return job.finish({result}, fit.outcome);
}

}  // namespace

Command lstsq_command() {
  const auto arguments = std::make_shared<Arguments>();
  ObservationFiles& files = arguments->files;
  const std::vector<Option> options{
      {"X", "FILE", "The predictors, a row for each observation; or with --response, a table",
       &files.x},
      {"Y", "FILE", "The responses: a vector, or a column for each fit", &files.y},
      {"--response", "COLUMN", "Take Y from the table X, by name or by number from 1",
       &files.response},
      {"--columns", "LIST", "The table's predictors, as in a,b or 2,3 (default: all the others)",
       &files.columns},
      {"--weights", "W", "A file with a weight for each row", &files.weights},
      {"--weight-column", "COLUMN", "Take the weights from the table instead",
       &files.weight_column},
      {"--intercept", "", "Fit a constant too, as the first coefficient", &arguments->intercept},
      {"--degree", "N", "Fit a polynomial in the one predictor: powers 0 to N", &arguments->degree},
      {"--ridge", "NUMBER", "Add this times |β|² to the sum of squares, the intercept apart",
       &arguments->ridge},
      precision_option(arguments->precision),
      output_option("the coefficients", arguments->output)};
  return {"lstsq", "Least squares: coefficients, standard errors and the digits achieved", examples,
          options, [arguments](const Settings& settings, Console& console) {
            return run(*arguments, settings, console);
          }};
}

}  // namespace diatile::cli
