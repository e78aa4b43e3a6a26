// How the loops over a matrix are shared among threads.
#pragma once

#include <algorithm>

#include "core/arithmetic.hpp"
#include "cpu/threads.hpp"

namespace diatile::detail::ldl {

inline constexpr Index band_rows = 64;

/// Waking a thread costs as much as moving some thousands of entries.
constexpr int threads_for(Index entries, int threads) {
  return static_cast<int>(std::clamp<Index>(entries / 16384, 1, threads));
}

/// Calls `body(begin, end)` for each band of rows. A small matrix is spared the threads' overhead.
template <class Body>
void for_each_band(int threads, Index rows, const Body& body) {
  if (rows <= band_rows) return body(Index{0}, rows);
  cpu::parallel_for(threads, ceil_div(rows, band_rows), [&](Index band, int /*worker*/) {
    body(band * band_rows, std::min(rows, (band + 1) * band_rows));
  });
}

}  // namespace diatile::detail::ldl
