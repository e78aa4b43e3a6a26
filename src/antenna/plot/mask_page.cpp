// The picture of a synthesis.
#include <algorithm>
#include <cmath>

#include "antenna/plot/page.hpp"

namespace diatile::detail::antenna::plot {
namespace {

constexpr Pen upper_pen{.line = orange, .width = 3.5}, lower_pen{.line = green, .width = 3.5};
constexpr Pen relative_pen{.line = orange, .width = 3.5, .dash = 9};
// Orange is among the map's own colours.
constexpr Pen outline_pen{.line = blue, .width = 3.5};
constexpr Pen null_pen{.line = dark_grey, .dash = 5};
constexpr const char* level_label = "Level (dB)";
static_assert(wide_cut_width == data_right - data_left);

void draw_mask_cut(Canvas& canvas, const Box& box, const MaskPlot& data, std::size_t index) {
  const Cut& cut = data.pattern.cuts[index];
  const CutLimits& limits = data.limits[index];
  const Interval& scale = data.pattern.scale;
  const int number = cut.angles.span() < 180 ? 1 : static_cast<int>(index) + 1;
  draw_cut(canvas, box, cut, number, {scale, level_label}, [&](const Graph& graph) {
    for (const double null : limits.nulls) {
      const double x = graph.place({null, 0}).x;
      canvas.line({{x, box.top}, {x, box.bottom()}}, null_pen);
      draw_mark(canvas, {x, box.bottom() - 16}, MapMark::null);
    }
    draw_curve(canvas, graph, cut, limits.relative, relative_pen);
    draw_curve(canvas, graph, cut, limits.upper, upper_pen);
    draw_curve(canvas, graph, cut, limits.lower, lower_pen);
    const auto mark = [&](const std::optional<Point>& at, MapMark kind) {
      if (at) draw_mark(canvas, graph.place({at->x, std::fmax(at->y, scale.low)}), kind);
    };
    mark(limits.sidelobe, MapMark::sidelobe);
    mark(limits.worst, MapMark::margin);
  });
}

std::vector<LegendEntry> limit_legend(Canvas& canvas, const MaskPlot& data) {
  std::vector<LegendEntry> entries;
  const auto add = [&](std::vector<float> CutLimits::* levels, const Pen& pen, const char* label) {
    const auto has_any = [&](const CutLimits& limits) {
      return std::ranges::any_of(limits.*levels, [](float level) { return !std::isnan(level); });
    };
    if (std::ranges::any_of(data.limits, has_any))
      entries.push_back(line_entry(canvas, pen, label));
  };
  add(&CutLimits::upper, upper_pen, "Upper limit");
  add(&CutLimits::lower, lower_pen, "Lower limit");
  add(&CutLimits::relative, relative_pen, "Sidelobe limit");
  explain_shading(canvas, data.pattern, entries);
  return entries;
}

void explain_marks(Canvas& canvas, const MaskPlot& data, const Synthesis& synthesis,
                   std::vector<LegendEntry>& entries) {
  if (!synthesis.margins.empty()) {
    entries.push_back(mark_entry(canvas, MapMark::margin, "Worst margin"));
  }
  if (!data.nulls.empty()) entries.push_back(mark_entry(canvas, MapMark::null, "Null"));
}

void draw_mask_map(Canvas& canvas, const Box& box, const MaskPlot& data,
                   const Synthesis& synthesis) {
  const Map& map = data.pattern.map;
  const Graph graph{box, {map.x}, {map.y}};
  draw_map(canvas, box, map, data.pattern.scale, data.landmarks);
  draw_colour_bar(canvas, box, {data.pattern.scale, level_label});
  // A pale rim lets a line show on any shade. Lower limits go last, as they share their borders.
  for (const int pass : {0, 1, 2}) {
    for (Outline outline : data.outlines) {
      if (pass > 0 && outline.has_lower_limit != (pass == 2)) continue;
      for (Point& point : outline.points) point = graph.place(point);
      canvas.line(outline.points,
                  std::array{Pen{.line = paper, .width = 6.5}, outline_pen, lower_pen}[pass]);
    }
  }
  const auto mark = [&](const Angles& angles, MapMark kind) {
    if (const auto point = point_in_view(map, angles)) draw_mark(canvas, graph.place(*point), kind);
  };
  for (const Angles& null : data.nulls) mark(null, MapMark::null);
  if (!synthesis.margins.empty()) mark(synthesis.margins[0].worst.at, MapMark::margin);
}

void add_surface_rows(Page& page, const MaskPlot& data, const Synthesis& synthesis) {
  page.add(map_side + row_gap + 96, [&](Canvas& canvas, double top) {
    const MainRow row(top);
    draw_mask_map(canvas, row.map, data, synthesis);
    for (const std::size_t cut : {0, 1}) draw_mask_cut(canvas, row.cuts[cut], data, cut);
    std::vector<LegendEntry> marks = map_legend(canvas, data.pattern.map, data.landmarks);
    marks[0].label = "Steering direction";
    explain_marks(canvas, data, synthesis, marks);
    for (const bool is_lower : {false, true}) {
      if (std::ranges::count(data.outlines, is_lower, &Outline::has_lower_limit) == 0) continue;
      marks.push_back(is_lower ? line_entry(canvas, lower_pen, "Region with a lower limit")
                               : line_entry(canvas, outline_pen, "Region"));
    }
    draw_legend(canvas, row.map_legend, marks);
    draw_legend(canvas, row.cut_legend, limit_legend(canvas, data));
  });
  const std::size_t count = data.pattern.cuts.size();
  for (std::size_t first = 2; first < count; first += 2) {
    page.add(lower_row_height + row_gap, [&data, first, count](Canvas& canvas, double top) {
      for (std::size_t cut = first; cut < std::min(first + 2, count); ++cut) {
        const double width = data.pattern.cuts[cut].width;
        const double left = cut == first ? data_left : data_right - width;
        draw_mask_cut(canvas, {left, top, width, lower_row_height}, data, cut);
      }
    });
  }
}

void add_line_rows(Page& page, const MaskPlot& data, const Synthesis& synthesis) {
  constexpr double height = 760;
  page.add(height + row_gap + 60, [&](Canvas& canvas, double top) {
    draw_mask_cut(canvas, {data_left, top, wide_cut_width, height}, data, 0);
    std::vector<LegendEntry> entries = limit_legend(canvas, data);
    if (synthesis.sidelobe_at) {
      entries.push_back(mark_entry(canvas, MapMark::sidelobe, "Highest sidelobe"));
    }
    explain_marks(canvas, data, synthesis, entries);
    draw_legend(canvas, {data_left, top + height + label_room, wide_cut_width}, entries);
  });
  if (data.pattern.cuts.size() == 1) return;
  page.add(lower_row_height + row_gap, [&](Canvas& canvas, double top) {
    draw_mask_cut(canvas, {data_left, top, wide_cut_width, lower_row_height}, data, 1);
  });
}

// What is left of the weights' phases without the steering, unless that is nothing.
std::optional<ElementValues> phases_beyond_steering(const Synthesis& synthesis) {
  const Antenna& antenna = synthesis.antenna;
  const Vector3 aim = 2 * pi / antenna.wavelength() * direction_of(synthesis.steer);
  std::vector<std::complex<double>> weights(antenna.weights().begin(), antenna.weights().end());
  std::complex<double> sum;
  for (std::size_t m = 0; m < weights.size(); ++m) {
    sum += weights[m] *= std::polar(1.0, dot(antenna.layout().positions[m], aim));
  }
  std::vector<double> phases(weights.size());
  std::ranges::transform(weights, phases.begin(), [&](std::complex<double> weight) {
    return weight == 0.0 ? 0 : std::remainder(std::arg(weight) - std::arg(sum), 2 * pi) / degree;
  });
  const auto [low, high] = std::ranges::minmax(phases);
  if (high - low < 0.1) return {};
  const double reach = std::min(5 * std::ceil(std::max(high, -low) / 5), 180.0);
  return ElementValues{std::move(phases), {around(0, reach), "Phase, less steering (°)", true}};
}

}  // namespace

std::string draw_mask_page(PictureFormat format, const MaskPlot& data, const Synthesis& synthesis,
                           const PlotOptions& options, int threads) {
  const Antenna& antenna = synthesis.antenna;
  Page page{page_title(antenna, options, "Synthesised pattern"), settings_line(synthesis),
            picture_notes(data.pattern, antenna, data.landmarks), data.pattern.map.side};
  (data.line_axis ? add_line_rows : add_surface_rows)(page, data, synthesis);

  const auto draw_weights = [&](Canvas& canvas, double top, const ElementValues& shown,
                                const char* heading) {
    const Box box{data_left, top, map_side, lower_row_height};
    if (!data.line_axis) return draw_layout(canvas, box, antenna, shown, heading);
    draw_along_line(canvas, box, antenna, *data.line_axis, shown, heading);
  };
  const std::optional<ElementValues> phases = phases_beyond_steering(synthesis);
  page.add(lower_row_height + (phases ? row_gap : label_room), [&](Canvas& canvas, double top) {
    draw_weights(canvas, top, relative_amplitudes(antenna), "Amplitudes");
    draw_table(canvas, top, "Result", synthesis_rows(synthesis));
  });
  if (phases) {
    page.add(lower_row_height + label_room, [&, &shown = *phases](Canvas& canvas, double top) {
      draw_weights(canvas, top, shown, "Phases");
    });
  }
  return render(format, page, threads);
}

}  // namespace diatile::detail::antenna::plot
