// A picture for a report: a u-v map, cuts through the beam, the layout and the figures.
#pragma once

#include <optional>
#include <string>

#include "diatile/antenna/figures.hpp"

namespace diatile::antenna {

struct PlotOptions {
  Index samples = 1024;  ///< Along each side of the map.
  double zoom = 1;       ///< Above 1, the map shows ±1/zoom round the beam.
  /// How far the scales reach below the peak. None suits the sidelobes.
  std::optional<double> range_db{};
  double co_polar_deg = 0;  ///< As in PatternOptions.
  std::string title{};      ///< By default, the layout's source.
};

/// Writes a .png or .svg file. `figures` must be those of `antenna`.
void save_plot(Context& context, const std::string& path, const Antenna& antenna,
               const Figures& figures, const PlotOptions& options = {});

}  // namespace diatile::antenna
