#include "antenna/plot/colours.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "antenna/vectors.hpp"

namespace diatile::detail::antenna::plot {
namespace {

constexpr int scale_steps = 185;

// A path through Oklab, where distance is the difference that the eye sees. Lightness rises all
// the way, so the scale also reads in grey and with any colour vision. The hue turns from indigo
// through red to yellow, and the chroma stays inside sRGB.
Vector3 scale_path(double t) {
  const double chroma = 0.075 + 0.04 * t + 0.075 * std::sin(pi * t) * std::sin(pi * t);
  const double hue = (272 + 192 * t) * degree;
  return {0.2 + 0.755 * t, chroma * std::cos(hue), chroma * std::sin(hue)};
}

Colour srgb_of_oklab(const Vector3& lab) {
  const auto cone = [&](double a, double b) { return std::pow(dot(lab, {1, a, b}), 3); };
  const Vector3 cones{cone(0.3963377774, 0.2158037573), cone(-0.1055613458, -0.0638541728),
                      cone(-0.0894841775, -1.2914855480)};
  const auto channel = [&](const Vector3& mix) {
    const double light = std::clamp(dot(cones, mix), 0.0, 1.0);
    const double coded =
        light < 0.0031308 ? 12.92 * light : 1.055 * std::pow(light, 1 / 2.4) - 0.055;
    return static_cast<std::uint8_t>(std::lround(255 * coded));
  };
  return {channel({4.0767416621, -3.3077115913, 0.2309699292}),
          channel({-1.2684380046, 2.6097574011, -0.3413193965}),
          channel({-0.0041960863, -0.7034186147, 1.7076147010})};
}

// Equal distances along the path.
std::vector<Colour> colour_scale() {
  constexpr double pieces = 2048;
  std::vector<double> travelled{0};
  for (int i = 0; i < static_cast<int>(pieces); ++i) {
    travelled.push_back(travelled.back() +
                        length(scale_path((i + 1) / pieces) - scale_path(i / pieces)));
  }
  std::vector<Colour> scale(scale_steps);
  for (int step = 0; step < scale_steps; ++step) {
    const auto at =
        std::ranges::lower_bound(travelled, travelled.back() * step / (scale_steps - 1));
    scale[step] = srgb_of_oklab(scale_path(static_cast<double>(at - travelled.begin()) / pieces));
  }
  return scale;
}

std::array<Colour, 256> make_palette() {
  std::array<Colour, 256> colours{paper};
  auto next = std::ranges::copy(colour_scale(), colours.begin() + 1).out;
  constexpr std::array<std::pair<Colour, int>, 4> ramps{
      {{ink, 30}, {blue, 16}, {orange, 12}, {green, 12}}};
  for (const auto& [colour, steps] : ramps) {
    for (int step = 1; step <= steps; ++step) {
      const double cover = static_cast<double>(step) / steps;
      const auto thinned = [&](int channel) {
        return static_cast<std::uint8_t>(std::lround(255 + cover * (channel - 255)));
      };
      *next++ = {thinned(colour.red), thinned(colour.green), thinned(colour.blue)};
    }
  }
  return colours;
}

}  // namespace

const std::array<Colour, 256>& palette() {
  static const std::array<Colour, 256> colours = make_palette();
  return colours;
}

Shade shade_of(double fraction) {
  if (std::isnan(fraction)) return blank;
  return static_cast<Shade>(1 + std::clamp(fraction * scale_steps, 0.0, scale_steps - 1.0));
}

Shade nearest_shade(Colour colour) {
  const auto& colours = palette();
  Shade nearest = blank;
  int least = std::numeric_limits<int>::max();
  for (std::size_t shade = 0; shade < colours.size(); ++shade) {
    const int r = colours[shade].red - colour.red;
    const int g = colours[shade].green - colour.green;
    const int b = colours[shade].blue - colour.blue;
    const int distance = 3 * r * r + 6 * g * g + b * b;  // The eye sees green best.
    if (distance < least) {
      least = distance;
      nearest = static_cast<Shade>(shade);
    }
  }
  return nearest;
}

}  // namespace diatile::detail::antenna::plot
