#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/job.hpp"
#include "cli/observations.hpp"
#include "cli/options.hpp"
#include "io/elements.hpp"
#include "ops/lstsq/decimals.hpp"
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
  std::optional<std::string> output, degree, ridge;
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

std::complex<double> entry_of(const ConstView& matrix, Index row, Index column) {
  return io::value_at(matrix.selected(0, row).sliced(0, column, column + 1).data(), matrix.dtype());
}

// The fit, in words and in JSON.
struct Findings {
  const Observations& data;
  std::vector<std::string> terms;
  ConstView beta;
  LstsqSummary summary{};

  void check_input() const {
    const auto refuse = [&](const Variables& variables, std::string_view rule) {
      const Index column = std::max<Index>(summary.column, 0);
      fail("{}: {}, but row {} of {} is {}", variables.file, rule, summary.row + 1,
           variables.names[column], shown(entry_of(variables.values, summary.row, column), 6));
    };
    if (summary.status == LstsqStatus::x_not_finite) refuse(data.x, "X must be finite");
    if (summary.status == LstsqStatus::y_not_finite) refuse(data.y, "Y must be finite");
    if (summary.status == LstsqStatus::bad_weight) {
      refuse(*data.weights, "weights must be finite and not negative");
    }
  }

  [[nodiscard]] std::string refusal() const {
    if (summary.status == LstsqStatus::too_few_rows) {
      return fmt::format(
          "{} need as many rows{}, but {}; leave some out, or use --ridge",
          io::counted(std::ssize(terms), "coefficient"), data.weights ? " with weight" : "",
          data.weights ? "there are fewer" : fmt::format("{} has {}", data.x.file, data.x.rows()));
    }
    const std::string term =
        fmt::format("term {} ({})", summary.column + 1, io::excerpt(terms[summary.column]));
    if (summary.status == LstsqStatus::out_of_range) {
      return fmt::format("{} or its coefficient is outside the range of {}; change the units", term,
                         to_string(beta.dtype()));
    }
    return fmt::format(
        "the model is rank deficient: {} is zero or a combination of the terms "
        "before it, within rounding; leave it out, or use a larger --ridge",
        term);
  }

  [[nodiscard]] std::string as_text() const {
    const int digits = std::max(1, static_cast<int>(summary.digits));
    std::size_t width = 4;
    for (const std::string& term : terms) width = std::max(width, term.size());
    const int value_width = (beta.dtype().is_complex() ? 2 : 1) * (std::max(digits, 4) + 8);
    std::string text;
    for (Index k = 0; k < beta.extent(1); ++k) {
      if (beta.extent(1) > 1) text += data.y.names[k] + ":\n";
      text += fmt::format("{:<{}} {:>{}} {:>15}\n", "term", width, "coefficient", value_width,
                          "standard error");
      for (Index j = 0; j < beta.extent(0); ++j) {
        text += fmt::format("{:<{}} {:>{}} {:>15.5g}\n", terms[j], width,
                            shown(entry_of(beta, j, k), digits), value_width, error_at(j, k));
      }
      text += fmt::format(
          "residual norm {:.6g}; standard deviation {:.6g} on {:.10g} degrees of freedom\n",
          summary.residual_norms[k], deviation(k), summary.degrees_of_freedom);
    }
    return text + fmt::format("the coefficients are right to {:.1f} digits\n", summary.digits);
  }

  void add_to(Json& report) const {
    // With one response, its figure stands alone.
    const auto for_responses = [&](const auto& figure) {
      Json list = Json::array();
      for (Index k = 0; k < beta.extent(1); ++k) list.push_back(figure(k));
      return list.size() == 1 ? list[0] : list;
    };
    report["status"] = to_string(summary.status);
    report["rows"] = data.x.rows();
    report["terms"] = terms;
    if (summary.status > LstsqStatus::inaccurate) return;
    for (Index j = 0; j < beta.extent(0); ++j) {
      report["coefficients"].push_back(for_responses([&](Index k) {
        const std::complex<double> value = entry_of(beta, j, k);
        return beta.dtype().is_complex() ? Json{value.real(), value.imag()} : Json(value.real());
      }));
      report["standard_errors"].push_back(for_responses([&](Index k) { return error_at(j, k); }));
    }
    report["residual_norm"] = for_responses([&](Index k) { return summary.residual_norms[k]; });
    report["residual_standard_deviation"] = for_responses([&](Index k) { return deviation(k); });
    report["degrees_of_freedom"] = summary.degrees_of_freedom;
    report["digits"] = summary.digits;
  }

