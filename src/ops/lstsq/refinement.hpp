// Iterative refinement with double-double residuals, and what it shows of the errors.
#pragma once

#include <vector>

#include "ops/lstsq/normal_equations.hpp"

namespace diatile::detail::lstsq {

/// For one response, in the model's scale. Sizes are √(vᵀ·G·v).
struct Quality {
  Precise squares;           ///< Of the residual, without the ridge.
  double response_norm = 0;  ///< Weighted.
  double error = 0;          ///< The size of what is left of the error.
};

struct Solution {
  Vectors unknowns;
  std::vector<Quality> qualities;
  bool has_converged = false;
};

Solution refine(const Model& model, Sweeps& sweeps, const NormalEquations& equations);

inline double unit_roundoff(DType type) { return type.real_part() == f32 ? 0x1p-24 : 0x1p-53; }

/// The modulus of the coefficient that unknown j is a part of.
double modulus_at(const Model& model, const Precise* unknowns, Index j);

/// The most that a change of size 1 in the response moves unknown j.
double reach_of(const Model& model, const NormalEquations& equations, Index j);

/// A coefficient counts as no smaller than this, or an exact zero could never have a digit.
double least_size(const Model& model, const NormalEquations& equations, const Quality& quality,
                  Index j);

}  // namespace diatile::detail::lstsq
