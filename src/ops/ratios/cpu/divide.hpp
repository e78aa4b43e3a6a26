// Division of a row of elements, with the bits of `quotient`, chosen for this machine at run time.
#pragma once

#include <cstddef>
#include <type_traits>

#include "core/dispatch.hpp"
#include "ops/permute/cpu/prefetch.hpp"
#include "ops/ratios/quotient.hpp"

namespace diatile::detail::cpu::tiles {

template <class T>
using NumberOf = std::conditional_t<is_complex<T>, Complex<RealOf<T>>, T>;

struct Division {
  std::byte* values;  ///< Replaced by the quotients.
  const std::byte* divisors;
  bool shares_divisor;  ///< Whether there is one for all, instead of one for each.
  Index count;
};

/// Calls `next.fetch` at most once for each whole cache line's worth of values.
using Divide = void (*)(const Division& division, Prefetcher& next);

Divide divide_for(DType type);

/// Never inlined into code for a processor with fused multiply-adds, which g++ 12 would use for
/// complex products whatever its options say.
template <class Number>
[[gnu::noinline]] void divide_each(Number* values, const Number* divisors, Index step,
                                   Index count) {
  for (Index i = 0; i < count; ++i) values[i] = quotient(values[i], divisors[i * step]);
}

}  // namespace diatile::detail::cpu::tiles
