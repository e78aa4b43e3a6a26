// The data of a least-squares problem in multiple precision, and their normal equations.
#pragma once

#include <optional>

#include "diatile/lstsq.hpp"
#include "ops/mp/grid.hpp"

namespace diatile::detail::big {

class FitData {
 public:
  /// x and y are matrices.
  FitData(Context& context, const ConstView& x, const ConstView& y,
          const std::optional<ConstView>& weights, const LstsqOptions& options, Index coefficients);

  /// The lower triangle of Zᵀ·W·Z, where Z holds the model's columns and then those of y.
  [[nodiscard]] Owned gram(DType type) const;

  /// Anything that can be told without solving. For a polynomial that includes its rank.
  LstsqSummary fault;
  Index counted_rows = 0;  ///< Those that have weight.
  /// The bits from the largest entry to the least that is not zero, summed over the model's
  /// columns, those of y and the weights. It tells how far below the rest a true figure can lie.
  double spread = 0;
  bool has_intercept;

 private:
  [[nodiscard]] LstsqSummary find_fault();
  /// Finds the first entry that is not finite, and adds to the spread so many times.
  std::optional<Place> scan(const Grid& data, int times);
  [[nodiscard]] Index count_distinct_points(const std::vector<bool>& has_weight) const;
  void write_model(const Grid& x, const Grid& model) const;

  Context& context_;
  const LstsqOptions& options_;
  Index coefficients_;
  Grid x_, y_, weights_;
};

}  // namespace diatile::detail::big
