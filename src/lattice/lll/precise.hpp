// What is done with `gso`, where f64 is not enough.
#pragma once

#include <vector>

#include "diatile/gso.hpp"
#include "lattice/lll/job.hpp"
#include "ops/mp/grid.hpp"

namespace diatile::detail::lattice {

/// The orthogonalisation of one basis, on the host.
class Precise {
 public:
  /// `matrix` is on the host. `doubt` guesses log₂ of its condition number, which saves attempts.
  Precise(const Job& job, const ConstView& matrix, bool is_gram, Index accuracy, double doubt = 0);

  [[nodiscard]] Index size() const { return std::ssize(logs); }
  [[nodiscard]] bool is_independent() const;
  [[nodiscard]] big::Number mu(Index i, Index j) const { return mu_grid_[{0, i, j}]; }
  /// μ·2^power, which overflows to infinity.
  [[nodiscard]] double rough_mu(Index i, Index j, Index power = 0) const;
  [[nodiscard]] Index largest_mu_bits() const;

  /// The transform that size-reduces the basis. The accuracy must cover the largest μ.
  [[nodiscard]] Digits size_reduction() const;
  /// μ·diag(‖b*‖)·2^power, rounded: a basis of nearly the same shape.
  [[nodiscard]] Digits cholesky_factor(Index power) const;

  std::vector<double> logs;  ///< log₂‖b*ᵢ‖, or −∞.
  int good_bits;

 private:
  Precise(Context& context, const GramSchmidt& result);

  Array mu_, squared_norms_;
  big::Grid mu_grid_;
};

}  // namespace diatile::detail::lattice
