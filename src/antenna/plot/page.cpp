#include "antenna/plot/page.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "antenna/plot/text.hpp"

namespace diatile::detail::antenna::plot {
namespace {

constexpr double page_margin = 40, text_span = page_width - 2 * page_margin;
constexpr double line_pitch = 32, table_pitch = 44;
constexpr std::size_t most_note_lines = 60;

std::vector<std::string> note_lines(const std::vector<std::string>& notes) {
  std::vector<std::string> lines;
  for (const std::string& note : notes) {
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
  const MainRow row(top);
  draw_map(canvas, row.map, data.map, data.scale, figures);
  draw_colour_bar(canvas, row.map,
                  {data.scale, data.cuts[0].co.empty() ? "Power relative to the peak (dB)"
                                                       : "Total power relative to the peak (dB)"});
  for (const int cut : {0, 1}) {
    draw_cut(canvas, row.cuts[cut], data.cuts[cut], cut + 1, data.scale, figures);
  }
  draw_legend(canvas, row.map_legend, map_legend(canvas, data.map, figures));
  draw_legend(canvas, row.cut_legend, cut_legend(canvas, data, figures));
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

}  // namespace

MainRow::MainRow(double top) : map{data_left, top, map_side, map_side} {
  const double height = (map_side - 140) / 2.0;
  const double left = data_right - cut_width;
  cuts = {Box{left, top, cut_width, height}, Box{left, map.bottom() - height, cut_width, height}};
  map_legend = {map.left, map.bottom() + label_room, map_side + 140};
  cut_legend = {left - 70, map_legend.top, cut_width + 110};
}

void draw_table(Canvas& canvas, double top, const std::string& heading, const TableRows& rows) {
  const Box box{data_right - cut_width - 70, top, cut_width + 70};
  constexpr double names_width = 250;
  canvas.text({box.left, box.top - 20}, heading, heading_font);
  double y = box.top;
  canvas.line({{box.left, y}, {box.right(), y}}, {.line = ink});
  for (const auto& [name, value] : rows) {
    canvas.text({box.left, y + 31}, name, {.colour = dark_grey});
    const double fit = (box.width - names_width) / text_width(value, {});
    canvas.text({box.left + names_width, y + 31}, value,
                {.size = Font{}.size * std::min(fit, 1.0)});
    y += table_pitch;
    canvas.line({{box.left, y}, {box.right(), y}}, {.line = light_grey});
  }
}

std::string page_title(const Antenna& antenna, const PlotOptions& options, const char* otherwise) {
  if (!options.title.empty()) return options.title;
  const std::string name = std::filesystem::path(antenna.layout().source).filename();
  return name.empty() ? otherwise : name;
}

std::string render(PictureFormat format, const Page& page, int threads) {
  const Font title_font{.size = 38, .is_bold = true};
  const Font settings_font{.size = 26, .colour = dark_grey};
  const auto settings = wrapped(page.settings, settings_font, text_span);
  const auto notes = note_lines(page.notes);
  double top = 160 + line_pitch * static_cast<double>(settings.size());
  double height = top + line_pitch * static_cast<double>(notes.size()) + page_margin;
  for (const PageRow& row : page.rows) height += row.height;

  // A PNG grows with a map that has more samples than the default size has pixels.
  const double scale = std::max(1.0, static_cast<double>(page.map_samples) / map_side);
  const auto canvas = format == PictureFormat::png ? png_canvas(page_width, height, scale, threads)
                                                   : svg_canvas(page_width, height, threads);
  canvas->text({page_margin, 66}, shortened(page.title, title_font, text_span), title_font);
  draw_lines(*canvas, 80, settings, settings_font);
  for (const PageRow& row : page.rows) {
    row.draw(*canvas, top);
    top += row.height;
  }
  draw_lines(*canvas, top, notes, small_font);
  return canvas->finish();
}

std::string draw_page(PictureFormat format, const PlotData& data, const Antenna& antenna,
                      const Figures& figures, const PlotOptions& options, int threads) {
  Page page{page_title(antenna, options, "Antenna pattern"), settings_line(antenna),
            picture_notes(data, antenna, figures), data.map.side};
  const double legend_height = data.cuts[0].co.empty() ? 60 : 96;
  page.add(map_side + row_gap + legend_height,
           [&](Canvas& canvas, double top) { draw_main_row(canvas, top, data, figures); });
  if (data.close_up) {
    page.add(close_up_side + row_gap,
             [&](Canvas& canvas, double top) { draw_close_up_row(canvas, top, data, figures); });
  }
  page.add(lower_row_height + label_room, [&](Canvas& canvas, double top) {
    draw_layout(canvas, {data_left, top, map_side, lower_row_height}, antenna,
                relative_amplitudes(antenna), "Layout");
    draw_table(canvas, top, "Figures", figure_rows(figures));
  });
  return render(format, page, threads);
}

}  // namespace diatile::detail::antenna::plot
