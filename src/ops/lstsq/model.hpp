// The problem as it is solved: real, with each column and the weights scaled by a power of two.
#pragma once

#include <vector>

#include "ops/lstsq/runner.hpp"

namespace diatile::detail::lstsq {

/// Its sources tell the shape of the data. Only a slab's may be read.
struct Model : Sources {
  /// Surveys the data. x and y are matrices.
  Model(const Runner& runner, const Problem& problem);

  /// Real unknowns for each response. Unknown j is a part of coefficient j / parts.
  [[nodiscard]] Index unknowns() const { return parts * coefficients; }

  /// The status, if the data cannot be used. The figures below are then not set.
  LstsqSummary fault;

  DType type;
  int parts;
  Index coefficients;
  bool has_ones;
  int powers;

  Index counted_rows = 0;  ///< Those with weight.
  /// For the columns of x, then those of y, then the weights.
  std::vector<double> scales;
  /// Scaling divided by 2 to these. That of the weights is even.
  std::vector<Index> coefficient_exponents, response_exponents;
  Index weight_exponent = 0;
  std::vector<bool> is_zero;  ///< For each coefficient, whether its column is.
  std::vector<bool> is_zero_response;
  std::vector<double> ridges;  ///< For each unknown.
};

/// value·2^exponent.
inline double times_power_of_two(double value, Index exponent) {
  return std::ldexp(value, static_cast<int>(std::clamp<Index>(exponent, -5000, 5000)));
}

}  // namespace diatile::detail::lstsq
