#include <cmath>

#include "cli/fit.hpp"
#include "cli/lstsq_findings.hpp"
#include "cli/options.hpp"
#include "cli/slabs.hpp"
#include "io/elements.hpp"
#include "ops/lstsq/problem.hpp"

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
  std::optional<std::string> output, degree, ridge, precision, memory;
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

ExitStatus run(const Arguments& arguments, const Settings& settings, Console& console) {
  const LstsqOptions options = model_options(arguments);
  const io::Reading reading = parse_precision(arguments.precision, Integers::as_reals);
  Job job("lstsq", {{"-o", "output", arguments.output}}, with_memory(settings, arguments.memory),
          console, reading);
  const Fit fit = fit_files(arguments.files, reading, options, job, console);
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
      memory_option(arguments->memory),
      output_option("the coefficients", arguments->output)};
  return {"lstsq",
          "Least squares: coefficients, standard errors and the digits achieved",
          examples,
          options,
          [arguments](const Settings& settings, Console& console) {
            return run(*arguments, settings, console);
          },
          true};
}

}  // namespace diatile::cli
