// The canvas that writes SVG. Cairo's would turn text into outlines, which nobody can edit or find.
#include <fmt/core.h>

#include <array>

#include "antenna/plot/canvas.hpp"
#include "antenna/plot/png.hpp"
#include "antenna/plot/text.hpp"

namespace diatile::detail::antenna::plot {
namespace {

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string coded;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    unsigned bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i) {
      bits |= unsigned{static_cast<unsigned char>(group[i])} << (16 - 8 * i);
    }
    for (std::size_t i = 0; i < 4; ++i) {
      coded += i <= group.size() ? digits[bits >> (18 - 6 * i) & 63U] : '=';
    }
  }
  return coded;
}

std::string xml_text(std::string_view bytes) {
  std::string escaped;
  for (const char c : printable(bytes)) {
    escaped += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  }
  return escaped;
}

std::string svg_paint(const std::optional<Colour>& colour) {
  return colour ? fmt::format("#{:02x}{:02x}{:02x}", colour->red, colour->green, colour->blue)
                : "none";
}

std::string svg_attributes(const Pen& pen) {
  std::string text = fmt::format(R"(fill="{}")", svg_paint(pen.fill));
  if (pen.line)
    text += fmt::format(R"( stroke="{}" stroke-width="{:g}")", svg_paint(pen.line), pen.width);
  if (pen.dash > 0) text += fmt::format(R"( stroke-dasharray="{:g}")", pen.dash);
  return text;
}

std::string svg_attributes(const Box& box) {
  return fmt::format(R"(x="{:g}" y="{:g}" width="{:g}" height="{:g}")", box.left, box.top,
                     box.width, box.height);
}

std::string svg_attributes(const std::vector<Point>& points) {
  std::string list;
  for (const Point& point : points) {
    list += fmt::format("{}{:.1f},{:.1f}", list.empty() ? "" : " ", point.x, point.y);
  }
  return fmt::format(R"(points="{}")", list);
}

class SvgCanvas final : public Canvas {
 public:
  SvgCanvas(double width, double height, int threads) : threads_(threads) {
    add(R"(<?xml version="1.0" encoding="UTF-8"?>)");
    add(R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" )"
        R"(width="{:g}" height="{:g}" viewBox="0 0 {:g} {:g}" stroke-linejoin="round" )"
        R"(font-family="DejaVu Sans, Helvetica, Arial, sans-serif">)",
        width / 2, height / 2, width, height);
    add(R"(<rect {} fill="{}"/>)", svg_attributes(Box{0, 0, width, height}), svg_paint(paper));
  }

  void line(const std::vector<Point>& points, const Pen& pen) override {
    add("<polyline {} {}/>", svg_attributes(points), svg_attributes(pen));
  }

  void polygon(const std::vector<Point>& points, const Pen& pen) override {
    add("<polygon {} {}/>", svg_attributes(points), svg_attributes(pen));
  }

  void circle(Point centre, double radius, const Pen& pen) override {
    add(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}" {}/>)", centre.x, centre.y, radius,
        svg_attributes(pen));
  }

  void text(Point at, std::string_view bytes, const Font& font) override {
    constexpr std::array anchors{"start", "middle", "end"};
    add(R"(<text x="{:.1f}" y="{:.1f}" font-size="{:g}" text-anchor="{}" fill="{}"{}{}>{}</text>)",
        at.x, at.y, font.size, anchors.at(static_cast<int>(font.align)), svg_paint(font.colour),
        font.is_bold ? R"( font-weight="bold")" : "",
        font.reads_upward ? fmt::format(" transform=\"rotate(-90 {:.1f} {:.1f})\"", at.x, at.y)
                          : "",
        xml_text(bytes));
  }

  void image(const Box& box, const Raster& raster) override {
    add(R"(<image {} preserveAspectRatio="none" xlink:href="data:image/png;base64,{}"/>)",
        svg_attributes(box), base64(encode_png(raster, Blanks::transparent, threads_)));
  }

  void clip(const Box& box) override {
    add(R"(<clipPath id="clip{}"><rect {}/></clipPath>)", ++clips_, svg_attributes(box));
    add("<g clip-path=\"url(#clip{})\">", clips_);
  }

  void unclip() override { add("</g>"); }

  std::string finish() override { return content_ + "</svg>\n"; }

 private:
  template <class... Args>
  void add(fmt::format_string<Args...> element, Args&&... args) {
    content_ += fmt::format(element, std::forward<Args>(args)...) + '\n';
  }

  int threads_;
  int clips_ = 0;
  std::string content_;
};

}  // namespace

std::unique_ptr<Canvas> svg_canvas(double width, double height, int threads) {
  return std::make_unique<SvgCanvas>(width, height, threads);
}

}  // namespace diatile::detail::antenna::plot
