// The sums that are no Fourier sums, on generate_sum. Arrays are on the context's device.
#pragma once

#include <span>

#include "antenna/element_shape.hpp"
#include "diatile/context.hpp"

namespace diatile::detail::antenna {

struct TurnedElement {
  Vector3 offset;
  Axes axes;
};

/// One component of the field in one direction.
struct Probe {
  Vector3 direction, polarisation;
};

/// The field of elements that each look their own way.
void sum_turned_elements(Context& context, const ElementShape& shape, std::span<const Probe> probes,
                         std::span<const TurnedElement> elements,
                         std::span<const std::complex<double>> weights,
                         std::span<std::complex<double>> fields);

/// sums[m] = Σₙ weights[n]·sin(a)/a, with a = 2π·|offsets[m] − offsets[n]|.
void sum_isotropic_pairs(Context& context, std::span<const Vector3> offsets,
                         std::span<const std::complex<double>> weights,
                         std::span<std::complex<double>> sums);

}  // namespace diatile::detail::antenna
