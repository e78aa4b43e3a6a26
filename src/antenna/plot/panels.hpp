// The parts of the picture. A graph's box is that of its data: labels go outside it.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "antenna/plot/axes.hpp"

namespace diatile::detail::antenna::plot {

void draw_map(Canvas& canvas, const Box& box, const Map& map, const Interval& scale,
              const Figures& figures);
std::vector<LegendEntry> map_legend(Canvas& canvas, const Map& map, const Figures& figures);

/// `number` is 1 or 2.
void draw_cut(Canvas& canvas, const Box& box, const Cut& cut, int number, const Interval& scale,
              const Figures& figures);
std::vector<LegendEntry> cut_legend(Canvas& canvas, const PlotData& data, const Figures& figures);

/// One view, or two side by side, and a colour bar to the right.
void draw_layout(Canvas& canvas, const Box& box, const Antenna& antenna);

/// The frequency or wavelength, steering, taper and element.
std::string settings_line(const Antenna& antenna);
/// Names and values.
std::vector<std::pair<std::string, std::string>> figure_rows(const Figures& figures);
/// What a reader must know about the samples, and the figures' own notes.
std::vector<std::string> picture_notes(const PlotData& data, const Antenna& antenna,
                                       const Figures& figures);

/// Whether the layout's unit is known to be the metre.
inline bool is_in_metres(const Antenna& antenna) {
  return antenna.options().frequency_hz && antenna.options().speed == speed_of_light;
}

}  // namespace diatile::detail::antenna::plot
