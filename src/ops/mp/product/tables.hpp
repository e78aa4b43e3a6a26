// The primes of a product by residues, and the matrices that convert to and from them.
#pragma once

#include <memory>
#include <optional>

#include "ops/mp/product/passes.hpp"

namespace diatile::detail::big {

/// The most terms that one product by residues sums.
inline constexpr Index most_terms = 8192;

/// The largest `count` primes of a size at which f64 sums exactly.
struct Moduli {
  int prime_bits, count;

  /// For sums of k products of integers with these widths. None if the tables would be too large.
  static std::optional<Moduli> for_product(Index k, Index left_width, Index right_width);

  /// As many as keep a conversion's sums exact.
  [[nodiscard]] int digit_bits() const;
  [[nodiscard]] int digits_for(Index bits) const;
  /// Of the primes' product.
  [[nodiscard]] int digits() const { return digits_for(Index{prime_bits} * count); }
};

/// On a context's device. The two matrices are padded with zeros, as gpu/fused.hpp asks.
struct Tables {
  Owned primes;   ///< A Prime for each.
  Owned powers;   ///< (primes, digits): each digit's weight, modulo each prime.
  Owned others;   ///< (digits + 1, primes): the product of the other primes, and then 1/prime.
  Owned modulus;  ///< The digits of the product of all.
};

std::shared_ptr<const Tables> tables_for(Context& context, const Moduli& moduli);

}  // namespace diatile::detail::big
