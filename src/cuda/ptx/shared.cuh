// Access to shared memory that builds for every GPU.
#pragma once

namespace diatile::detail::ptx {

/// Reads 16 bytes of shared memory at once. The compiler would fetch each field where it is used.
__device__ inline uint4 load_shared(const void* from) {
  uint4 words;
  asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(from)))
               : "memory");
  return words;
}

/// Starts copying an element from global memory, past the registers where the GPU can. `Prefetch`
/// also brings the 256 bytes around it into the L2 cache.
template <bool Prefetch, class T>
__device__ void copy_to_shared(T* to, const T* from) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) >= 4) {
    const auto place = static_cast<unsigned>(__cvta_generic_to_shared(to));
    if constexpr (sizeof(T) == 16 && Prefetch) {
      asm volatile("cp.async.cg.shared.global.L2::256B [%0], [%1], 16;" ::"r"(place), "l"(from)
                   : "memory");
    } else if constexpr (Prefetch) {
      asm volatile("cp.async.ca.shared.global.L2::256B [%0], [%1], %2;" ::"r"(place), "l"(from),
                   "n"(sizeof(T))
                   : "memory");
    } else {
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(place), "l"(from),
                   "n"(sizeof(T))
                   : "memory");
    }
    return;
  }
#endif
  *to = *from;
}

__device__ inline void wait_for_own_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

}  // namespace diatile::detail::ptx
