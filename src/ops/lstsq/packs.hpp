// A Pack holds the numbers of a few rows side by side: a double, or on the CPU a vector of them.
#pragma once

#include <cmath>
#include <cstring>
#include <utility>

#include "core/host_device.hpp"

namespace diatile::detail::lstsq {

template <class Pack>
inline constexpr int lanes = sizeof(Pack) / sizeof(double);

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
  return pack_of<Pack>(
      [&](int lane) { return std::fma(lane_of(a, lane), lane_of(b, lane), lane_of(c, lane)); });
}

template <class Pack>
DIATILE_HOST_DEVICE Pack larger(Pack a, Pack b) {
  return pack_of<Pack>([&](int lane) {
    return lane_of(a, lane) > lane_of(b, lane) ? lane_of(a, lane) : lane_of(b, lane);
  });
}

}  // namespace diatile::detail::lstsq
