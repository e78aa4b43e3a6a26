// The window functions behind `taper`. None is scaled to a largest value of exactly 1.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "diatile/view.hpp"

namespace diatile::detail::antenna {

enum class WindowKind : std::uint8_t {
  uniform,
  chebyshev,
  taylor,
  hamming,
  hann,
  blackman,
  blackman_harris,
  bartlett,
  cosine,
  kaiser,
  tukey,
  gaussian,
  binomial,
};

struct Window {
  WindowKind kind = WindowKind::uniform;
  double parameter = 0;  ///< The sidelobe level in positive dB, or α or β.
  int nbar = 4;          ///< Taylor's n̄.
};

/// Reads a name such as "taylor:35:5".
Window window_named(std::string_view name);
/// "Taylor 35 dB, n̄ = 5".
std::string title_of(const Window& window);

/// The symmetric window of `count` points, as scipy.signal.windows has it.
std::vector<double> sampled_window(const Window& window, Index count);

/// The Taylor window that stands in for a Chebyshev one, which exists only at even spacing.
Window taylor_like(const Window& chebyshev);

/// Whether the aperture ends half a spacing past the last element, and not at it.
bool ends_past_the_elements(const Window& window);

/// An amplitude, from the distance to the centre as a fraction of the way to the edge.
using WindowProfile = std::function<double(double)>;

/// Not for Chebyshev. Only the binomial window depends on the number of elements across.
WindowProfile line_profile(const Window& window, double count_across);
WindowProfile disc_profile(const Window& window, double count_across);

}  // namespace diatile::detail::antenna
