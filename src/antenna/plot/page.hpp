// The whole picture, from numbers that are already computed.
#pragma once

#include <cstdint>
#include <string>

#include "antenna/plot/mask_data.hpp"
#include "antenna/plot/panels.hpp"

namespace diatile::detail::antenna::plot {

enum class PictureFormat : std::uint8_t { png, svg };

inline constexpr double page_width = 2170;
/// Where the data of the first and last columns start and end. Labels go outside.
inline constexpr double data_left = 160, data_right = page_width - 56;
/// A row of graphs; the room for its labels; and that for the next one's headings too.
inline constexpr double lower_row_height = 400, label_room = 86, row_gap = 150;

struct PageRow {
  double height;
  std::function<void(Canvas&, double top)> draw;
};

struct Page {
  std::string title, settings;
  std::vector<std::string> notes;
  Index map_samples;
  std::vector<PageRow> rows{};

  void add(double height, std::function<void(Canvas&, double)> draw) {
    rows.push_back({height, std::move(draw)});
  }
};

/// The places of a map, two cuts beside it, and their legends.
struct MainRow {
  explicit MainRow(double top);

  Box map, map_legend, cut_legend;
  std::array<Box, 2> cuts;
};

std::string page_title(const Antenna& antenna, const PlotOptions& options, const char* otherwise);
/// At the right of the page.
void draw_table(Canvas& canvas, double top, const std::string& heading, const TableRows& rows);

/// These give the file's content.
std::string render(PictureFormat format, const Page& page, int threads);
std::string draw_page(PictureFormat format, const PlotData& data, const Antenna& antenna,
                      const Figures& figures, const PlotOptions& options, int threads);
std::string draw_mask_page(PictureFormat format, const MaskPlot& data, const Synthesis& synthesis,
                           const PlotOptions& options, int threads);

}  // namespace diatile::detail::antenna::plot
