// Rows of short entries, kept exactly in f64 on a GPU, so that they need not visit the host.
#pragma once

#include <optional>

#include "diatile/ldl.hpp"
#include "lattice/lll/triangle.hpp"

namespace diatile::detail::lattice {

class ResidentRows {
 public:
  /// Nothing if they are too long or too many.
  static std::optional<ResidentRows> of(Context& context, const Digits& rows);
  [[nodiscard]] Digits digits() const;

  /// False, with the rows as they were, if the transform or the product is too long.
  bool multiply(const ConstView& transform);

  /// Makes a triangle that has drifted go with the rows again, given its inverse, and updates the
  /// figures of `summary`. False if it has drifted too far.
  bool correct(const View& lower, const ConstView& inverse, Lower& summary);

 private:
  ResidentRows(Context& context, Array rows);

  Context* context_;
  Array rows_, high_, low_, product_;
  Array left_high_, left_low_;
  std::optional<LdlFactor> factor_;
};

}  // namespace diatile::detail::lattice
