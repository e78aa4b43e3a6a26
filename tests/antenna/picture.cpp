#include "picture.hpp"

#include <cairo.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <stdexcept>
#include <string_view>

namespace diatile::test {
namespace {

std::string from_base64(std::string_view coded) {
  const std::string digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  unsigned bits = 0;
  unsigned count = 0;
  for (const char c : coded.substr(0, coded.find('='))) {
    bits = bits << 6U | static_cast<unsigned>(digits.find(c));
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

std::vector<Spot> points_of(const pugi::xml_node& node) {
  std::istringstream list(node.attribute("points").value());
  std::vector<Spot> points;
  Spot point;
  for (char comma = 0; list >> point.x >> comma >> point.y;) points.push_back(point);
  return points;
}

double number_in(std::string label) {
  const std::string minus = "−";
  return label.starts_with(minus) ? -std::stod(label.erase(0, minus.size())) : std::stod(label);
}

bool is_over(const Chart& chart, Spot spot) {
  constexpr double margin = 15;
  return std::abs(spot.x - chart.left - chart.width / 2) < chart.width / 2 + margin &&
         std::abs(spot.y - chart.top - chart.height / 2) < chart.height / 2 + margin;
}

// The line through the first and last of some points.
std::function<double(double)> line_through(const std::vector<Spot>& ticks, bool is_inverse) {
  Spot a = ticks.at(0);
  Spot b = ticks.at(std::max<std::size_t>(ticks.size() - 1, 1));
  if (is_inverse) {
    a = {a.y, a.x};
    b = {b.y, b.x};
  }
  return [a, b](double x) { return a.y + (x - a.x) * (b.y - a.y) / (b.x - a.x); };
}

}  // namespace

Pixels::Pixels(const std::string& png) {
  std::istringstream stream(png);
  const auto read = [](void* from, unsigned char* data, unsigned size) {
    const bool is_whole =
        !!static_cast<std::istream*>(from)->read(reinterpret_cast<char*>(data), size);
    return is_whole ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_READ_ERROR;
  };
  cairo_surface_t* const surface =
      cairo_image_surface_create_from_png_stream(read, static_cast<std::istream*>(&stream));
  if (cairo_surface_status(surface) != CAIRO_STATUS_SUCCESS) throw std::runtime_error("bad PNG");
  width = cairo_image_surface_get_width(surface);
  height = cairo_image_surface_get_height(surface);
  const auto* data = reinterpret_cast<const std::uint32_t*>(cairo_image_surface_get_data(surface));
  argb.assign(data, data + width * height);
  cairo_surface_destroy(surface);
}

std::uint32_t Pixels::at(double x, double y) const {
  return argb.at(static_cast<int>(y) * width + static_cast<int>(x));
}

Drawing::Drawing(const std::string& svg) {
  const auto result = document_.load_buffer(svg.data(), svg.size());
  if (!result) throw std::runtime_error(result.description());
}

std::string Drawing::words() const {
  std::string all;
  for (const auto& text : document_.select_nodes("//text")) {
    all += std::string(text.node().child_value()) + '\n';
  }
  return all;
}

// A heading is followed by the frame, then by each tick and its label, with an axis's name last.
Chart Drawing::chart(const std::string& heading) const {
  pugi::xml_node node =
      document_.select_node(("//text[starts-with(., '" + heading + "')]").c_str()).node();
  if (!node) throw std::runtime_error("no heading starts with " + heading);
  node = node.next_sibling();
  const std::vector<Spot> frame = points_of(node);
  const auto ticks = [&](double Spot::* coordinate) {
    std::vector<Spot> found;
    for (node = node.next_sibling(); node.name() == std::string("polyline");
         node = node.next_sibling()) {
      const double place = points_of(node).at(0).*coordinate;
      node = node.next_sibling();
      found.push_back({place, number_in(node.child_value())});
    }
    return found;
  };
  const std::vector<Spot> across = ticks(&Spot::x);
  const std::vector<Spot> up = ticks(&Spot::y);
  const auto mapping = [&](bool is_inverse) {
    return [x = line_through(across, is_inverse), y = line_through(up, is_inverse)](Spot spot) {
      return Spot{x(spot.x), y(spot.y)};
    };
  };
  // The frame's line lies just outside the data.
  return {frame.at(0).x + 1,           frame[0].y + 1, frame.at(2).x - frame[0].x - 2,
          frame[2].y - frame[0].y - 2, mapping(false), mapping(true)};
}

std::vector<Spot> Drawing::curve(const Chart& chart, const std::string& colour) const {
  std::vector<Spot> values;
  for (const auto& line :
       document_.select_nodes(("//polyline[@stroke='" + colour + "']").c_str())) {
    for (const Spot point : points_of(line.node())) {
      if (is_over(chart, point)) values.push_back(chart.value_at(point));
    }
  }
  return values;
}

std::vector<Spot> Drawing::shapes(const Chart& chart, int corners) const {
  std::vector<Spot> values;
  // A mark is drawn twice, white on black.
  const char* const query =
      corners == 0 ? "//circle[not(@stroke='#000000')]" : "//polygon[@stroke='#ffffff']";
  for (const auto& shape : document_.select_nodes(query)) {
    const std::vector<Spot> points = points_of(shape.node());
    Spot centre{shape.node().attribute("cx").as_double(), shape.node().attribute("cy").as_double()};
    for (const Spot point : points) {
      centre = {centre.x + point.x / corners, centre.y + point.y / corners};
    }
    if (std::ssize(points) == corners && is_over(chart, centre))
      values.push_back(chart.value_at(centre));
  }
  return values;
}

std::vector<Pixels> Drawing::images() const {
  std::vector<Pixels> images;
  for (const auto& image : document_.select_nodes("//image")) {
    const std::string_view link = image.node().attribute("xlink:href").value();
    images.emplace_back(from_base64(link.substr(link.find(',') + 1)));
  }
  return images;
}

}  // namespace diatile::test
