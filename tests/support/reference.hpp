// The oracle: a·diag(d)·b by plain sums in long double. It calls none of the library's operations.
#pragma once

#include <complex>
#include <optional>
#include <vector>

#include "diatile/view.hpp"
#include "support/elements.hpp"

namespace diatile::support {

using Wide = std::complex<long double>;

/// One entry of a product.
struct Exact {
  Wide value = 0;
  double magnitude = 0;  ///< The same entry of |a|·|d|·|b|.
};

/// The entries of the product in row-major order, for host views that broadcast to `batch`.
std::vector<Exact> reference_product(const ConstView& a, const std::optional<ConstView>& d,
                                     const ConstView& b, const Extents& batch = {});

/// The error relative to the entry's magnitude, in unit roundoffs of `type`. It is infinite if
/// `got` has lost or gained a NaN or an infinity. Among complex numbers those two count as one,
/// since ways of multiplying differ in which they give.
double error_of(Number got, const Exact& exact, DType type);

}  // namespace diatile::support
