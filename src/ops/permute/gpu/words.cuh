// Elements as plain bits, and what a Scaling does to them.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>
#include <tuple>

#include "core/host_device.hpp"
#include "ops/permute/problem.hpp"

namespace diatile::detail::gpu {

template <int Bytes>
using Word = std::tuple_element_t<(Bytes > 1) + (Bytes > 2) + (Bytes > 4) + (Bytes > 8),
                                  std::tuple<std::uint8_t, std::uint16_t, unsigned, uint2, uint4>>;

/// Calls `body.operator()<Bytes>()` for a size of 1, 2, 4, 8 or 16.
template <int Bytes = 1, class Body>
void dispatch_size(int bytes, const Body& body) {
  if constexpr (Bytes < 16) {
    if (bytes > Bytes) return dispatch_size<2 * Bytes>(bytes, body);
  }
  body.template operator()<Bytes>();
}

template <class To, class From>
__device__ To same_bits(From from) {
  return __builtin_bit_cast(To, from);
}

template <class Pair>
__device__ Pair scaled_complex(Pair z, const Scaling& scaling) {
  using Real = decltype(z.x);
  if (scaling.conjugate) {
    // Negation could change a NaN's other bits.
    using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
    z.y = same_bits<Real>(same_bits<Bits>(z.y) ^ (Bits{1} << (8 * sizeof(Real) - 1)));
  }
  if (!scaling.multiplies()) return z;
  const auto re = static_cast<Real>(scaling.re);
  const auto im = static_cast<Real>(scaling.im);
  if (scaling.im == 0) return {z.x * re, z.y * re};
  return {unfused_product(z.x, re) - unfused_product(z.y, im),
          unfused_product(z.x, im) + unfused_product(z.y, re)};
}

/// The scaling must not be the identity.
template <class Bits>
__device__ Bits scaled(Bits bits, const Scaling& scaling) {
  const auto factor = static_cast<float>(scaling.re);
  if constexpr (sizeof(Bits) == 2) {
    return __half_as_ushort(__float2half_rn(__half2float(__ushort_as_half(bits)) * factor));
  } else if constexpr (sizeof(Bits) == 4) {
    return same_bits<Bits>(same_bits<float>(bits) * factor);
  } else if constexpr (sizeof(Bits) == 8) {
    if (!scaling.type.is_complex()) return same_bits<Bits>(same_bits<double>(bits) * scaling.re);
    return same_bits<Bits>(scaled_complex(same_bits<float2>(bits), scaling));
  } else if constexpr (sizeof(Bits) == 16) {
    return same_bits<Bits>(scaled_complex(same_bits<double2>(bits), scaling));
  } else {
    return bits;
  }
}

}  // namespace diatile::detail::gpu
