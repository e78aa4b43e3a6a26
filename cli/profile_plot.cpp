#include "cli/profile_plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "antenna/files/outputs.hpp"
#include "antenna/plot/axes.hpp"
#include "antenna/plot/text.hpp"
#include "io/lines.hpp"
#include "io/messages.hpp"

namespace diatile::cli {
namespace {

namespace plot = detail::antenna::plot;

constexpr plot::Box profile_page{0, 0, 1280, 840}, profile_box{160, 70, 1070, 620};
constexpr std::array<plot::Colour, most_profile_sets> set_colours{plot::blue, plot::green,
                                                                  plot::orange};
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

void draw_cross(plot::Canvas& canvas, plot::Point at, plot::Colour colour) {
  for (const double rise : {-6, 6}) {
    canvas.line({{at.x - 6, at.y - rise}, {at.x + 6, at.y + rise}}, {.line = colour});
  }
}

void draw_profile(plot::Canvas& canvas, const plot::Graph& graph, const Profile& bits,
                  std::size_t set) {
  const plot::Colour colour = set_colours.at(set);
  std::vector<plot::Point> points;
  for (std::size_t i = 0; i < bits.size(); ++i) {
    const auto row = static_cast<double>(i + 1);
    if (std::isfinite(bits[i])) {
      points.push_back(graph.place({row, bits[i]}));
    } else {
      const double rise = 12 + 16 * static_cast<double>(set);
      draw_cross(canvas, {graph.place({row, 0}).x, graph.box.bottom() - rise}, colour);
    }
  }
  if (points.size() > 1) canvas.line(points, {.line = colour});
  if (std::ssize(points) > most_dotted_rows) return;
  for (const plot::Point& point : points) draw_dot(canvas, point, colour);
}

std::vector<plot::LegendEntry> profile_legend(plot::Canvas& canvas,
                                              const std::vector<ProfileSet>& sets,
                                              const std::vector<double>& heights) {
  std::vector<plot::LegendEntry> entries;
  for (std::size_t set = 0; set < sets.size(); ++set) {
    if (sets[set].label.empty()) continue;
    entries.push_back({[&canvas, colour = set_colours.at(set)](plot::Point at) {
                         canvas.line({{at.x - 18, at.y}, {at.x + 18, at.y}}, {.line = colour});
                       },
                       sets[set].label});
  }
  if (std::ranges::any_of(heights, [](double height) { return std::isinf(height); })) {
    entries.push_back({[&canvas](plot::Point at) { draw_cross(canvas, at, plot::dark_grey); },
                       "depends on the rows before it"});
  }
  return entries;
}

}  // namespace

void check_profile_path(const io::OutputPath& path) { detail::antenna::check_plot_path(path); }

std::string draw_profiles(const io::OutputPath& path, const std::vector<ProfileSet>& sets,
                          const std::string& source) {
  const auto canvas = io::lowercase(path.name()).ends_with(".png")
                          ? plot::png_canvas(profile_page.width, profile_page.height, 1, 1)
                          : plot::svg_canvas(profile_page.width, profile_page.height, 1);
  std::size_t rows = 1;
  std::vector<double> heights;
  for (const ProfileSet& set : sets) {
    for (const Profile& profile : set.profiles) {
      rows = std::max(rows, profile.size());
      heights.insert(heights.end(), profile.begin(), profile.end());
    }
  }
  const plot::Graph graph{
      profile_box,
      {.range = {0.5, static_cast<double>(rows) + 0.5}, .label = "row i", .is_count = true},
      {heights_of(heights), "log₂ ‖b*ᵢ‖"}};
  plot::draw_grid(*canvas, graph);
  for (std::size_t set = 0; set < sets.size(); ++set) {
    for (const Profile& profile : sets[set].profiles) draw_profile(*canvas, graph, profile, set);
  }
  if (heights.empty()) plot::draw_message(*canvas, graph.box, "There are no rows.");
  plot::draw_axes(
      *canvas, graph,
      plot::shortened("Gram-Schmidt profile of " + source, plot::heading_font, profile_box.width));
  plot::draw_legend(*canvas, {profile_box.left, profile_box.bottom() + 90, profile_box.width},
                    profile_legend(*canvas, sets, heights));
  return canvas->finish();
}

}  // namespace diatile::cli
