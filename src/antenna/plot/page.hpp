// The whole picture, from numbers that are already computed.
#pragma once

#include <cstdint>
#include <string>

#include "antenna/plot/data.hpp"

namespace diatile::detail::antenna::plot {

enum class PictureFormat : std::uint8_t { png, svg };

/// The file's content.
std::string draw_page(PictureFormat format, const PlotData& data, const Antenna& antenna,
                      const Figures& figures, const PlotOptions& options, int threads);

}  // namespace diatile::detail::antenna::plot
