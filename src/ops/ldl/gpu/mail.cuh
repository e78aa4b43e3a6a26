// Words that blocks of one launch send to each other.
#pragma once

#include "ops/ldl/factors.hpp"

namespace diatile::detail::ldl {

__device__ inline void release_stores() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }
__device__ inline void post(Word* place, Word word) {
  asm volatile("st.relaxed.gpu.u64 [%0], %1;" ::"l"(place), "l"(word) : "memory");
}
__device__ inline Word collect(const Word* place) {
  Word word;
  asm volatile("ld.acquire.gpu.u64 %0, [%1];" : "=l"(word) : "l"(place) : "memory");
  return word;
}

/// What another block has written, so not from this multiprocessor's cache.
template <class T>
__device__ T fresh(const T* place) {
  if constexpr (has_parts<T>) {
    return {__ldcg(&place->re), __ldcg(&place->im)};
  } else {
    return __ldcg(place);
  }
}

}  // namespace diatile::detail::ldl
