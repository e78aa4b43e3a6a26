// The product of two matrices of long entries, by FFTs along their planes.
#pragma once

#include <cmath>
#include <optional>

#include "lattice/lll/digits.hpp"

namespace diatile::detail::lattice {

struct FourierPlan {
  Index length = 0;        ///< Of a real transform.
  double cost = HUGE_VAL;  ///< In f64 multiply-adds for each row of the result.
};

FourierPlan plan_fourier_product(const Digits& left, const Digits& right);

/// It takes no notice of powers. Nothing if rounding left the result in doubt.
std::optional<Digits> multiply_by_fourier(Context& host, const Digits& left, const Digits& right,
                                          const FourierPlan& plan);

}  // namespace diatile::detail::lattice
