// The canvas that Cairo draws on.
#include <cairo.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "antenna/plot/canvas.hpp"
#include "antenna/plot/png.hpp"
#include "antenna/plot/text.hpp"
#include "antenna/vectors.hpp"
#include "core/fail.hpp"
#include "cpu/threads.hpp"

namespace diatile::detail::antenna::plot {
namespace {

template <class T>
using CairoOwned = std::unique_ptr<T, void (*)(T*)>;

void check_cairo(cairo_status_t status) {
  if (status == CAIRO_STATUS_SUCCESS) return;
  if (status == CAIRO_STATUS_NO_MEMORY) fail<MemoryError>("plot: there is no memory to draw in");
  fail<Error>("plot: Cairo failed: {}", cairo_status_to_string(status));
}

// A pixel is 32 bits, so rows have no gaps between them.
CairoOwned<cairo_surface_t> make_surface(cairo_format_t format, Index width, Index height) {
  CairoOwned<cairo_surface_t> surface(
      cairo_image_surface_create(format, static_cast<int>(width), static_cast<int>(height)),
      cairo_surface_destroy);
  check_cairo(cairo_surface_status(surface.get()));
  return surface;
}

std::uint32_t* pixels_of(cairo_surface_t* surface) {
  cairo_surface_flush(surface);
  check_cairo(cairo_surface_status(surface));
  return reinterpret_cast<std::uint32_t*>(cairo_image_surface_get_data(surface));
}

// Fontconfig finds the nearest if this one is missing.
void select_face(cairo_t* cairo, bool is_bold) {
  cairo_select_font_face(cairo, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL,
                         is_bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
}

// With no font, Cairo may draw nothing or use a stroked ASCII of its own, and report no error.
bool has_glyphs(cairo_t* cairo, const char* characters) {
  cairo_scaled_font_t* const font = cairo_get_scaled_font(cairo);
  cairo_glyph_t* glyphs = nullptr;
  int count = 0;
  const cairo_status_t status = cairo_scaled_font_text_to_glyphs(
      font, 0, 0, characters, -1, &glyphs, &count, nullptr, nullptr, nullptr);
  const CairoOwned<cairo_glyph_t> owned(glyphs, cairo_glyph_free);
  return status == CAIRO_STATUS_SUCCESS && cairo_scaled_font_get_type(font) == CAIRO_FONT_TYPE_FT &&
         std::all_of(glyphs, glyphs + count, [](const auto& glyph) { return glyph.index != 0; });
}

// A picture has few colours, so each is looked for in the palette about once.
class ShadeCache {
 public:
  Shade operator()(std::uint32_t pixel) {
    const std::uint32_t key = pixel | 0xFF000000U;
    const std::uint32_t slot = key * 2654435761U >> (32 - bits);
    if (keys_[slot] != key) {
      keys_[slot] = key;
      shades_[slot] =
          nearest_shade({static_cast<std::uint8_t>(key >> 16U),
                         static_cast<std::uint8_t>(key >> 8U), static_cast<std::uint8_t>(key)});
    }
    return shades_[slot];
  }

 private:
  static constexpr unsigned bits = 16;
  std::array<std::uint32_t, 1U << bits> keys_{};
  std::array<Shade, 1U << bits> shades_{};
};

// Cairo keeps its first error and then does nothing, so one check after each drawing sees them all.
class PngCanvas final : public Canvas {
 public:
  PngCanvas(double width, double height, double scale, int threads)
      : width_(std::lround(width * scale)),
        height_(std::lround(height * scale)),
        threads_(threads),
        surface_(make_surface(CAIRO_FORMAT_RGB24, width_, height_)),
        owned_(cairo_create(surface_.get()), cairo_destroy),
        cairo_(owned_.get()) {
    use(paper);
    cairo_paint(cairo_);
    cairo_scale(cairo_, scale, scale);
    cairo_set_line_join(cairo_, CAIRO_LINE_JOIN_ROUND);
    // The same on every desktop: no coloured fringes, and no widths changed by hinting.
    const CairoOwned<cairo_font_options_t> options(cairo_font_options_create(),
                                                   cairo_font_options_destroy);
    check_cairo(cairo_font_options_status(options.get()));
    cairo_font_options_set_antialias(options.get(), CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options.get(), CAIRO_HINT_STYLE_SLIGHT);
    cairo_set_font_options(cairo_, options.get());
    check();
    for (const bool is_bold : {false, true}) {
      select_face(cairo_, is_bold);
      if (has_glyphs(cairo_, "Az09θφ°−×")) continue;
      fail<Error>(
          "plot: a PNG needs a font with Latin and Greek letters, and Fontconfig finds none; "
          "install DejaVu Sans (fonts-dejavu-core on Debian and Ubuntu), or write an .svg");
    }
  }

  void line(const std::vector<Point>& points, const Pen& pen) override {
    for (const Point& point : points) cairo_line_to(cairo_, point.x, point.y);
    paint(pen);
  }

  void polygon(const std::vector<Point>& points, const Pen& pen) override {
    for (const Point& point : points) cairo_line_to(cairo_, point.x, point.y);
    cairo_close_path(cairo_);
    paint(pen);
  }

  void circle(Point centre, double radius, const Pen& pen) override {
    cairo_arc(cairo_, centre.x, centre.y, radius, 0, 2 * pi);
    cairo_close_path(cairo_);
    paint(pen);
  }

  void text(Point at, std::string_view bytes, const Font& font) override {
    const std::string shown = printable(bytes);
    cairo_save(cairo_);
    use(font.colour);
    select_face(cairo_, font.is_bold);
    cairo_set_font_size(cairo_, font.size);
    cairo_translate(cairo_, at.x, at.y);
    if (font.reads_upward) cairo_rotate(cairo_, -pi / 2);
    cairo_text_extents_t extents{};
    cairo_text_extents(cairo_, shown.c_str(), &extents);
    cairo_move_to(cairo_, -extents.x_advance * static_cast<int>(font.align) / 2, 0);
    cairo_show_text(cairo_, shown.c_str());
    cairo_new_path(cairo_);
    cairo_restore(cairo_);
    check();
  }

  void image(const Box& box, const Raster& raster) override {
    const auto source = make_surface(CAIRO_FORMAT_ARGB32, raster.width, raster.height);
    const auto& colours = palette();
    std::ranges::transform(raster.shades, pixels_of(source.get()), [&](Shade shade) {
      const Colour& colour = colours[shade];
      return shade == blank ? 0
                            : 0xFF000000U | colour.red << 16U | colour.green << 8U | colour.blue;
    });
    cairo_surface_mark_dirty(source.get());
    cairo_save(cairo_);
    cairo_translate(cairo_, box.left, box.top);
    cairo_scale(cairo_, box.width / static_cast<double>(raster.width),
                box.height / static_cast<double>(raster.height));
    cairo_set_source_surface(cairo_, source.get(), 0, 0);
    // A blend of two shades is not on the colour scale.
    cairo_pattern_set_filter(cairo_get_source(cairo_), CAIRO_FILTER_NEAREST);
    cairo_paint(cairo_);
    cairo_restore(cairo_);
    check();
  }

  void clip(const Box& box) override {
    cairo_rectangle(cairo_, box.left, box.top, box.width, box.height);
    cairo_clip(cairo_);
    check();
  }

  void unclip() override { cairo_reset_clip(cairo_); }

  std::string finish() override {
    check();
    const std::uint32_t* const pixels = pixels_of(surface_.get());
    Raster raster{width_, height_, std::vector<Shade>(width_ * height_)};
    cpu::PerWorker<ShadeCache> caches(threads_);
    cpu::parallel_ranges(threads_, width_ * height_, [&](Index first, Index end, int worker) {
      std::transform(pixels + first, pixels + end, raster.shades.begin() + first,
                     std::ref(caches.get(worker)));
    });
    return encode_png(raster, Blanks::white, threads_);
  }

 private:
  void check() const { check_cairo(cairo_status(cairo_)); }

  void use(Colour colour) {
    cairo_set_source_rgb(cairo_, colour.red / 255.0, colour.green / 255.0, colour.blue / 255.0);
  }

  void paint(const Pen& pen) {
    if (pen.fill) {
      use(*pen.fill);
      cairo_fill_preserve(cairo_);
    }
    if (pen.line) {
      use(*pen.line);
      cairo_set_line_width(cairo_, pen.width);
      cairo_set_dash(cairo_, &pen.dash, pen.dash > 0 ? 1 : 0, 0);
      cairo_stroke_preserve(cairo_);
    }
    cairo_new_path(cairo_);
    check();
  }

  Index width_, height_;
  int threads_;
  CairoOwned<cairo_surface_t> surface_;
  CairoOwned<cairo_t> owned_;
  cairo_t* cairo_;
};

}  // namespace

std::unique_ptr<Canvas> png_canvas(double width, double height, double scale, int threads) {
  return std::make_unique<PngCanvas>(width, height, scale, threads);
}

void check_png_font() { png_canvas(1, 1, 1, 1); }

}  // namespace diatile::detail::antenna::plot
