// For arithmetic that both g++ and nvcc compile.
#pragma once

#include "diatile/host_device.hpp"

// Keeps the next loop of a kernel from being unrolled.
#ifdef __CUDA_ARCH__
#define DIATILE_ROLLED _Pragma("unroll 1")
#else
#define DIATILE_ROLLED
#endif

namespace diatile::detail {

/// A product that is rounded before it is added. On the host that takes -ffp-contract=off.
template <class Real>
DIATILE_HOST_DEVICE Real unfused_product(Real a, Real b) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(Real) == sizeof(float)) {
    return __fmul_rn(a, b);
  } else {
    return __dmul_rn(a, b);
  }
#else
  return a * b;
#endif
}

}  // namespace diatile::detail
