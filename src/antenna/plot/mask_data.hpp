// The numbers in the picture of a synthesis. Levels are 20·log₁₀|R|.
#pragma once

#include "antenna/plot/data.hpp"

namespace diatile::detail::antenna::plot {

/// In units of the canvas: a cut that has a row to itself, and one of two in a row.
inline constexpr int wide_cut_width = 1954, half_cut_width = 902;

/// What the mask asks along one cut.
struct CutLimits {
  /// The tightest in each step, or NaN. `relative` ones stand on the sidelobe level.
  std::vector<float> upper, relative, lower;
  std::vector<double> nulls;  ///< Along the cut's axis.
  std::optional<Point> sidelobe, worst;
};

/// A run of a region's border, in the map's coordinates.
struct Outline {
  std::vector<Point> points;
  bool has_lower_limit;
};

struct MaskPlot {
  /// A line array has no map. A close-up is the last cut, and of the first.
  PlotData pattern;
  std::vector<CutLimits> limits;  ///< For each cut.
  std::vector<Outline> outlines;
  std::vector<Angles> nulls;
  Figures landmarks;  ///< The steering direction as the peak, the sidelobe, and the notes.
  std::optional<Vector3> line_axis;
};

MaskPlot compute_mask_plot(Context& context, const Synthesis& synthesis,
                           const PlotOptions& options);

}  // namespace diatile::detail::antenna::plot
