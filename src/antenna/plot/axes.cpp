#include "antenna/plot/axes.hpp"

#include <algorithm>
#include <cmath>

#include "antenna/plot/text.hpp"

namespace diatile::detail::antenna::plot {
namespace {

constexpr Pen frame_pen{.line = ink};
constexpr double tick_length = 9;

struct Tick {
  double value;
  std::string label;
};

// The least round step that is no less than `least`.
double round_step(double least, bool is_angle) {
  if (is_angle && least > 10) {
    for (const double step : {15, 30, 45, 90}) {
      if (step >= least) return step;
    }
  }
  const double decade = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * decade >= least) return factor * decade;
  }
  return 10 * decade;
}

std::vector<Tick> ticks_at_step(const Axis& axis, double step) {
  const auto decimals = static_cast<int>(std::max(0.0, std::ceil(-std::log10(step) - 1e-9)));
  const double first = std::ceil(axis.range.low / step - 1e-6);
  const auto count = static_cast<int>(std::floor(axis.range.high / step + 1e-6) - first) + 1;
  std::vector<Tick> ticks;
  for (int i = 0; i < count; ++i) {
    const double value = (first + i) * step;
    double shown = value;
    if (axis.turn_ends) shown -= 360 * std::ceil((value - *axis.turn_ends) / 360 - 1e-12);
    const bool is_long = (decimals > 4 && std::abs(first) < 50) || step > 2e5;
    const double digits = std::log10(std::max(std::abs(shown) / step, 1.0)) + 2;
    ticks.push_back({value, is_long ? with_digits(shown, static_cast<int>(digits))
                                    : with_decimals(shown, decimals)});
  }
  return ticks;
}

double widest_label(const std::vector<Tick>& ticks) {
  double widest = 0;
  for (const Tick& tick : ticks) widest = std::max(widest, text_width(tick.label, small_font));
  return widest;
}

std::vector<Tick> upright_ticks(const Axis& axis, double height) {
  const double gap = std::max(45.0, height / 12);
  return ticks_at_step(axis, round_step(axis.range.span() * gap / height, axis.is_angle));
}

// As many as leave room between their labels.
std::vector<Tick> level_ticks(const Axis& axis, double width) {
  const double per_pixel = axis.range.span() / width;
  double step = round_step(per_pixel * std::max(60.0, width / 12), axis.is_angle);
  if (axis.is_count) step = std::max(step, 1.0);
  while (widest_label(ticks_at_step(axis, step)) + 18 > step / per_pixel) {
    step = round_step(step * 1.01, axis.is_angle);
  }
  return ticks_at_step(axis, step);
}

// Labels with many digits in common would not fit beside a graph, so they count from a round value.
Axis with_short_labels(Axis axis) {
  const double decade = std::ceil(std::log10(axis.range.span()));
  const double size = std::pow(10, decade);
  if (std::abs(axis.range.middle()) < 200 * size) return axis;
  const double origin = size * std::round(axis.range.middle() / size);
  axis.range = {axis.range.low - origin, axis.range.high - origin};
  axis.label += ", from " + with_decimals(origin, static_cast<int>(std::max(-decade, 0.0)));
  return axis;
}

// `side` is −1 for the left of the box, and 1 for its right.
void draw_upright_axis(Canvas& canvas, const Box& box, const Axis& axis, double side) {
  const double edge = side < 0 ? box.left : box.right();
  const std::vector<Tick> ticks = upright_ticks(axis, box.height);
  for (const Tick& tick : ticks) {
    const double y = box.bottom() - axis.range.fraction(tick.value) * box.height;
    canvas.line({{edge, y}, {edge + side * tick_length, y}}, frame_pen);
    canvas.text({edge + side * (tick_length + 5), y + 8}, tick.label,
                {.size = small_font.size, .align = side < 0 ? Align::right : Align::left});
  }
  const double clear = tick_length + widest_label(ticks) + (side < 0 ? 22 : 36);
  canvas.text({edge + side * clear, box.centre().y}, axis.label,
              {.align = Align::centre, .reads_upward = true});
}

// Just outside the box, so that it hides no data.
void draw_frame(Canvas& canvas, const Box& box) {
  canvas.polygon(Box{box.left - 1, box.top - 1, box.width + 2, box.height + 2}.corners(),
                 frame_pen);
}

}  // namespace

void draw_grid(Canvas& canvas, const Graph& graph) {
  const Box& box = graph.box;
  const Pen pen{.line = light_grey, .width = 1.5};
  for (const Tick& tick : level_ticks(graph.x, box.width)) {
    const double x = graph.place({tick.value, 0}).x;
    canvas.line({{x, box.top}, {x, box.bottom()}}, pen);
  }
  for (const Tick& tick : upright_ticks(graph.y, box.height)) {
    const double y = graph.place({0, tick.value}).y;
    canvas.line({{box.left, y}, {box.right(), y}}, pen);
  }
}

void draw_axes(Canvas& canvas, const Graph& graph, const std::string& heading) {
  const Box& box = graph.box;
  canvas.text({box.left, box.top - 20}, heading, heading_font);
  draw_frame(canvas, box);
  for (const Tick& tick : level_ticks(graph.x, box.width)) {
    const double x = graph.place({tick.value, 0}).x;
    canvas.line({{x, box.bottom()}, {x, box.bottom() + tick_length}}, frame_pen);
    canvas.text({x, box.bottom() + 34}, tick.label,
                {.size = small_font.size, .align = Align::centre});
  }
  canvas.text({box.centre().x, box.bottom() + 68}, graph.x.label, {.align = Align::centre});
  draw_upright_axis(canvas, box, with_short_labels(graph.y), -1);
}

void draw_message(Canvas& canvas, const Box& box, const std::string& message) {
  const Font font{.align = Align::centre, .colour = dark_grey};
  const std::vector<std::string> lines = wrapped(message, font, 0.9 * box.width);
  Point at = box.centre();
  at.y += 24 - 16 * static_cast<double>(lines.size());
  for (const std::string& line : lines) {
    canvas.text(at, line, font);
    at.y += 32;
  }
}

void draw_colour_bar(Canvas& canvas, const Box& box, const Axis& axis, double top_shade) {
  const Box bar{box.right() + 24, box.top, 28, box.height};
  Raster strip{1, std::lround(bar.height), {}};
  for (Index row = 0; row < strip.height; ++row) {
    strip.shades.push_back(
        shade_of(top_shade * (1 - (static_cast<double>(row) + 0.5) / bar.height)));
  }
  canvas.image(bar, strip);
  draw_frame(canvas, bar);
  draw_upright_axis(canvas, bar, axis, 1);
}

void draw_legend(Canvas& canvas, const Box& box, const std::vector<LegendEntry>& entries) {
  constexpr double sample_width = 50, gap = 26, row_height = 36;
  Point at{box.left, box.top + row_height / 2};
  for (const LegendEntry& entry : entries) {
    const double width = sample_width + text_width(entry.label, small_font);
    if (at.x > box.left && at.x + width > box.right()) at = {box.left, at.y + row_height};
    entry.draw_sample({at.x + 20, at.y});
    canvas.text({at.x + sample_width, at.y + 8}, entry.label, small_font);
    at.x += width + gap;
  }
}

}  // namespace diatile::detail::antenna::plot
