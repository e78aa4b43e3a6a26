#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "antenna/plot/panels.hpp"

namespace diatile::detail::antenna::plot {
namespace {

// More than these are drawn as pixels, which is quick and keeps an SVG small.
constexpr std::size_t most_discs = 5000;
// The top of the colour scale is too pale for small marks on paper.
constexpr double top_element_shade = 0.72;

/// The coordinates, from 0 to 2, that run across and up.
struct LayoutView {
  int across, up;
};

struct ElementDot {
  Point at;
  Shade shade;
};

// The plan; or for an upright layout, its wider side; or for a solid one, both.
std::vector<LayoutView> layout_views(const std::array<Interval, 3>& bounds) {
  const int wider = bounds[1].span() > 1.001 * bounds[0].span() ? 1 : 0;
  const double height = bounds[2].span();
  if (height <= 0.1 * bounds[wider].span()) return {{0, 1}};
  const bool is_thin = bounds[1 - wider].span() <= 0.02 * bounds[wider].span();
  if (is_thin) return {{wider, 2}};
  return {{0, 1}, {wider, 2}};
}

std::vector<Shade> element_shades(const ElementValues& shown) {
  std::vector<Shade> shades(shown.values.size());
  // The margin keeps equal amplitudes from falling on either side of a step by their rounding.
  std::ranges::transform(shown.values, shades.begin(), [&](double value) {
    return shade_of(top_element_shade * shown.axis.range.fraction(value) - 1e-7);
  });
  return shades;
}

// The median distance to the nearest element that is not in line with this one.
double usual_gap(const std::vector<ElementDot>& dots) {
  std::vector<double> squares;
  for (std::size_t i = 0; i < dots.size(); i += 1 + dots.size() / 500) {
    const ElementDot& one = dots[i];
    double least = 1e6;
    for (const ElementDot& other : dots) {
      const Point apart{one.at.x - other.at.x, one.at.y - other.at.y};
      const double square = apart.x * apart.x + apart.y * apart.y;
      if (square > 1e-4) least = std::min(least, square);
    }
    squares.push_back(least);
  }
  const auto median = squares.begin() + std::ssize(squares) / 2;
  std::ranges::nth_element(squares, median);
  return std::sqrt(*median);
}

void draw_discs(Canvas& canvas, std::vector<ElementDot> dots) {
  const double radius = std::clamp(0.42 * usual_gap(dots), 2.2, 9.0);
  // Where elements overlap, the strongest shows.
  std::ranges::sort(dots, {}, &ElementDot::shade);
  for (const ElementDot& dot : dots) {
    Pen pen{.fill = palette()[dot.shade], .width = 1};
    if (radius > 5.5) pen.line = dark_grey;
    canvas.circle(dot.at, radius, pen);
  }
}

// Each element is a square of pixels, wide enough that an even grid shows no false stripes.
void draw_as_pixels(Canvas& canvas, const Box& box, const std::vector<ElementDot>& dots) {
  Raster raster{std::lround(box.width), std::lround(box.height), {}};
  raster.shades.resize(raster.width * raster.height, blank);
  const double most_room = box.height * box.height / static_cast<double>(dots.size());
  const auto side = static_cast<Index>(std::clamp(std::ceil(1.2 * std::sqrt(most_room)), 2.0, 6.0));
  const auto start = [&](double middle, Index size) {
    return std::clamp<Index>(std::lround(middle - 0.5 * static_cast<double>(side)), 0, size - side);
  };
  for (const ElementDot& dot : dots) {
    const Index left = start(dot.at.x - box.left, raster.width);
    const Index top = start(dot.at.y - box.top, raster.height);
    for (Index y = top; y < top + side; ++y) {
      for (Index x = left; x < left + side; ++x) {
        Shade& pixel = raster.shades[y * raster.width + x];
        pixel = std::max(pixel, dot.shade);
      }
    }
  }
  canvas.image(box, raster);
}

void draw_dots(Canvas& canvas, const Box& box, std::vector<ElementDot> dots) {
  if (dots.size() > most_discs) return draw_as_pixels(canvas, box, dots);
  draw_discs(canvas, std::move(dots));
}

}  // namespace

ElementValues relative_amplitudes(const Antenna& antenna) {
  std::vector<double> amplitudes(antenna.weights().size());
  std::ranges::transform(antenna.weights(), amplitudes.begin(),
                         [](std::complex<double> weight) { return std::abs(weight); });
  const double largest = std::ranges::max(amplitudes);
  for (double& amplitude : amplitudes) amplitude /= largest;
  return {std::move(amplitudes), {{0, 1}, "Relative amplitude"}};
}

void draw_along_line(Canvas& canvas, const Box& box, const Antenna& antenna, const Vector3& axis,
                     const ElementValues& shown, const std::string& heading) {
  const Interval ends = bounds_along(antenna.layout(), axis);
  const Interval& range = shown.axis.range;
  const Graph graph{
      box,
      {around(0, 0.52 * ends.span() / antenna.wavelength()), "From the middle (wavelengths)"},
      {{range.at(-0.04), range.at(1.04)}, shown.axis.label, shown.axis.is_angle}};
  std::vector<ElementDot> dots(shown.values.size());
  for (std::size_t m = 0; m < dots.size(); ++m) {
    const double along = dot(antenna.layout().positions[m], axis) - ends.middle();
    dots[m] = {graph.place({along / antenna.wavelength(), shown.values[m]}), nearest_shade(blue)};
  }
  draw_grid(canvas, graph);
  draw_dots(canvas, box, std::move(dots));
  draw_axes(canvas, graph, heading);
}

void draw_layout(Canvas& canvas, const Box& box, const Antenna& antenna, const ElementValues& shown,
                 const std::string& heading) {
  const Layout& layout = antenna.layout();
  const std::array bounds{bounds_along(layout, along_x), bounds_along(layout, along_y),
                          bounds_along(layout, along_z)};
  const std::vector<LayoutView> views = layout_views(bounds);
  constexpr double between = 120;
  const double width = views.size() == 1 ? box.width : (box.width - between) / 2;

  // One scale for both axes and both views, in the layout's unit for each pixel.
  double scale = 0;
  for (const LayoutView& view : views) {
    scale = std::max({scale, bounds[view.across].span() / (width - 40),
                      bounds[view.up].span() / (box.height - 40)});
  }
  if (scale == 0) scale = antenna.wavelength() / box.height;
  // However far from the origin a small layout is, the ends of an axis must differ.
  for (const Interval& range : bounds) scale = std::max(scale, 1e-13 * std::abs(range.middle()));
  const bool is_in_km = is_in_metres(antenna) && scale * width > 5000;
  const double unit_size = is_in_km ? 1000 : is_in_metres(antenna) ? 1 : antenna.wavelength();
  const char* const unit_name = is_in_km ? "km" : is_in_metres(antenna) ? "m" : "wavelengths";
  const auto axis = [&](int coordinate, double pixels) {
    return Axis{around(bounds[coordinate].middle() / unit_size, scale * pixels / 2 / unit_size),
                fmt::format("{} ({})", "xyz"[coordinate], unit_name)};
  };

  const std::vector<Shade> shades = element_shades(shown);
  double left = box.left;
  for (const LayoutView& view : views) {
    const Graph graph{
        {left, box.top, width, box.height}, axis(view.across, width), axis(view.up, box.height)};
    std::vector<ElementDot> dots(shades.size());
    for (std::size_t m = 0; m < dots.size(); ++m) {
      const Vector3 position = 1 / unit_size * layout.positions[m];
      dots[m] = {graph.place({position[view.across], position[view.up]}), shades[m]};
    }
    draw_grid(canvas, graph);
    draw_dots(canvas, graph.box, std::move(dots));
    draw_axes(canvas, graph, heading + (view.up == 1 ? ", from above" : ", from the side"));
    left += width + between;
  }
  draw_colour_bar(canvas, box, shown.axis, top_element_shade);
}

}  // namespace diatile::detail::antenna::plot
