// Reads a plot back as a person would: values come from the tick labels and the colour bar.
#pragma once

#include <cstdint>
#include <functional>
#include <pugixml.hpp>
#include <string>
#include <vector>

namespace diatile::test {

/// A PNG, decoded by libpng through Cairo.
struct Pixels {
  explicit Pixels(const std::string& png);

  [[nodiscard]] std::uint32_t at(double x, double y) const;

  int width = 0, height = 0;
  std::vector<std::uint32_t> argb;
};

struct Spot {
  double x = 0, y = 0;
};

/// One graph of an SVG.
struct Chart {
  double left = 0, top = 0, width = 0, height = 0;
  /// What the tick labels make of a place on the page, and the reverse.
  std::function<Spot(Spot)> value_at, place_of;
};

class Drawing {
 public:
  /// Throws unless it is well-formed XML.
  explicit Drawing(const std::string& svg);

  /// Every text, a line each.
  [[nodiscard]] std::string words() const;
  /// The graph whose heading starts so.
  [[nodiscard]] Chart chart(const std::string& heading) const;
  /// The values along the lines of this colour in a graph.
  [[nodiscard]] std::vector<Spot> curve(const Chart& chart, const std::string& colour) const;
  /// The values at the centres of a graph's circles, and of its other shapes with so many corners.
  [[nodiscard]] std::vector<Spot> shapes(const Chart& chart, int corners = 0) const;
  /// The embedded images, in order.
  [[nodiscard]] std::vector<Pixels> images() const;

 private:
  pugi::xml_document document_;
};

}  // namespace diatile::test
