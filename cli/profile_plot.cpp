#include "cli/profile_plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "antenna/files/outputs.hpp"
#include "antenna/plot/axes.hpp"
#include "antenna/plot/text.hpp"
#include "io/lines.hpp"
#include "io/messages.hpp"

namespace diatile::cli {
namespace {

namespace plot = detail::antenna::plot;

constexpr plot::Box profile_page{0, 0, 1280, 840}, profile_box{160, 70, 1070, 620};
constexpr std::array basis_colours{plot::blue, plot::green, plot::orange};
constexpr Index most_dotted_rows = 128;

// With room round the extremes, and a few bits of it for a flat profile.
plot::Interval heights_of(const std::vector<double>& bits) {
  plot::Interval all{std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()};
  for (const double height : bits) {
    if (std::isfinite(height)) all = {std::min(all.low, height), std::max(all.high, height)};
  }
  if (all.low > all.high) return plot::around(0, 1);
  return plot::around(all.middle(), std::max(0.56 * all.span(), 0.5));
}

void draw_dot(plot::Canvas& canvas, plot::Point at, plot::Colour colour) {
  canvas.circle(at, 4, {.fill = colour});
}

void draw_cross(plot::Canvas& canvas, plot::Point at) {
  for (const double rise : {-6, 6}) {
    canvas.line({{at.x - 6, at.y - rise}, {at.x + 6, at.y + rise}}, {.line = plot::dark_grey});
  }
}

void draw_profile(plot::Canvas& canvas, const plot::Graph& graph, std::span<const double> bits,
                  plot::Colour colour) {
  std::vector<plot::Point> points;
  for (std::size_t i = 0; i < bits.size(); ++i) {
    const auto row = static_cast<double>(i + 1);
    if (std::isfinite(bits[i])) {
      points.push_back(graph.place({row, bits[i]}));
    } else {
      draw_cross(canvas, {graph.place({row, 0}).x, graph.box.bottom() - 12});
    }
  }
  if (points.size() > 1) canvas.line(points, {.line = colour});
  if (std::ssize(points) > most_dotted_rows) return;
  for (const plot::Point& point : points) draw_dot(canvas, point, colour);
}

std::vector<plot::LegendEntry> profile_legend(plot::Canvas& canvas, const Profiles& profiles,
                                              Index bases) {
  std::vector<plot::LegendEntry> entries;
  const auto add = [&](plot::Colour colour, std::string label) {
    entries.push_back({[&canvas, colour](plot::Point at) {
                         canvas.line({{at.x - 18, at.y}, {at.x + 18, at.y}}, {.line = colour});
                       },
                       std::move(label)});
  };
  if (bases > std::ssize(basis_colours)) {
    add(basis_colours[0], fmt::format("each of {} bases", bases));
  } else if (bases > 1) {
    for (Index i = 0; i < bases; ++i) add(basis_colours[i], fmt::format("basis {}", i + 1));
  }
  if (std::ranges::any_of(profiles.bits, [](double height) { return std::isinf(height); })) {
    entries.push_back(
        {[&canvas](plot::Point at) { draw_cross(canvas, at); }, "depends on the rows before it"});
  }
  return entries;
}

}  // namespace

void check_profile_path(const io::OutputPath& path) { detail::antenna::check_plot_path(path); }

std::string draw_profiles(const io::OutputPath& path, const Profiles& profiles,
                          const std::string& source) {
  const auto canvas = io::lowercase(path.name()).ends_with(".png")
                          ? plot::png_canvas(profile_page.width, profile_page.height, 1, 1)
                          : plot::svg_canvas(profile_page.width, profile_page.height, 1);
  const Index rows = std::max<Index>(profiles.rows, 1);
  const Index bases = std::ssize(profiles.bits) / rows;
  const plot::Graph graph{
      profile_box,
      {.range = {0.5, static_cast<double>(rows) + 0.5}, .label = "row i", .is_count = true},
      {heights_of(profiles.bits), "log₂ ‖b*ᵢ‖"}};
  plot::draw_grid(*canvas, graph);
  for (Index i = 0; i < bases; ++i) {
    draw_profile(*canvas, graph, std::span(profiles.bits).subspan(i * rows, rows),
                 basis_colours[bases > std::ssize(basis_colours) ? 0 : i]);
  }
  if (bases == 0) plot::draw_message(*canvas, graph.box, "There are no rows.");
  plot::draw_axes(
      *canvas, graph,
      plot::shortened("Gram-Schmidt profile of " + source, plot::heading_font, profile_box.width));
  plot::draw_legend(*canvas, {profile_box.left, profile_box.bottom() + 90, profile_box.width},
                    profile_legend(*canvas, profiles, bases));
  return canvas->finish();
}

}  // namespace diatile::cli
