// The scale at which penalties and a cost are in balance.
#pragma once

#include <cmath>
#include <limits>

namespace diatile::detail::antenna {

struct Derivatives {
  double slope = 0, curvature = 0;
};

/// The minimum, at `least` or above, of a convex function whose slope is about linear in pieces.
template <class Function>
double balance(const Function& derivatives_at, double guess, double least) {
  double low = least, high = std::numeric_limits<double>::infinity();
  bool is_least_tried = false;
  double scale = std::max(guess, least);
  for (int step = 0; step < 100; ++step) {
    const auto [slope, curvature] = derivatives_at(scale);
    if (slope == 0 || (slope > 0 && scale == least)) break;
    is_least_tried |= scale == least;
    (slope > 0 ? high : low) = scale;
    const double newton = curvature > 0 ? scale - slope / curvature
                          : slope > 0   ? 0.9 * scale
                                        : 2 * scale;
    if (std::fabs(newton - scale) <= 1e-13 * scale) break;
    const bool is_below_all = newton <= low && low == least && !is_least_tried;
    scale = newton > low && newton < high ? newton : is_below_all ? least : (low + high) / 2;
    if (!std::isfinite(scale)) return low;
  }
  return scale;
}

}  // namespace diatile::detail::antenna
