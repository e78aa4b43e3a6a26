// The inner loops, which are compiled for each instruction set. Each runs on the calling thread.
#pragma once

#include "diatile/detail/summation.hpp"
#include "ops/fourier/kernels.hpp"

namespace diatile::detail::fourier {

/// What some points of one bin give to it and to the three bins after it.
struct alignas(64) Patch {
  static constexpr int side = 2 * bin_side;
  static constexpr int pitch = 2 * side;  ///< A cell is a real part and an imaginary one.
  std::array<double, std::size_t{pitch} * side> parts;

  void clear(int rows) { std::fill_n(parts.begin(), rows * pitch, 0); }
};
static_assert(sizeof(Patch) == patch_cells * sizeof(Wide));

struct Loops {
  /// Entries [first, end) of a row-major table.
  void (*run_pass)(const Pass& pass, Index columns, Index first, Index end);
  /// As sum_on_cpu's `add`.
  void (*add_waves)(const Waves& waves, Tier tier, summation::Range points, summation::Range terms,
                    double* sums);
  /// Adds sorted points [first, end) to the rows that a window can reach, of a patch for each
  /// depth. Null ones are left out.
  void (*spread)(const Gridding& job, const Taps& taps, Index first, Index end,
                 Patch* const* patches);
  /// Adds those rows to a bin of the plane and its neighbours.
  void (*add_patch)(const Gridding& job, const Taps& taps, int bin, const Patch& patch);
  void (*interpolate)(const Gridding& job, const Taps& taps, Index first, Index end);
  /// The f64 values that one of the processor's units multiplies at once.
  int unit_width;
};

Loops loops();

/// Of a Patch.
inline int rows_reached(const Gridding& job, const Taps& taps) {
  return job.sorted.is_line ? 1 : bin_side + taps.width - 1;
}

}  // namespace diatile::detail::fourier
