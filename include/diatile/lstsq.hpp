// Weighted and ridge least squares; see docs/lstsq.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "diatile/context.hpp"
#include "diatile/view.hpp"

namespace diatile {

struct LstsqOptions {
  /// Puts a column of ones before those of x.
  bool intercept = false;
  /// Fits a polynomial in the one column of x: the coefficients are those of x⁰ to this power.
  std::optional<int> degree{};
  /// Adds ridge·|β|² to the sum of squares for each coefficient but the intercept.
  double ridge = 0;
  /// The least working precision, in bits. Real data are then taken to be exact to that many, so
  /// that nearly dependent columns are told apart. With 0 it is raised only where it must be.
  int precision = 0;
};

enum class LstsqStatus : std::uint8_t {
  ok,
  inaccurate,      ///< Fewer than half of the type's digits are sure. It is still solved.
  rank_deficient,  ///< The model's `column` is within rounding of a combination of earlier ones.
  too_few_rows,    ///< With no ridge, fewer rows have weight than there are coefficients.
  out_of_range,    ///< The coefficient of the model's `column`, or its terms, do not fit the type.
  x_not_finite,    ///< At `row` and `column`.
  y_not_finite,    ///< At `row` and `column`.
  bad_weight,      ///< That of `row` is negative or not finite.
};

std::string_view to_string(LstsqStatus status);

/// Past `inaccurate`, there are no digits and the other figures are NaN.
struct LstsqSummary {
  LstsqStatus status = LstsqStatus::ok;
  Index row = -1, column = -1;
  /// An estimate, from below, of the decimal digits that the worst coefficient shares with the
  /// exact solution for these very numbers.
  double digits = 0;
  /// The rows that have weight, less the coefficients. A ridge makes each count for less than 1.
  double degrees_of_freedom = 0;
  /// √(Σ w·|y − x·β|²), for each column of y.
  std::vector<double> residual_norms{};
  /// For each entry of beta, in row-major order. They are NaN with no degrees of freedom.
  std::vector<double> standard_errors{};
  /// The bits in which the normal equations were solved: 53, 106 for double-double, or more.
  int precision = 0;
};

/// Finds the beta with the least Σ w·|y − x·β|², where x is (m, n), or (m) for one column, and y is
/// (m) or (m, r). beta has a row for each coefficient, and as many axes as y.
///
/// x, y and beta are all f32, f64, c64, c128 or one mp::real, and the weights, (m), are real and as
/// precise. The call waits for the stream, so a graph cannot capture it. Past `inaccurate`, beta is
/// NaN.
[[nodiscard]] LstsqSummary lstsq(Context& context, const ConstView& x, const ConstView& y,
                                 const std::optional<ConstView>& weights, const View& beta,
                                 const LstsqOptions& options = {});

}  // namespace diatile
