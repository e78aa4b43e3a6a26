// Axes, colour bars and legends.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "antenna/plot/canvas.hpp"
#include "antenna/plot/data.hpp"

namespace diatile::detail::antenna::plot {

inline constexpr Font heading_font{.size = 26, .is_bold = true}, small_font{.size = 22};

struct Axis {
  Interval range;
  std::string label{};
  bool is_angle = false;  ///< Ticks then prefer multiples of 15°.
  /// Labels are brought into the turn that ends here.
  std::optional<double> turn_ends{};
  bool is_count = false;  ///< Ticks along the bottom are then at whole numbers.
};

/// A box, and the values along its sides.
struct Graph {
  Box box;
  Axis x, y;

  [[nodiscard]] Point place(Point value) const {
    return {box.left + x.range.fraction(value.x) * box.width,
            box.bottom() - y.range.fraction(value.y) * box.height};
  }
};

/// Faint lines at the ticks, to go under the data.
void draw_grid(Canvas& canvas, const Graph& graph);
/// The frame, ticks and labels, to go over it.
void draw_axes(Canvas& canvas, const Graph& graph, const std::string& heading);
/// In the middle of an empty box.
void draw_message(Canvas& canvas, const Box& box, const std::string& message);

/// Beside `box`. It shows the colour scale from 0 to `top_shade`.
void draw_colour_bar(Canvas& canvas, const Box& box, const Axis& axis, double top_shade = 1);

struct LegendEntry {
  std::function<void(Point)> draw_sample;  ///< Centred on the point, and up to 40 wide.
  std::string label;
};

/// In rows from the top of `box`.
void draw_legend(Canvas& canvas, const Box& box, const std::vector<LegendEntry>& entries);

}  // namespace diatile::detail::antenna::plot
