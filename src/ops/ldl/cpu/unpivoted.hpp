// With no search, the columns can be halved, which gives `adb` long sums.
#pragma once

#include <algorithm>

#include "ops/ldl/cpu/bands.hpp"
#include "ops/ldl/cpu/sizes.hpp"
#include "ops/ldl/cpu/square.hpp"
#include "ops/ldl/cpu/update.hpp"

namespace diatile::detail::ldl {

/// Factors columns `first` to `end`, and leaves those of L·D where the matrix's were kept.
template <class T>
// NOLINTNEXTLINE(misc-no-recursion): as deep as log₂ n.
void factor_by_halves(Context& context, const Factors<T>& f, Panel<T>& panel, Index first,
                      Index end) {
  if (end - first > whole_rows<T>(false)) {
    const Index middle = first + round_up((end - first) / 2, halving_step<T>);
    factor_by_halves(context, f, panel, first, middle);
    update_rows(context, f, first, middle, end, f.lower + first * f.pitch + middle, f.pitch);
    return factor_by_halves(context, f, panel, middle, end);
  }
  const CpuKernels<T>& kernels = cpu_kernels<T>();
  panel.first = first;
  fill_square(f, panel, end - first);
  kernels.eliminate(f, panel);
  write_rows_of_l(f, panel, panel.width, 0, panel.width);
  const Index below = f.n - end;
  cpu::parallel_ranges(threads_for(2 * below * panel.width, context.threads()),
                       ceil_div(below, band_rows), [&](Index band, Index last, int /*worker*/) {
                         kernels.extend(f, panel, end + band * band_rows,
                                        std::min(f.n, end + last * band_rows));
                       });
}

}  // namespace diatile::detail::ldl
