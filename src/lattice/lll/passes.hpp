// Passes over f64 arrays without gaps, on the context's device.
#pragma once

#include <span>
#include <vector>

#include "cpu/threads.hpp"
#include "lattice/gpu/kernels.hpp"
#include "lattice/lll/cpu/kernels.hpp"

namespace diatile::detail::lattice {

/// The largest magnitude, or NaN.
inline double greatest(std::span<const double> values) {
  return kernels().largest(values.data(), std::ssize(values));
}

/// That of each row. It waits for the stream.
inline std::vector<double> row_peaks(Context& context, const ConstView& matrix) {
  const auto* const values = static_cast<const double*>(matrix.data());
  const Index rows = matrix.extent(0);
  const Index length = matrix.extent(1);
  if (context.device().is_cuda()) return row_peaks_on_gpu(context, values, rows, length);
  std::vector<double> peaks(rows);
  const int threads = rows * length > mib / 4 ? context.threads() : 1;
  cpu::parallel_ranges(threads, rows, [&](Index i, Index end, int /*worker*/) {
    for (; i < end; ++i) peaks[i] = kernels().largest(values + i * length, length);
  });
  return peaks;
}

/// As in Kernels.
inline void split_integers(Context& context, double* values, double* integers, Index length,
                           double unit) {
  if (!context.device().is_cuda()) return kernels().split_integers(values, integers, length, unit);
  split_integers_on_gpu(context, values, integers, length, unit);
}

}  // namespace diatile::detail::lattice
