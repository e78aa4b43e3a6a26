// Amplitudes that lower the sidelobes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "diatile/antenna/layout.hpp"

namespace diatile::antenna {

struct Taper {
  std::vector<double> amplitudes;  ///< One for each element. The largest is 1.
  std::string description;         ///< Such as "Chebyshev 30 dB, separable on a grid of 8×8".
};

/// `name` is such as "chebyshev:30", "taylor:35:5" or "hann"; see docs/tapers.md. The taper is
/// separable on a grid, and otherwise radial.
Taper taper(const Layout& layout, std::string_view name);

}  // namespace diatile::antenna
