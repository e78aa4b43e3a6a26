#include "antenna/plot/page.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "antenna/plot/panels.hpp"
#include "antenna/plot/text.hpp"

namespace diatile::detail::antenna::plot {
namespace {

constexpr double page_width = 2170, page_margin = 40, text_span = page_width - 2 * page_margin;
// Where the data of the first and last columns start and end. Labels go outside.
constexpr double data_left = 160, data_right = page_width - 56;
constexpr double line_pitch = 32, table_pitch = 44;
// A row of graphs, and the room for its labels and the next one's headings.
constexpr double lower_row_height = 400, row_gap = 150;
constexpr std::size_t most_note_lines = 60;

std::string page_title(const Antenna& antenna, const PlotOptions& options) {
  if (!options.title.empty()) return options.title;
  const std::string name = std::filesystem::path(antenna.layout().source).filename();
  return name.empty() ? "Antenna pattern" : name;
}

std::vector<std::string> note_lines(const PlotData& data, const Antenna& antenna,
                                    const Figures& figures) {
  std::vector<std::string> lines;
  for (const std::string& note : picture_notes(data, antenna, figures)) {
    const char* lead = "• ";
    for (const std::string& line : wrapped(note, small_font, text_span - 30)) {
      lines.push_back(lead + line);
      lead = "";
    }
  }
  if (lines.size() > most_note_lines) {
    lines.resize(most_note_lines);
    lines.back() = "…";
  }
  return lines;
}

void draw_lines(Canvas& canvas, double top, const std::vector<std::string>& lines,
                const Font& font) {
  for (const std::string& line : lines) canvas.text({page_margin, top += line_pitch}, line, font);
}

void draw_main_row(Canvas& canvas, double top, const PlotData& data, const Figures& figures) {
  const Box map{data_left, top, map_side, map_side};
  draw_map(canvas, map, data.map, data.scale, figures);
  draw_colour_bar(canvas, map,
                  {data.scale, data.cuts[0].co.empty() ? "Power relative to the peak (dB)"
                                                       : "Total power relative to the peak (dB)"});
  const double height = (map_side - 140) / 2.0;
  const double left = data_right - cut_width;
  draw_cut(canvas, {left, top, cut_width, height}, data.cuts[0], 1, data.scale, figures);
  draw_cut(canvas, {left, map.bottom() - height, cut_width, height}, data.cuts[1], 2, data.scale,
           figures);
  const double legends = map.bottom() + 86;
  draw_legend(canvas, {map.left, legends, map_side + 140}, map_legend(canvas, data.map, figures));
  draw_legend(canvas, {left - 70, legends, cut_width + 110}, cut_legend(canvas, data, figures));
}

void draw_close_up_row(Canvas& canvas, double top, const PlotData& data, const Figures& figures) {
  draw_map(canvas, {data_left, top, close_up_side, close_up_side}, *data.close_up, data.scale,
           figures);
  // A beam on a high pedestal, as a dense core gives, would be lost at the top of the whole scale.
  Interval scale{-10, data.scale.high};
  for (const int cut : {2, 3}) {
    for (const float level : data.cuts[cut].total) {
      scale.low = std::fmin(scale.low, 5 * std::floor(level / 5));
    }
  }
  scale.low = std::max(scale.low, data.scale.low);
  for (const int cut : {0, 1}) {
    const double left = data_right - cut_width - (1 - cut) * (cut_width + 130);
    draw_cut(canvas, {left, top, cut_width, close_up_side}, data.cuts[2 + cut], cut + 1, scale,
             figures);
  }
}

void draw_table(Canvas& canvas, const Box& box, const Figures& figures) {
  constexpr double names_width = 250;
  canvas.text({box.left, box.top - 20}, "Figures", heading_font);
  double y = box.top;
  canvas.line({{box.left, y}, {box.right(), y}}, {.line = ink});
  for (const auto& [name, value] : figure_rows(figures)) {
    canvas.text({box.left, y + 31}, name, {.colour = dark_grey});
    const double fit = (box.width - names_width) / text_width(value, {});
    canvas.text({box.left + names_width, y + 31}, value,
                {.size = Font{}.size * std::min(fit, 1.0)});
    y += table_pitch;
    canvas.line({{box.left, y}, {box.right(), y}}, {.line = light_grey});
  }
}

}  // namespace

std::string draw_page(PictureFormat format, const PlotData& data, const Antenna& antenna,
                      const Figures& figures, const PlotOptions& options, int threads) {
  const Font title_font{.size = 38, .is_bold = true};
  const Font settings_font{.size = 26, .colour = dark_grey};
  const auto settings = wrapped(settings_line(antenna), settings_font, text_span);
  const auto notes = note_lines(data, antenna, figures);
  const double main_top = 160 + line_pitch * static_cast<double>(settings.size());
  const double legend_height = data.cuts[0].co.empty() ? 60 : 96;
  const double close_up_top = main_top + map_side + row_gap + legend_height;
  const double layout_top = close_up_top + (data.close_up ? close_up_side + row_gap : 0);
  const double notes_top = layout_top + lower_row_height + 86;
  const double height = notes_top + line_pitch * static_cast<double>(notes.size()) + page_margin;

  // A PNG grows with a map that has more samples than the default size has pixels.
  const double scale = std::max(1.0, static_cast<double>(data.map.side) / map_side);
  const auto canvas = format == PictureFormat::png ? png_canvas(page_width, height, scale, threads)
                                                   : svg_canvas(page_width, height, threads);
  canvas->text({page_margin, 66}, shortened(page_title(antenna, options), title_font, text_span),
               title_font);
  draw_lines(*canvas, 80, settings, settings_font);
  draw_main_row(*canvas, main_top, data, figures);
  if (data.close_up) draw_close_up_row(*canvas, close_up_top, data, figures);
  draw_layout(*canvas, {data_left, layout_top, map_side, lower_row_height}, antenna);
  draw_table(*canvas, {data_right - cut_width - 70, layout_top, cut_width + 70}, figures);
  draw_lines(*canvas, notes_top, notes, small_font);
  return canvas->finish();
}

}  // namespace diatile::detail::antenna::plot
