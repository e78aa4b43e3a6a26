#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "antenna/plot/panels.hpp"
#include "antenna/plot/text.hpp"

namespace diatile::detail::antenna::plot {
namespace {

constexpr double half_power_db = -3.0103;
constexpr Pen co_pen{.line = blue}, cross_pen{.line = orange};
// Where one polarisation has all the power, this shows as a rim round its line.
constexpr Pen total_pen{.line = Colour{187, 187, 187}, .width = 6};
constexpr Pen half_power_pen{.line = dark_grey, .dash = 9};
constexpr Pen sidelobe_pen{.line = green, .width = 2.5, .dash = 4};

// Runs of points between the gaps.
std::vector<std::vector<Point>> curve_pieces(const Graph& graph, const Cut& cut,
                                             const std::vector<float>& levels) {
  const double hidden = graph.y.range.at(-0.02);
  std::vector<std::vector<Point>> pieces;
  bool is_in_gap = true;
  for (Index step = 0; step < std::ssize(levels); ++step) {
    const double level = levels[step];
    if (is_in_gap && !std::isnan(level)) pieces.emplace_back();
    is_in_gap = std::isnan(level);
    if (is_in_gap) continue;
    const Point point =
        graph.place({cut.abscissa(cut.angle_of_step(step)), std::max(level, hidden)});
    std::vector<Point>& piece = pieces.back();
    const bool is_flat =
        piece.size() > 1 && piece.back().y == point.y && piece.end()[-2].y == point.y;
    if (is_flat) piece.pop_back();
    piece.push_back(point);
  }
  return pieces;
}

void fill_under_envelope(Canvas& canvas, const Graph& graph, const Cut& cut) {
  for (std::vector<Point>& piece : curve_pieces(graph, cut, cut.total)) {
    piece.push_back({piece.back().x, graph.box.bottom()});
    piece.push_back({piece.front().x, graph.box.bottom()});
    canvas.polygon(piece, {.fill = pale_blue});
  }
}

// In degrees along the cut.
std::vector<Interval> parts_below_horizon(const Cut& cut) {
  std::vector<Interval> parts;
  bool was_below = false;
  for (Index step = 0; step < std::ssize(cut.total); ++step) {
    const double angle = cut.angle_of_step(step);
    // A half turn may overshoot by the rounding of its ends.
    const bool is_below = cut.angles.span() != 180 && cut.kind != Cut::Kind::cosine &&
                          cut.direction_at(angle)[2] < -1e-5;
    if (is_below && !was_below) parts.push_back({angle, angle});
    if (is_below) parts.back().high = angle;
    was_below = is_below;
  }
  return parts;
}

// A line's cut has no shift, since one through the zenith is otherwise a meridian.
Axis cosine_axis(const Cut& cut) {
  const bool is_of_line = cut.shift == Vector3{};
  return {{cut.abscissa(cut.angles.low), cut.abscissa(cut.angles.high)},
          is_of_line          ? "u, the direction cosine of the line's axis"
          : cut.shift[0] == 0 ? "u = sin θ cos φ"
                              : "v = sin θ sin φ"};
}

Axis cut_axis(const Cut& cut) {
  if (cut.kind == Cut::Kind::cosine) return cosine_axis(cut);
  if (cut.kind == Cut::Kind::oblique) return {cut.angles, "Angle from the beam (°)", true};
  if (cut.kind == Cut::Kind::parallel) return {cut.angles, "φ (°)", true};
  Axis axis{cut.angles, "θ (°)", true};
  if (std::abs(cut.angles.middle()) > 1) axis.turn_ends = 180;
  return axis;
}

std::string cut_plane(const Cut& cut) {
  if (cut.kind == Cut::Kind::cosine) {
    if (cut.shift == Vector3{}) return "along the line, through the beam";
    return (cut.shift[0] == 0 ? "v = " : "u = ") + trimmed(cut.shift[0] + cut.shift[1], 4);
  }
  if (cut.kind == Cut::Kind::oblique) {
    return "from the beam toward φ = " + trimmed(cut.fixed_deg, 1) + "°";
  }
  const std::string angle = trimmed(cut.fixed_deg, 2);
  if (cut.kind == Cut::Kind::parallel) return "θ = " + angle + "°";
  const char* const plane = angle == "0" || angle == "180"    ? " (xz plane)"
                            : angle == "90" || angle == "270" ? " (yz plane)"
                                                              : "";
  return "φ = " + angle + "°" + plane;
}

}  // namespace

void draw_curve(Canvas& canvas, const Graph& graph, const Cut& cut,
                const std::vector<float>& levels, const Pen& pen) {
  for (const auto& piece : curve_pieces(graph, cut, levels)) canvas.line(piece, pen);
}

void draw_cut(Canvas& canvas, const Box& box, const Cut& cut, int number, const Axis& levels,
              const std::function<void(const Graph&)>& draw_over) {
  const Graph graph{box, cut_axis(cut), {{levels.range.low, levels.range.at(1.04)}, levels.label}};
  const std::string heading = cut.angles.span() < 180
                                  ? fmt::format("Close-up of cut {}", number)
                                  : fmt::format("Cut {}: {}", number, cut_plane(cut));
  if (cut.is_blank()) {
    draw_message(canvas, box, "The element's file does not cover this cut");
    draw_axes(canvas, graph, heading);
    return;
  }
  canvas.clip(box);
  for (const Interval& part : parts_below_horizon(cut)) {
    const double left = graph.place({part.low, 0}).x;
    const Box shaded{left, box.top, graph.place({part.high, 0}).x - left, box.height};
    canvas.polygon(shaded.corners(), {.fill = pale_grey});
  }
  if (cut.is_envelope) fill_under_envelope(canvas, graph, cut);
  draw_grid(canvas, graph);
  draw_curve(canvas, graph, cut, cut.total, cut.co.empty() ? co_pen : total_pen);
  draw_curve(canvas, graph, cut, cut.cross, cross_pen);
  draw_curve(canvas, graph, cut, cut.co, co_pen);
  draw_over(graph);
  canvas.unclip();
  draw_axes(canvas, graph, heading);
}

void draw_cut(Canvas& canvas, const Box& box, const Cut& cut, int number, const Interval& scale,
              const Figures& figures) {
  draw_cut(canvas, box, cut, number, {scale, "Relative power (dB)"}, [&](const Graph& graph) {
    const auto rule = [&](double level, const Pen& pen) {
      const double y = graph.place({0, level}).y;
      if (level > scale.low) canvas.line({{box.left, y}, {box.right(), y}}, pen);
    };
    rule(half_power_db, half_power_pen);
    if (figures.sidelobe) rule(figures.sidelobe->level_db, sidelobe_pen);
  });
}

LegendEntry line_entry(Canvas& canvas, const Pen& pen, const std::string& label) {
  return {[&canvas, pen](Point at) { canvas.line({{at.x - 20, at.y}, {at.x + 20, at.y}}, pen); },
          label};
}

void explain_shading(Canvas& canvas, const PlotData& data, std::vector<LegendEntry>& entries) {
  const auto is_shaded = [](const Cut& cut) {
    return !cut.is_blank() && !parts_below_horizon(cut).empty();
  };
  if (std::ranges::none_of(data.cuts, is_shaded)) return;
  entries.push_back({[&canvas](Point at) {
                       canvas.polygon(Box{at.x - 20, at.y - 11, 40, 22}.corners(),
                                      {.line = light_grey, .fill = pale_grey});
                     },
                     "Below the horizon"});
}

std::vector<LegendEntry> cut_legend(Canvas& canvas, const PlotData& data, const Figures& figures) {
  std::vector<LegendEntry> entries;
  const auto add = [&](const Pen& pen, const char* label) {
    entries.push_back(line_entry(canvas, pen, label));
  };
  if (!data.cuts[0].co.empty()) {
    add(total_pen, "Total");
    add(co_pen, "Co-polar");
    add(cross_pen, "Cross-polar");
  }
  add(half_power_pen, "Half power");
  if (figures.sidelobe) add(sidelobe_pen, "Sidelobe");
  explain_shading(canvas, data, entries);
  return entries;
}

}  // namespace diatile::detail::antenna::plot
