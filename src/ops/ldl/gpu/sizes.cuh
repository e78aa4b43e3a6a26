// Sizes as 32-bit keys, so that a warp finds the largest in one instruction.
#pragma once

#include "ops/ldl/numbers.hpp"

namespace diatile::detail::ldl {

inline constexpr unsigned whole_warp = 0xffffffffU;

/// Keys are in the order of the sizes, with NaN last, and keep six digits.
template <class T>
__device__ unsigned key_of(T x) {
  if constexpr (has_parts<T>) {
    return key_of(size_of(x));
  } else {
    return static_cast<unsigned>(__double2hiint(x)) & 0x7fffffffU;
  }
}

__device__ inline double size_from(unsigned key) {
  return __hiloint2double(static_cast<int>(key), 0);
}

template <class Word>
__device__ Word largest_in_warp(Word word) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(whole_warp, word);
#else
  for (int apart = 16; apart > 0; apart /= 2)
    word = max(word, __shfl_xor_sync(whole_warp, word, apart));
  return word;
#endif
}

}  // namespace diatile::detail::ldl
