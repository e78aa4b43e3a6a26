// The sizes of blocks, measured on an AMD EPYC (Zen 5, 1 MiB of L2) with AVX-512 and with AVX2.
#pragma once

#include "ops/ldl/factors.hpp"

namespace diatile::detail::ldl {

inline Index tune(const char* name) {
  const char* s = getenv(name);
  return s ? atoi(s) : 0;
}                                                                           // TUNE
inline const Index tune_whole = tune("WHOLE"), tune_width = tune("WIDTH");  // TUNE

/// The most rows that are finished in one panel.
template <class T>
Index whole_rows() {
  if (tune_whole) return tune_whole;  // TUNE
  return sizeof(T) == 4 ? 96 : sizeof(T) == 8 ? 64 : 48;
}

/// A wide panel makes adb faster, and is itself slower and the work of one thread.
template <class T>
Index panel_width(Index rows, int threads) {
  if (tune_width) return tune_width;  // TUNE
  const Index width = rows > 512 * Index{threads} ? 64 : 32;
  return has_parts<T> ? width * 3 / 4 : width;
}

}  // namespace diatile::detail::ldl
