#include "lattice/error_bounds.hpp"

#include <algorithm>

namespace diatile::detail::lattice {

ErrorBounds bound_errors(const Computed& computed, std::span<std::uint8_t> is_noise) {
  constexpr double clear_bits = 8;
  const Index n = std::ssize(computed.pivots);
  // One factor of n is for errors that add up, and one for taking the largest term of a sum.
  const double noise = 2 * std::log2(static_cast<double>(n + 1)) + 16 - computed.precision;
  // Σ xⱼ·bⱼ = b*ᵢ, and this is the length of the vector of its terms' lengths.
  std::vector<double> reach(n);
  ErrorBounds bounds{.good_bits = computed.precision - 1.0};
  for (Index i = 0; i < n; ++i) {
    reach[i] = std::max(computed.probes[i], computed.lengths[i].log / 2);
    if (computed.is_dependent[i] == 0) {
      const double error = noise + 2 * reach[i];
      const double bits = computed.pivots[i].log - error;
      if (computed.pivots[i].sign < 0 || !(bits >= clear_bits && bits < HUGE_VAL))
        return {i, error};
      bounds.good_bits = std::min(bounds.good_bits, bits);
    }
    // The same for bᵢ, less its parts along b*₀ … b*ⱼ₋₁.
    double own_reach = reach[i];
    for (Index j = i - 1; j >= 0; --j) {
      if (computed.is_dependent[j] != 0) continue;
      const double size = computed.coefficients[i * n + j].log;
      own_reach = std::max(own_reach, size + reach[j]);
      const double error = noise + own_reach + reach[j] - computed.pivots[j].log;
      bounds.good_bits = std::min(bounds.good_bits, std::max(size, 0.0) - error - 1);
      is_noise[i * n + j] = size < error ? 1 : 0;
    }
  }
  return bounds;
}

}  // namespace diatile::detail::lattice
