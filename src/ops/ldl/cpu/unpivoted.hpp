// With no search, the columns can be halved, which gives `adb` long sums.
#pragma once

#include <algorithm>

#include "ops/ldl/cpu/bands.hpp"
#include "ops/ldl/cpu/kernels.hpp"
#include "ops/ldl/cpu/update.hpp"

namespace diatile::detail::ldl {

/// Factors columns `first` to `end`, and leaves those of L·D where the matrix's were kept.
template <class T>
// NOLINTNEXTLINE(misc-no-recursion): as deep as log₂ n.
void factor_by_halves(Context& context, const Factors<T>& f, Index first, Index end) {
  if (end - first > square_rows) {
    // Halves start on whole vectors.
    const Index middle = first + round_up((end - first) / 2, 16);
    factor_by_halves(context, f, first, middle);
    update_rows(context, f, first, middle, end, f.lower + first * f.pitch + middle, f.pitch);
    return factor_by_halves(context, f, middle, end);
  }
  const CpuKernels<T>& kernels = cpu_kernels<T>();
  kernels.factor_square(f, first, end - first);
  const Index below = f.n - end;
  cpu::parallel_ranges(threads_for(2 * below * (end - first), context.threads()),
                       ceil_div(below, band_rows), [&](Index band, Index last, int /*worker*/) {
                         kernels.extend(f, first, end - first, end + band * band_rows,
                                        std::min(f.n, end + last * band_rows));
                       });
}

}  // namespace diatile::detail::ldl
