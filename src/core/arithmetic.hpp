// Small integer helpers. They are constexpr, so device code can call them too.
#pragma once

#include <cstdint>

namespace diatile::detail {

inline constexpr std::int64_t kib = 1024;
inline constexpr std::int64_t mib = 1024 * kib;

template <class T, class U>
constexpr auto ceil_div(T value, U step) {
  return (value + step - 1) / step;
}

template <class T, class U>
constexpr auto round_up(T value, U step) {
  return ceil_div(value, step) * step;
}

/// The least multiple of `step` that cuts `total` into as few pieces as `limit` does.
constexpr std::int64_t even_piece(std::int64_t total, std::int64_t limit, std::int64_t step) {
  const std::int64_t largest = limit < step ? step : limit / step * step;
  return round_up(ceil_div(total, ceil_div(total, largest)), step);
}

}  // namespace diatile::detail
