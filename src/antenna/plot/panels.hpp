// The parts of the picture. A graph's box is that of its data: labels go outside it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "antenna/plot/axes.hpp"

namespace diatile::detail::antenna::plot {

enum class MapMark : std::uint8_t { peak, sidelobe, grating_lobe, margin, null };

void draw_mark(Canvas& canvas, Point at, MapMark mark);
LegendEntry mark_entry(Canvas& canvas, MapMark mark, const std::string& label);
LegendEntry line_entry(Canvas& canvas, const Pen& pen, const std::string& label);

std::optional<Point> point_in_view(const Map& map, const Angles& angles);
void draw_map(Canvas& canvas, const Box& box, const Map& map, const Interval& scale,
              const Figures& figures);
std::vector<LegendEntry> map_legend(Canvas& canvas, const Map& map, const Figures& figures);

/// `levels` are those of the cut's steps.
void draw_curve(Canvas& canvas, const Graph& graph, const Cut& cut,
                const std::vector<float>& levels, const Pen& pen);
/// `number` is from 1. What `draw_over` adds is clipped to the graph.
void draw_cut(Canvas& canvas, const Box& box, const Cut& cut, int number, const Axis& levels,
              const std::function<void(const Graph&)>& draw_over);
/// With lines at half power and at the sidelobe.
void draw_cut(Canvas& canvas, const Box& box, const Cut& cut, int number, const Interval& scale,
              const Figures& figures);
std::vector<LegendEntry> cut_legend(Canvas& canvas, const PlotData& data, const Figures& figures);
/// Adds an entry if a part of any cut is shaded.
void explain_shading(Canvas& canvas, const PlotData& data, std::vector<LegendEntry>& entries);

/// A number for each element.
struct ElementValues {
  std::vector<double> values;
  Axis axis;
};

ElementValues relative_amplitudes(const Antenna& antenna);
/// One view, or two side by side, and a colour bar to the right.
void draw_layout(Canvas& canvas, const Box& box, const Antenna& antenna, const ElementValues& shown,
                 const std::string& heading);
/// A graph of the values against the positions along a unit `axis`.
void draw_along_line(Canvas& canvas, const Box& box, const Antenna& antenna, const Vector3& axis,
                     const ElementValues& shown, const std::string& heading);

/// The frequency or wavelength, steering, taper and element.
std::string settings_line(const Antenna& antenna);
std::string settings_line(const Synthesis& synthesis);
/// Names and values.
using TableRows = std::vector<std::pair<std::string, std::string>>;
TableRows figure_rows(const Figures& figures);
TableRows synthesis_rows(const Synthesis& synthesis);
/// What a reader must know about the samples, and the figures' own notes.
std::vector<std::string> picture_notes(const PlotData& data, const Antenna& antenna,
                                       const Figures& figures);

/// Whether the layout's unit is known to be the metre.
inline bool is_in_metres(const Antenna& antenna) {
  return antenna.options().frequency_hz && antenna.options().speed == speed_of_light;
}

}  // namespace diatile::detail::antenna::plot
