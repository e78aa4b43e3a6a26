#include <algorithm>
#include <cmath>

#include "antenna/plot/panels.hpp"
#include "antenna/plot/text.hpp"

namespace diatile::detail::antenna::plot {
namespace {

void draw_horizon_line(Canvas& canvas, const std::vector<Point>& points) {
  canvas.line(points, {.line = ink, .width = 2.5});
  canvas.line(points, {.line = paper, .width = 2.5, .dash = 8});
}

// Only the arc near the view, since under a strong zoom the whole is too large for Cairo.
std::vector<Point> rim_in_view(const Graph& graph) {
  const Point middle{graph.x.range.middle(), graph.y.range.middle()};
  const double span = graph.x.range.span();
  if (std::hypot(middle.x, middle.y) + span < 1) return {};
  const Interval arc = around(std::atan2(middle.y, middle.x), span < 0.3 ? 2 * span : pi);
  constexpr int pieces = 360;
  std::vector<Point> points;
  for (int i = 0; i <= pieces; ++i) {
    const double angle = arc.at(static_cast<double>(i) / pieces);
    points.push_back(graph.place({std::cos(angle), std::sin(angle)}));
  }
  return points;
}

void draw_horizon(Canvas& canvas, const Graph& graph, Projection::Kind kind) {
  if (kind == Projection::Kind::beam) return;
  canvas.clip(graph.box);
  const std::vector<Point> rim = rim_in_view(graph);
  if (!rim.empty()) canvas.line(rim, {.line = ink, .width = 2.5});
  if (kind == Projection::Kind::facing && graph.y.range.holds(0)) {
    const double y = graph.place({0, 0}).y;
    draw_horizon_line(canvas, {{graph.box.left, y}, {graph.box.right(), y}});
  }
  canvas.unclip();
}

// With its heading.
std::pair<Graph, std::string> map_graph(const Box& box, const Map& map) {
  const Projection& view = map.projection;
  if (view.kind == Projection::Kind::beam) {
    return {
        {box, {map.x, "From the beam, along cut 1 (°)", true}, {map.y, "Along cut 2 (°)", true}},
        "Close-up of the beam"};
  }
  if (view.kind == Projection::Kind::facing) {
    const std::string phi = with_decimals(angles_of(view.centre).phi_deg, 0) + "°";
    return {{box,
             {map.x, phi == "0°" ? "v = sin θ sin φ" : "sin θ sin(φ − " + phi + ")"},
             {map.y, "w = cos θ"}},
            "Pattern over the hemisphere that faces φ = " + phi};
  }
  return {{box, {map.x, "u = sin θ cos φ"}, {map.y, "v = sin θ sin φ"}},
          view.kind == Projection::Kind::above ? "Pattern above the horizon"
                                               : "Pattern below the horizon"};
}

}  // namespace

// Hollow, to leave the lobe in sight, and white on black, to show on any shade.
void draw_mark(Canvas& canvas, Point at, MapMark mark) {
  for (const Pen& pen : {Pen{.line = ink, .width = 5.5}, Pen{.line = paper, .width = 2.5}}) {
    const auto [x, y] = at;
    if (mark == MapMark::peak) {
      canvas.circle(at, 13, pen);
    } else if (mark == MapMark::sidelobe) {
      canvas.polygon({{x, y - 13}, {x + 11.5, y + 7}, {x - 11.5, y + 7}}, pen);
    } else if (mark == MapMark::margin) {
      canvas.polygon({{x, y - 16}, {x + 16, y}, {x, y + 16}, {x - 16, y}}, pen);
    } else if (mark == MapMark::null) {
      canvas.line({{x - 10, y - 10}, {x + 10, y + 10}}, pen);
      canvas.line({{x - 10, y + 10}, {x + 10, y - 10}}, pen);
    } else {
      canvas.polygon(Box{x - 14, y - 15, 28, 28}.corners(), pen);
    }
  }
}

LegendEntry mark_entry(Canvas& canvas, MapMark mark, const std::string& label) {
  return {[&canvas, mark](Point at) { draw_mark(canvas, at, mark); }, label};
}

std::optional<Point> point_in_view(const Map& map, const Angles& angles) {
  const auto point = map.projection.point_of(direction_of(angles));
  const auto is_within = [](const Interval& range, double value) {
    return std::abs(range.fraction(value) - 0.5) < 0.5 + 1e-9;
  };
  return point && is_within(map.x, point->x) && is_within(map.y, point->y) ? point : std::nullopt;
}

void draw_map(Canvas& canvas, const Box& box, const Map& map, const Interval& scale,
              const Figures& figures) {
  auto labelled = map_graph(box, map);
  const Graph& graph = labelled.first;
  std::string& heading = labelled.second;
  Raster raster{map.side, map.side, std::vector<Shade>(map.levels.size())};
  std::ranges::transform(map.levels, raster.shades.begin(),
                         [&](float level) { return shade_of(scale.fraction(level)); });
  canvas.image(box, raster);
  // One cut may happen to pass through a line of pixels.
  if (std::ssize(raster.shades) - std::ranges::count(raster.shades, blank) <= map.side) {
    const bool is_peak_higher = dot(direction_of(figures.peak), map.projection.up) > 0.1;
    const Box clear_half{box.left, is_peak_higher ? box.centre().y : box.top, box.width,
                         box.height / 2};
    draw_message(canvas, clear_half, "The element's file covers too little for a map");
  } else if (map.is_undersampled()) {
    heading = map.projection.kind == Projection::Kind::beam ? "Close-up (undersampled)"
                                                            : heading + " (undersampled)";
  }
  draw_horizon(canvas, graph, map.projection.kind);
  draw_axes(canvas, graph, heading);

  const auto mark = [&](const Angles& angles, MapMark kind) {
    if (const auto point = point_in_view(map, angles)) draw_mark(canvas, graph.place(*point), kind);
  };
  for (const Lobe& lobe : figures.grating_lobes) mark(lobe.at, MapMark::grating_lobe);
  if (figures.sidelobe) mark(figures.sidelobe->at, MapMark::sidelobe);
  mark(figures.peak, MapMark::peak);
}

std::vector<LegendEntry> map_legend(Canvas& canvas, const Map& map, const Figures& figures) {
  std::vector<LegendEntry> entries;
  const auto add = [&](MapMark mark, const std::string& label, bool is_in_view) {
    entries.push_back(mark_entry(canvas, mark, is_in_view ? label : label + " (out of view)"));
  };
  const auto is_in_view = [&](const Lobe& lobe) { return point_in_view(map, lobe.at).has_value(); };
  add(MapMark::peak, "Peak", true);
  if (figures.sidelobe) add(MapMark::sidelobe, "Highest sidelobe", is_in_view(*figures.sidelobe));
  if (!figures.grating_lobes.empty()) {
    add(MapMark::grating_lobe, "Grating lobe",
        std::ranges::any_of(figures.grating_lobes, is_in_view));
  }
  const bool is_facing = map.projection.kind == Projection::Kind::facing;
  entries.push_back(
      line_entry(canvas, {.line = ink, .width = 2.5, .dash = is_facing ? 8.0 : 0.0}, "Horizon"));
  return entries;
}

}  // namespace diatile::detail::antenna::plot
