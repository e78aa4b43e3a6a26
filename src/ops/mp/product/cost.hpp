// Rough times of the two methods of a product. They choose between them, and never affect accuracy.
#pragma once

#include "ops/mp/product/tables.hpp"

namespace diatile::detail::big {

class Costs {
 public:
  Costs(const Context& context, const Multiplication& problem);

  /// Those of c that are computed.
  [[nodiscard]] double entries() const { return entries_; }
  /// In seconds, like `residues`, for factors with this many significant bits.
  [[nodiscard]] double direct(double entries, Index left_bits, Index right_bits) const;
  /// Infinite if there are not enough primes.
  [[nodiscard]] double residues(Index left_width, Index right_width) const;

 private:
  const Backend& backend_;
  const Multiplication& problem_;
  bool on_gpu_, is_compiled_;
  double processors_, entries_ = 0;
};

/// The N of the Direct pass for this problem. On a CPU, GMP is as fast at any width.
int compiled_limbs(const Context& context, const Multiplication& problem);

}  // namespace diatile::detail::big
