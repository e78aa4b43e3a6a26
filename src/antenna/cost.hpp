// How long an analysis takes, for the choice of a device.
#pragma once

#include <cmath>

#include "diatile/antenna/figures.hpp"

namespace diatile::detail::antenna {

/// For the figures, and a pattern of so many directions, on the context's device.
double estimate_seconds(Context& context, const diatile::antenna::Antenna& antenna,
                        const diatile::antenna::FigureOptions& options, double directions);

/// An estimate to two digits, for a note. It is rounded up, so that it serves as a limit.
inline double roughly(double seconds) {
  const double digit = std::pow(10, std::floor(std::log10(seconds)) - 1);
  return std::ceil(seconds / digit) * digit;
}

}  // namespace diatile::detail::antenna
