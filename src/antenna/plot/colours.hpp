// The picture's colours. There are 256, so that a pixel of a PNG is one byte.
#pragma once

#include <array>
#include <cstdint>

namespace diatile::detail::antenna::plot {

struct Colour {
  std::uint8_t red = 0, green = 0, blue = 0;
};

inline constexpr Colour paper{255, 255, 255}, ink{0, 0, 0};
inline constexpr Colour dark_grey{85, 85, 85}, light_grey{221, 221, 221}, pale_grey{238, 238, 238};
inline constexpr Colour blue{15, 90, 180}, pale_blue{210, 224, 241};
inline constexpr Colour orange{220, 100, 0}, green{0, 135, 85};

/// An index into the palette.
using Shade = std::uint8_t;
inline constexpr Shade blank = 0;

/// Blank, then the colour scale, then the steps from paper to each colour of lines and text.
const std::array<Colour, 256>& palette();

/// The colour scale from dark at 0 to light at 1, in steps that look equal. NaN is blank.
Shade shade_of(double fraction);

Shade nearest_shade(Colour colour);

}  // namespace diatile::detail::antenna::plot
