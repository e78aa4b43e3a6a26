// The pairs of components that files hold, turned into Eθ and Eφ.
#pragma once

#include <cstdint>

#include "antenna/vectors.hpp"
#include "diatile/antenna/element.hpp"

namespace diatile::detail::antenna {

enum class FieldBasis : std::uint8_t {
  spherical,  ///< Eθ and Eφ.
  ludwig3,    ///< Along x and along y at the zenith.
  circular,   ///< Right and left hand: (x ∓ i·y)/√2 of Ludwig's, with time as exp(+iωt).
};

/// It holds at negative θ too: there Ludwig's components keep their sign, and Eθ and Eφ do not.
inline ElementSample sample_in_basis(FieldBasis basis, const Angles& at, std::complex<double> first,
                                     std::complex<double> second) {
  if (basis == FieldBasis::spherical) return {at, first, second};
  const bool is_linear = basis == FieldBasis::ludwig3;
  const std::complex<double> x = is_linear ? first : (first + second) / std::numbers::sqrt2;
  const std::complex<double> y =
      is_linear ? second : (second - first) * std::complex<double>(0, 1) / std::numbers::sqrt2;
  const Vector3 outward = direction_of({90, at.phi_deg});
  return {at, x * outward[0] + y * outward[1], y * outward[0] - x * outward[1]};
}

}  // namespace diatile::detail::antenna
