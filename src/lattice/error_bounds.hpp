// How many bits of an orthogonalisation are right; docs/gso.md gives the reasoning.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ops/mp/passes.hpp"

namespace diatile::detail::lattice {

/// The sizes of what was computed for one basis.
struct Computed {
  std::span<const big::Size> lengths;       ///< The diagonal of the Gram matrix.
  std::span<const big::Size> pivots;        ///< The squared norms.
  std::span<const big::Size> coefficients;  ///< μ, row-major.
  std::span<const double> probes;           ///< log₂ of what the probes became, in each column.
  std::span<const std::uint8_t> is_dependent;
  int precision;
};

struct ErrorBounds {
  /// The first independent row whose pivot is not clearly positive. Later figures then mean
  /// nothing.
  std::optional<Index> doubtful_row{};
  double pivot_error = 0;  ///< log₂ of a bound for that pivot.
  double good_bits = 0;
};

/// It marks each μ that is within its error of zero.
ErrorBounds bound_errors(const Computed& computed, std::span<std::uint8_t> is_noise);

}  // namespace diatile::detail::lattice
