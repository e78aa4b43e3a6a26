// A Pack holds the numbers of a few rows side by side: a double, or on the CPU a vector of them.
#pragma once

#include <cmath>
#include <cstring>
#include <utility>

#include "core/host_device.hpp"

// Unrolled first, a loop over lanes would stay scalar.
#if defined(_OPENMP) && !defined(__CUDACC__)
#define DIATILE_AS_ONE_VECTOR _Pragma("omp simd")
#else
#define DIATILE_AS_ONE_VECTOR
#endif

namespace diatile::detail::lstsq {

template <class Pack>
inline constexpr int lanes = sizeof(Pack) / 8;

template <class Pack>
DIATILE_HOST_DEVICE double lane_of(Pack pack, [[maybe_unused]] int lane) {
  if constexpr (lanes<Pack> == 1) {
    return pack;
  } else {
    return pack[lane];
  }
}

template <class Pack, class Value, int... lane>
DIATILE_HOST_DEVICE Pack pack_of(const Value& value, std::integer_sequence<int, lane...> /*all*/) {
  return Pack{value(lane)...};
}

/// Of `value(lane)` for each lane.
template <class Pack, class Value>
DIATILE_HOST_DEVICE Pack pack_of(const Value& value) {
  return pack_of<Pack>(value, std::make_integer_sequence<int, lanes<Pack>>{});
}

template <class Pack>
DIATILE_HOST_DEVICE Pack repeated(double value) {
  return pack_of<Pack>([&](int /*lane*/) { return value; });
}

template <class Pack>
DIATILE_HOST_DEVICE Pack load(const double* from) {
  if constexpr (lanes<Pack> == 1) {
    return *from;
  } else {
    Pack pack;
    std::memcpy(&pack, from, sizeof(Pack));
    return pack;
  }
}

template <class Pack>
DIATILE_HOST_DEVICE void store(Pack pack, double* to) {
  if constexpr (lanes<Pack> == 1) {
    *to = pack;
  } else {
    std::memcpy(to, &pack, sizeof(Pack));
  }
}

/// a·b + c, rounded once.
template <class Pack>
DIATILE_HOST_DEVICE Pack fused(Pack a, Pack b, Pack c) {
  if constexpr (lanes<Pack> == 1) {
    return std::fma(a, b, c);
  } else {
    DIATILE_AS_ONE_VECTOR
    for (int lane = 0; lane < lanes<Pack>; ++lane) c[lane] = std::fma(a[lane], b[lane], c[lane]);
    return c;
  }
}

template <class Pack>
DIATILE_HOST_DEVICE Pack larger(Pack a, Pack b) {
  if constexpr (lanes<Pack> == 1) {
    return a > b ? a : b;
  } else {
    DIATILE_AS_ONE_VECTOR
    for (int lane = 0; lane < lanes<Pack>; ++lane) b[lane] = a[lane] > b[lane] ? a[lane] : b[lane];
    return b;
  }
}

}  // namespace diatile::detail::lstsq
