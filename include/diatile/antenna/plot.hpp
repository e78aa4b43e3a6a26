// A picture for a report: a u-v map, cuts through the beam, the layout and the figures.
#pragma once

#include <optional>
#include <string>

#include "diatile/antenna/figures.hpp"
#include "diatile/antenna/synthesis.hpp"

namespace diatile::antenna {

struct PlotOptions {
  /// Along each side of the map, from 16 to 4096. Above 1024, a PNG grows to hold them. The picture
  /// says so if they would take too long and it has fewer.
  Index samples = 1024;
  double zoom = 1;  ///< Up to 1e6. Above 1, the map shows ±1/zoom round the beam.
  /// How far the scales reach below the peak, from 1 to 240. None suits the sidelobes.
  std::optional<double> range_db{};
  double co_polar_deg = 0;  ///< As in PatternOptions.
  std::string title{};      ///< By default, the layout's source.
};

/// Writes a .png or .svg file. `figures` must be those of `antenna`. A PNG needs a font.
void save_plot(Context& context, const std::string& path, const Antenna& antenna,
               const Figures& figures, const PlotOptions& options = {});

/// The same for a synthesised pattern against its mask. Levels are 20·log₁₀|R| of the total
/// field, so `co_polar_deg` has no effect.
void save_plot(Context& context, const std::string& path, const Synthesis& synthesis,
               const PlotOptions& options = {});

}  // namespace diatile::antenna
