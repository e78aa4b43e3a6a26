#include "cli/lstsq_findings.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "diatile/mp/text.hpp"
#include "diatile/scalar.hpp"
#include "io/elements.hpp"

namespace diatile::cli {
namespace {

std::string entry_text(const ConstView& matrix, Index row, Index column, int digits) {
  const void* const element = io::element_of(matrix, row, column);
  if (matrix.dtype().is_mp()) return mp::to_string(matrix.dtype(), element, digits);
  const std::complex<double> value = io::value_at(element, matrix.dtype());
  return fmt::format("{:.{}g}", value.real(), digits) +
         (value.imag() == 0 ? "" : fmt::format("{:+.{}g}j", value.imag(), digits));
}

Json entry_json(const ConstView& matrix, Index row, Index column) {
  const void* const element = io::element_of(matrix, row, column);
  if (matrix.dtype().is_mp()) return Scalar(matrix.dtype(), element).to_complex().real();
  const std::complex<double> value = io::value_at(element, matrix.dtype());
  return matrix.dtype().is_complex() ? Json{value.real(), value.imag()} : Json(value.real());
}

}  // namespace

void LstsqFindings::check_input() const {
  const auto refuse = [&](const Variables& variables, std::string_view rule) {
    const Index column = std::max<Index>(summary.column, 0);
    io::fail("{}: {}, but row {} of {} is {}", variables.file, rule, summary.row + 1,
             variables.names[column], entry_text(variables.values, summary.row, column, 6));
  };
  if (summary.status == LstsqStatus::x_not_finite) refuse(data.x, "X must be finite");
  if (summary.status == LstsqStatus::y_not_finite) refuse(data.y, "Y must be finite");
  if (summary.status == LstsqStatus::bad_weight) {
    refuse(*data.weights, "weights must be finite and not negative");
  }
}

std::string LstsqFindings::refusal() const {
  if (summary.status == LstsqStatus::too_few_rows) {
    return fmt::format(
        "{} need as many rows{}, but {}; leave some out, or use --ridge",
        io::counted(std::ssize(terms), "coefficient"), data.weights ? " with weight" : "",
        data.weights ? "there are fewer" : fmt::format("{} has {}", data.x.file, data.x.rows()));
  }
  const bool could_be_exact = beta.dtype().kind == Kind::real;
  const std::string term =
      fmt::format("term {} ({})", summary.column + 1, io::excerpt(terms[summary.column]));
  if (summary.status == LstsqStatus::out_of_range) {
    return fmt::format("{} or its coefficient is outside the range of {}; change the units{}", term,
                       to_string(beta.dtype()), could_be_exact ? ", or give --precision" : "");
  }
  return fmt::format(
      "the model is rank deficient: {} is zero or a combination of the terms "
      "before it, within rounding; leave it out, or use --ridge, or a larger one{}",
      term,
      could_be_exact ? "; if the data are exact, --precision can tell close terms apart" : "");
}

std::string LstsqFindings::as_text() const {
  constexpr int most_shown = 40;
  const int digits = std::clamp(static_cast<int>(summary.digits), 1, most_shown);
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
                          entry_text(beta, j, k, digits), value_width, error_at(j, k));
    }
    text += fmt::format(
        "residual norm {:.6g}; standard deviation {:.6g} on {:.10g} degrees of freedom\n",
        summary.residual_norms[k], deviation(k), summary.degrees_of_freedom);
  }
  return text +
         fmt::format("the coefficients are right to {:.1f} digits; the precision was {} bits\n",
                     summary.digits, summary.precision);
}

void LstsqFindings::add_to(Json& report) const {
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
    report["coefficients"].push_back(
        for_responses([&](Index k) { return entry_json(beta, j, k); }));
    if (beta.dtype().is_mp()) {
      report["decimal_coefficients"].push_back(
          for_responses([&](Index k) { return entry_text(beta, j, k, 0); }));
    }
    report["standard_errors"].push_back(for_responses([&](Index k) { return error_at(j, k); }));
  }
  report["residual_norm"] = for_responses([&](Index k) { return summary.residual_norms[k]; });
  report["residual_standard_deviation"] = for_responses([&](Index k) { return deviation(k); });
  report["degrees_of_freedom"] = summary.degrees_of_freedom;
  report["digits"] = summary.digits;
  report["precision"] = summary.precision;
}

double LstsqFindings::error_at(Index j, Index k) const {
  return summary.standard_errors[j * beta.extent(1) + k];
}

double LstsqFindings::deviation(Index k) const {
  if (summary.degrees_of_freedom == 0) return std::nan("");
  return summary.residual_norms[k] / std::sqrt(summary.degrees_of_freedom);
}

}  // namespace diatile::cli
