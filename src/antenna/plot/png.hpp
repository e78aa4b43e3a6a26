// A PNG with a palette. Cairo's own writer takes several times as long, and twice the space.
#pragma once

#include <cstdint>
#include <string>

#include "antenna/plot/canvas.hpp"

namespace diatile::detail::antenna::plot {

enum class Blanks : std::uint8_t { white, transparent };

/// The bytes do not depend on `threads`.
std::string encode_png(const Raster& raster, Blanks blanks, int threads);

}  // namespace diatile::detail::antenna::plot
