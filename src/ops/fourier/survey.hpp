// What choosing a method needs to know of the coordinates, found in one pass over them.
#pragma once

#include <limits>

#include "ops/fourier/arrays.hpp"

namespace diatile::detail::fourier {

/// Of one Axis.
struct Survey {
  static constexpr Index none = std::numeric_limits<Index>::max();
  /// Larger coordinates are refused, so that no product of two overflows.
  static constexpr double largest = 1e100;

  double low = largest;
  double high = -largest;
  Index first_bad = none;  ///< Of NaN, infinity or a value past `largest`.
  /// Entry j of a grid's axis is within `unevenness` of middle + (j − count / 2)·step.
  double middle = 0;
  Doubled step;
  double unevenness = 0;

  DIATILE_HOST_DEVICE void merge(const Survey& other) {
    low = other.low < low ? other.low : low;
    high = other.high > high ? other.high : high;
    first_bad = other.first_bad < first_bad ? other.first_bad : first_bad;
    unevenness = other.unevenness > unevenness ? other.unevenness : unevenness;
  }

  [[nodiscard]] double size() const { return low > high ? 0 : std::fmax(-low, high); }
  /// Zero where that is nearly as good, since it spares each point a phasor.
  [[nodiscard]] double centre() const {
    return std::fabs(low + high) <= (high - low) / 64 ? 0 : (low + high) / 2;
  }
  /// No value is further from the centre.
  [[nodiscard]] double reach() const {
    return std::fmax(high - centre(), centre() - low) * (1 + 4 * roundoff_f64);
  }
};

/// Looks at entries first, first + stride, … below `end`.
DIATILE_HOST_DEVICE inline Survey survey_part(const Axis& axis, bool is_grid, Index first,
                                              Index end, Index stride) {
  Survey seen;
  if (is_grid && axis.count > 0) {
    seen.middle = axis[axis.count / 2];
    const auto steps = static_cast<double>(axis.count > 1 ? axis.count - 1 : 1);
    seen.step = quotient(difference(axis[axis.count - 1], axis[0]), steps);
  }
  for (Index i = first; i < end; i += stride) {
    const double value = axis[i];
    Survey one{value, value, std::fabs(value) <= Survey::largest ? Survey::none : i, 0, {}, 0};
    if (is_grid) {
      const Doubled apart = difference(value, seen.middle);
      const Index steps = axis.count / 2 - i;
      const auto back = static_cast<double>(steps);
      one.unevenness = std::fabs(std::fma(back, seen.step.high, apart.high) +
                                 (apart.low + back * seen.step.low));
    }
    seen.merge(one);
  }
  return seen;
}

/// Points, with a survey of each axis.
struct Cloud {
  Points points;
  std::array<Survey, most_axes> surveys;

  [[nodiscard]] Cloud without(int axis) const {
    Cloud rest = *this;
    for (int next = axis; next < most_axes; ++next) {
      rest.points.axes[next] = next + 1 < most_axes ? points.axes[next + 1] : Axis{};
      rest.surveys[next] = next + 1 < most_axes ? surveys[next + 1] : Survey{};
    }
    --rest.points.dims;
    if (points.is_grid) rest.points.count /= points.axes[axis].count;
    return rest;
  }
};

}  // namespace diatile::detail::fourier
