#include "cli/fourier_work.hpp"

#include <algorithm>
#include <cmath>

namespace diatile::cli {
namespace {

// Round estimates, in the flops of a matrix product that would take as long.
constexpr double wave_flops = 32;       // A phase, its sine and its cosine.
constexpr double term_flops = 8;        // A complex multiply-add.
constexpr double spreading_flops = 16;  // One point's share in one cell.
constexpr double butterfly_flops = 10;  // One cell in one stage of an FFT.

template <class Real>
double extent_as(const ConstView& vector) {
  const auto* const values = static_cast<const Real*>(vector.data());
  const Index count = vector.extent(0);
  const Index stride = vector.stride(0);
  if (count == 0) return 0;
  double least = values[0];
  double most = values[0];
  for (Index i = 1; i < count; ++i) {
    least = std::min<double>(least, values[i * stride]);
    most = std::max<double>(most, values[i * stride]);
  }
  return most - least;
}

double extent_along(const ConstView& points, int dimension) {
  const ConstView vector = points.rank() == 1 ? points : points.selected(1, dimension);
  return vector.dtype() == f32 ? extent_as<float>(vector) : extent_as<double>(vector);
}

double nufft_flops(const FourierSize& size, double tolerance) {
  const double width = 1 + std::ceil(-std::log10(tolerance));
  double footprint = 1;
  double cells = 1;
  for (const double cycles : size.cycles) {
    footprint *= width;
    cells *= 4 * cycles + 2 * width;
  }
  return size.vectors * (spreading_flops * footprint * (size.positions + size.directions) +
                         butterfly_flops * cells * std::log2(cells));
}

}  // namespace

FourierSize measure_fourier(const ConstView& positions, const Directions& directions,
                            double vectors) {
  FourierSize size{static_cast<double>(positions.extent(0)), 1, vectors, directions.is_grid(), {}};
  const std::span<const ConstView> arrays = directions.arrays();
  for (const ConstView& array : arrays) size.directions *= static_cast<double>(array.extent(0));
  const Index dimensions = positions.rank() == 1 ? 1 : positions.extent(1);
  for (int dimension = 0; dimension < dimensions; ++dimension) {
    size.cycles.push_back(extent_along(positions, dimension) *
                          extent_along(arrays[size.is_grid ? dimension : 0], dimension));
  }
  return size;
}

double fourier_flops(const FourierSize& size, const FourierOptions& options) {
  const double terms = size.positions * size.directions;
  const double separable = terms * term_flops * size.vectors;
  const double direct = terms * wave_flops + separable;
  const double nufft = nufft_flops(size, options.tolerance);
  if (options.method == FourierMethod::direct) return direct;
  if (options.method == FourierMethod::separable) return separable;
  if (options.method == FourierMethod::nufft) return nufft;
  return std::min(size.is_grid && size.cycles.size() > 1 ? separable : direct, nufft);
}

}  // namespace diatile::cli
