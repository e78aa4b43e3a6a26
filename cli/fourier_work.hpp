// How long a Fourier sum takes, roughly enough to choose a device.
#pragma once

#include <vector>

#include "diatile/fourier.hpp"

namespace diatile::cli {

struct FourierSize {
  double positions = 0, directions = 0;
  double vectors = 1;
  bool is_grid = false;
  /// For each dimension, the extent of the positions times that of the directions.
  std::vector<double> cycles;
};

/// Measures finite coordinates on the host.
FourierSize measure_fourier(const ConstView& positions, const Directions& directions,
                            double vectors);

/// Of the method that is named, or else of the cheapest.
double fourier_flops(const FourierSize& size, const FourierOptions& options);

}  // namespace diatile::cli
