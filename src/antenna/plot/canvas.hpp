// What a picture is drawn on. Lengths are in pixels of the default size, and y grows downward.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "antenna/plot/colours.hpp"
#include "diatile/view.hpp"

namespace diatile::detail::antenna::plot {

struct Point {
  double x = 0, y = 0;
};

struct Box {
  double left = 0, top = 0, width = 0, height = 0;

  [[nodiscard]] double right() const { return left + width; }
  [[nodiscard]] double bottom() const { return top + height; }
  [[nodiscard]] Point centre() const { return {left + width / 2, top + height / 2}; }
  [[nodiscard]] std::vector<Point> corners() const {
    return {{left, top}, {right(), top}, {right(), bottom()}, {left, bottom()}};
  }
};

struct Pen {
  std::optional<Colour> line{}, fill{};
  double width = 2;
  double dash = 0;  ///< The length of dashes and of gaps, or 0 for a solid line.
};

enum class Align : std::uint8_t { left, centre, right };

struct Font {
  double size = 24;
  Align align = Align::left;
  Colour colour = ink;
  bool is_bold = false;
  bool reads_upward = false;
};

/// Rows from the top. What is blank lets the paper through.
struct Raster {
  Index width = 0, height = 0;
  std::vector<Shade> shades;
};

class Canvas {
 public:
  virtual ~Canvas() = default;

  virtual void line(const std::vector<Point>& points, const Pen& pen) = 0;
  virtual void polygon(const std::vector<Point>& points, const Pen& pen) = 0;
  virtual void circle(Point centre, double radius, const Pen& pen) = 0;
  /// `at` is on the baseline. `bytes` need not be valid UTF-8.
  virtual void text(Point at, std::string_view bytes, const Font& font) = 0;
  virtual void image(const Box& box, const Raster& raster) = 0;
  /// Keeps what is drawn inside `box`, until `unclip`. Clips do not nest.
  virtual void clip(const Box& box) = 0;
  virtual void unclip() = 0;
  /// The file's content.
  virtual std::string finish() = 0;
};

/// The PNG has `scale` pixels for each unit of length.
std::unique_ptr<Canvas> png_canvas(double width, double height, double scale, int threads);
std::unique_ptr<Canvas> svg_canvas(double width, double height, int threads);

/// Throws unless there is a font for a PNG's text. An SVG's viewer brings its own.
void check_png_font();

}  // namespace diatile::detail::antenna::plot
