// nvcc compiles this for both back ends. In a build without it, the host's compiler does for one.
#pragma once

#include "antenna/generated.hpp"
#include "diatile/cuda/generate_sum.cuh"

namespace diatile::detail::antenna {

struct TurnedWave {
  ElementShape shape;

  DIATILE_HOST_DEVICE diatile::Complex<double> operator()(const Probe& probe,
                                                          const TurnedElement& element) const {
    const Radiation own = shape(element.axes.to_own(probe.direction));
    const Wide part =
        shape.is_polarised ? own.along(element.axes.to_own(probe.polarisation)) : own.x;
    if (part.re == 0 && part.im == 0) return {0, 0};
    const Wide term = part * fourier::phasor(dot(element.offset, probe.direction));
    return {term.re, term.im};
  }
};

struct IsotropicPair {
  DIATILE_HOST_DEVICE double operator()(const Vector3& a, const Vector3& b) const {
    const double distance = std::sqrt(dot(a - b, a - b));
    return distance == 0 ? 1 : fourier::phasor(distance).im / (2 * pi * distance);
  }
};

// NOLINTBEGIN(misc-definitions-in-headers): one source of each build includes this.
void sum_turned_elements(Context& context, const ElementShape& shape, std::span<const Probe> probes,
                         std::span<const TurnedElement> elements,
                         std::span<const std::complex<double>> weights,
                         std::span<std::complex<double>> fields) {
  generate_sum(context, TurnedWave{shape}, probes, elements, weights, fields);
}

void sum_isotropic_pairs(Context& context, std::span<const Vector3> offsets,
                         std::span<const std::complex<double>> weights,
                         std::span<std::complex<double>> sums) {
  generate_sum(context, IsotropicPair{}, offsets, offsets, weights, sums);
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace diatile::detail::antenna
