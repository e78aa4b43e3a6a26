// Words and numbers for a picture.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "antenna/plot/canvas.hpp"

namespace diatile::detail::antenna::plot {

/// UTF-8 that both XML and Cairo take. White space becomes a space, and other faults U+FFFD.
std::string printable(std::string_view bytes);

/// About the width in DejaVu Sans, which is wider than most. No font is consulted, so a PNG and an
/// SVG are laid out alike.
double text_width(std::string_view bytes, const Font& font);

/// With "…" in place of its middle, if it is wider than `width`.
std::string shortened(std::string_view bytes, const Font& font, double width);

/// Lines no wider than `width`, broken at spaces where there are any.
std::vector<std::string> wrapped(std::string_view bytes, const Font& font, double width);

/// These have a true minus sign, and never "−0".
std::string with_decimals(double value, int decimals);
std::string with_digits(double value, int digits);
/// No zeros end the decimals.
std::string trimmed(double value, int most_decimals);

}  // namespace diatile::detail::antenna::plot
