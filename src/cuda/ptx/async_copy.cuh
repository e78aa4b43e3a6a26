// Copies from global to shared memory that pass through no register.
#pragma once

#include "cuda/ptx/barrier.cuh"
#include "cuda/ptx/shared.cuh"

namespace diatile::detail::ptx {

/// Copies `Bytes` (4, 8 or 16) if `real`, and otherwise writes zeros.
template <int Bytes>
__device__ void copy_async(Shared to, const void* from, bool real) {
  const int valid = real ? Bytes : 0;
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
                 "r"(valid)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(to), "l"(from),
                 "n"(Bytes), "r"(valid)
                 : "memory");
  }
}

/// One thread starts it, and `landed` counts the bytes. Everything is a multiple of 16 bytes.
__device__ inline void copy_bulk(Shared to, const void* from, int bytes, Barrier landed) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(to),
      "l"(from), "r"(bytes), "r"(landed.address)
      : "memory");
}

/// Shows the copy engine what this thread wrote to shared memory, new barriers included.
__device__ inline void fence_for_bulk_copies() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

}  // namespace diatile::detail::ptx
