// Problems for tests of plans, which look at addresses but never at what they hold.
#pragma once

#include <cstdint>

#include "ops/product/problem.hpp"

namespace diatile::test {

/// Row-major operands, far apart, and real weights.
inline detail::Product adb_of(DType type, Index m, Index n, Index k, Index batch = 1) {
  const auto address = [](std::uintptr_t place) {
    return reinterpret_cast<std::byte*>(place << 40U);  // NOLINT(performance-no-int-to-ptr)
  };
  return {.type = type,
          .batch = batch,
          .m = m,
          .n = n,
          .k = k,
          .a = {address(1), m * k, k, 1},
          .d = {address(2), k, 1},
          .b = {address(3), k * n, 1, n},
          .c = {address(4), m * n, n, 1}};
}

inline detail::Product gram_of(DType type, Index rows, Index columns, Index batch = 1) {
  detail::Product p = adb_of(type, columns, columns, rows, batch);
  p.a = p.b;
  p.part = detail::Part::symmetric;
  return p;
}

}  // namespace diatile::test
