// G = Aᵀ·W·A + ridge, factored in f64 or in double-double.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ops/lstsq/sweeps.hpp"

namespace diatile::detail::lstsq {

struct NormalEquations {
  /// The status, if they have no solution. Nothing else is then set.
  LstsqSummary fault;
  std::vector<double> norms{};         ///< √Gⱼⱼ.
  std::vector<double> column_norms{};  ///< The same without the ridge.
  std::vector<Precise> variances{};    ///< The diagonal of G⁻¹.
  double variance_error = 0;           ///< Relative.
  /// An estimate from above of the share of an error that a step of refinement leaves.
  double contraction = 0;
  Vectors right_sides{};                           ///< Aᵀ·W·y, to as many digits as G.
  std::function<Vectors(const Vectors&)> solve{};  ///< G⁻¹ times each.
};

/// By gram and ldl, on the device. Null if f64 is not enough for this problem.
std::optional<NormalEquations> factor_in_f64(const Runner& runner, const Model& model,
                                             Sweeps& sweeps);

/// G is summed on the device and factored on the host. With `is_small`, no digit of the variances
/// is given up for speed.
NormalEquations factor_in_twofold(const Runner& runner, const Model& model, Sweeps& sweeps,
                                  bool is_small);

}  // namespace diatile::detail::lstsq
