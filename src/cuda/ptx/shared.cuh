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

}  // namespace diatile::detail::ptx