 private:
  [[nodiscard]] double error_at(Index j, Index k) const {
    return summary.standard_errors[j * beta.extent(1) + k];
  }
  [[nodiscard]] double deviation(Index k) const {
    if (summary.degrees_of_freedom == 0) return std::nan("");
    return summary.residual_norms[k] / std::sqrt(summary.degrees_of_freedom);
  }
  static std::string shown(std::complex<double> value, int digits) {
    return fmt::format("{:.{}g}", value.real(), digits) +
           (value.imag() == 0 ? "" : fmt::format("{:+.{}g}j", value.imag(), digits));
  }
};

// The Gram matrix, and about two steps of refinement at 20 operations for each product.
Work work_of(const Observations& data, Index terms, const std::vector<ConstView>& inputs) {
  const auto n = static_cast<double>(terms);
  const double flops =
      static_cast<double>(data.x.rows()) * n * (n + 80 * static_cast<double>(data.y.columns()));
  double bytes = 0;
  for (const ConstView& input : inputs) bytes += io::array_bytes(input.dtype(), input.shape());
  return {f64, flops * (data.x.values.dtype().is_complex() ? 4 : 1), bytes};
}

ExitStatus run(const Arguments& arguments, const Settings& settings, Console& console) {
  const LstsqOptions options = model_options(arguments);
  Job job("lstsq", {{"-o", "output", arguments.output}}, settings, console);
  const Observations data = read_observations(arguments.files, console);
  for (const std::string& remark : data.remarks) job.add_remark(remark);
  std::vector<std::string> terms = term_names(data.x, options);
  if (data.y.columns() == 0) fail("{}: Y has no columns", data.y.file);
  Array beta(data.x.values.dtype(), {std::ssize(terms), data.y.columns()});
  Findings findings{data, std::move(terms), beta};

  // Text means the decimals that it shows, which an ill-conditioned fit can tell from their f64.
  std::vector<ConstView> inputs{data.x.values, data.y.values};
  if (data.weights) inputs.push_back(data.weights->values.view().selected(1, 0));
  std::vector<Array> remainders;
  for (const Variables* variables : {&data.x, &data.y}) {
    if (!variables->is_text) continue;
    remainders.push_back(detail::lstsq::decimal_remainders(variables->values));
    inputs.push_back(remainders.back());
  }
  const auto compute = [&](Context& context, std::span<const ConstView> in,
                           std::span<const View> out) {
    detail::lstsq::Problem problem{in[0], in[1], {}, options};
    std::size_t next = 2;
    if (data.weights) problem.weights = in[next++];
    if (data.x.is_text) problem.x_low = in[next++];
    if (data.y.is_text) problem.y_low = in[next++];
    findings.summary = solve(context, problem, out[0], detail::lstsq::plan_for(context));
  };
  const Outcome outcome =
      job.compute({work_of(data, beta.shape()[0], inputs), inputs, {beta}, false, compute});

  findings.check_input();
  const LstsqSummary& summary = findings.summary;
  const ConstView result = data.y.is_vector ? findings.beta.selected(1, 0) : findings.beta;
  const auto add_keys = [&](Json& report) { findings.add_to(report); };
  if (summary.status > LstsqStatus::inaccurate) {
    job.add_findings("", add_keys);
    return job.answer_no(result, outcome, findings.refusal(),
                         summary.column < 0 ? Extents{} : Extents{summary.column});
  }
  if (summary.status == LstsqStatus::inaccurate) {
    console.warn(fmt::format("only {:.1f} digits of the coefficients are sure", summary.digits));
  }
  job.add_findings(findings.as_text(), add_keys);
  return job.finish({result}, outcome);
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
      output_option("the coefficients", arguments->output)};
  return {"lstsq", "Least squares: coefficients, standard errors and the digits achieved", examples,
          options, [arguments](const Settings& settings, Console& console) {
            return run(*arguments, settings, console);
          }};
}

}  // namespace diatile::cli
