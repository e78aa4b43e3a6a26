// The sizes of blocks, measured on AMD EPYCs: a Zen 5 with AVX-512, and a Zen 3 with AVX2.
#pragma once

#include "ops/ldl/factors.hpp"

namespace diatile::detail::ldl {

/// The most rows that are finished in one panel.
template <class T>
constexpr Index whole_rows() {
  return sizeof(T) == 4 ? 96 : sizeof(T) == 8 ? 64 : 48;
}

/// One thread chooses the pivots, so a matrix that fits its cache is better left there.
template <class T>
constexpr int pivoting_threads(Index rows, int threads) {
  return rows * rows * Index{sizeof(T)} <= 448 * 1024 ? 1 : threads;
}

/// A wide panel makes adb faster, and is itself slower and the work of one thread.
template <class T>
constexpr Index panel_width(Index rows, int threads) {
  if (sizeof(T) == 16 && rows > 1024 * Index{threads}) return 96;  // Else memory limits it.
  const Index width = rows > 512 * Index{threads} ? 64 : 32;
  return has_parts<T> ? width * 3 / 4 : width;
}

}  // namespace diatile::detail::ldl
