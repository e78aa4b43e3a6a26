// The constants of the cost model, in seconds. The sweep of bench/fourier.py shows how well they
// choose.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "diatile/detail/summation.hpp"

namespace diatile::detail {
class Backend;
}

namespace diatile::detail::fourier {

/// Up to here, comparing every pair takes an H100 less time than a radix sort takes to launch.
inline constexpr int few_points = 16384;
/// From this length on, a CPU's threads share the FFT of a single row.
inline constexpr int long_line = 1 << 17;

struct Cost {
  double once = 0;  ///< For a geometry.
  double each = 0;  ///< For a vector.
};

/// Of a pair, the first is for c64 and the second for c128.
struct Rates {
  bool is_gpu = false;
  double threads = 1;  ///< That the rates assume. One for a GPU.
  double step = 0;     ///< Any kernel or parallel loop, however small.
  double byte = 0;     ///< Read or written by a pass.
  double phasor = 0;   ///< One exp(2πi·x) in a pass.

  std::array<double, 4> term{};  ///< Of a direct sum, for each Tier.
  double further_term = 0;       ///< For each vector that shares its phasor.
  double direct_start = 0;
  double slabs_start = 0;  ///< More, for a sum or product that is long enough to be split.
  double direct_output = 0;

  std::array<double, 2> multiply_add{};
  double product_start = 0;

  double sort_start = 0;
  double long_sort_start = 0;  ///< More, in full from few_points on.
  double sort_point = 0;       ///< Keys, sorting and placing.
  double nufft_start = 0;
  std::array<double, 2> butterfly{};  ///< Times cells·log₂(length).
  double gridding_point = 0;
  double window_cell = 0;    ///< Times a window's width, once: the wait for one point.
  double crowded_point = 0;  ///< Times the points of a bin, which take turns.
  double spread_tap = 0;     ///< Times the cells that a point reaches.
  std::array<double, 2> interpolation_tap{};

  /// The time of work that would take `seconds` on every thread, if it makes so many tasks.
  [[nodiscard]] double in_tasks(double seconds, double tasks) const {
    return seconds * threads / std::clamp(std::ceil(tasks), 1.0, threads);
  }
  [[nodiscard]] double in_pass(double entries, double each) const {
    return in_tasks(entries * each, entries / summation::range_length);
  }
};

Rates rates_of(const Backend& backend);

}  // namespace diatile::detail::fourier
