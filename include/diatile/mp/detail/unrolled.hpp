// The style for numbers that fit a thread's registers: on a GPU, chains of carries in PTX.
#pragma once

#include <type_traits>

#include "diatile/mp/detail/words.hpp"

namespace diatile::detail::limbs {

/// Its products are of two factors with N limbs each.
template <int N>
struct Unrolled : Loops<true> {
#ifdef __CUDA_ARCH__
  __device__ __forceinline__ static Limb add(Limb* r, const Limb* a, const Limb* b, int n) {
    asm volatile("add.cc.u64 %0, %1, %2;" : "=l"(r[0]) : "l"(a[0]), "l"(b[0]));
#pragma unroll
    for (int i = 1; i < n; ++i) {
      asm volatile("addc.cc.u64 %0, %1, %2;" : "=l"(r[i]) : "l"(a[i]), "l"(b[i]));
    }
    Limb carry;
    asm volatile("addc.u64 %0, 0, 0;" : "=l"(carry));
    return carry;
  }

  __device__ __forceinline__ static Limb subtract(Limb* r, const Limb* a, const Limb* b, int n) {
    asm volatile("sub.cc.u64 %0, %1, %2;" : "=l"(r[0]) : "l"(a[0]), "l"(b[0]));
#pragma unroll
    for (int i = 1; i < n; ++i) {
      asm volatile("subc.cc.u64 %0, %1, %2;" : "=l"(r[i]) : "l"(a[i]), "l"(b[i]));
    }
    Limb borrow;
    asm volatile("subc.u64 %0, 0, 0;" : "=l"(borrow));
    return borrow & 1U;
  }

  __device__ __forceinline__ static void multiply(Limb* r, int n, const Limb* a, int /*a_size*/,
                                                  const Limb* b, int /*b_size*/) {
    multiply_in_words<N>(r, n, a, b);
  }
#endif
};

/// Unrolling wider numbers takes minutes to compile, and more registers than a thread has.
template <int N>
using StyleFor = std::conditional_t<N <= 8, Unrolled<N>, Rolled>;
/// For the integer product, and for work that is one pass over the limbs.
template <int N>
using LongStyleFor = std::conditional_t<N <= 16, Unrolled<N>, Rolled>;

}  // namespace diatile::detail::limbs
