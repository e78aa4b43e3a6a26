// The complex far field R = Σ c·f(s)·exp(+2πi·r·s), where f is the element's field.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include "diatile/antenna/antenna.hpp"
#include "diatile/context.hpp"

namespace diatile::antenna {

enum class Coordinates : std::uint8_t {
  uv,                 ///< sin θ·cos φ and sin θ·sin φ, above the horizon.
  theta_phi,          ///< A negative θ is on the far side of the pole, so that a cut is one column.
  azimuth_elevation,  ///< φ, and 90° − θ.
};

/// Where a pattern is wanted: every pair of a first and a second coordinate, or a list of pairs.
struct Sampling {
  Coordinates coordinates = Coordinates::uv;
  std::vector<double> first, second;
  bool is_list = false;
};

/// As numpy.linspace.
std::vector<double> evenly_spaced(double start, double stop, Index count);

/// count×count values of u and v, within ±1/zoom of those of `centre`.
Sampling uv_grid(Index count, double zoom = 1, const Angles& centre = {});

struct PatternOptions {
  /// No value is further from the exact one than tolerance·Σ|c·f|. From 1e-13 to below 1.
  double tolerance = 1e-9;
  /// The φ along which Ludwig's third co-polar component lies at the zenith: 0 is x, and 90 is y.
  double co_polar_deg = 0;
};

/// A value is NaN where u² + v² > 1, and where the element's file does not reach.
struct Pattern {
  Antenna antenna;
  Sampling sampling;
  PatternOptions options;
  /// The field, or its co-polar part. In a grid, the second coordinate varies fastest.
  std::vector<std::complex<double>> field;
  /// The cross-polar part. It is empty if the element has no polarisation.
  std::vector<std::complex<double>> cross;
};

Pattern pattern(Context& context, const Antenna& antenna, const Sampling& sampling,
                const PatternOptions& options = {});

/// Writes the values, the axes and the settings to a .npz or .csv file. "-" is CSV on standard
/// output.
void save_pattern(const std::string& path, const Pattern& pattern);

}  // namespace diatile::antenna
