// How the loops over a matrix are shared among threads, and ordered for the cache.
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

/// Calls `body(i, j)` for i from `begin` to `end` and j from `first(i)` to `last(i)`, which do not
/// fall, in an order that suits reading by columns and writing by rows.
template <class First, class Last, class Body>
void for_each_across(Index begin, Index end, First first, Last last, Body body) {
  constexpr Index group = 8;
  for (Index left = first(begin); left < last(end - 1); left += group) {
    for (Index i = begin; i < end; ++i) {
      if (first(i) <= left && left + group <= last(i)) {
        for (Index j = 0; j < group; ++j) body(i, left + j);
      } else {
        const Index right = std::min(left + group, last(i));
#pragma GCC unroll 1
        for (Index j = std::max(left, first(i)); j < right; ++j) body(i, j);
      }
    }
  }
}

}  // namespace diatile::detail::ldl
