// The style for numbers that fit a thread's registers: on a GPU, chains of carries in PTX.
#pragma once

#include <type_traits>

#include "diatile/mp/detail/limbs.hpp"

namespace diatile::detail::limbs {

#ifdef __CUDA_ARCH__
/// Adds factor·(a[0] + a[2]·2⁶⁴ + a[4]·2¹²⁸ …) to sum, whose word `Words` holds only carries so
/// far. ptxas makes one wide multiply-add of each pair of instructions.
template <int Words>
__device__ __forceinline__ void add_alternate_words(std::uint32_t* sum, const std::uint32_t* a,
                                                    std::uint32_t factor) {
  asm volatile("mad.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
               : "+r"(sum[0]), "+r"(sum[1])
               : "r"(a[0]), "r"(factor));
#pragma unroll
  for (int i = 2; i < Words; i += 2) {
    asm volatile("madc.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                 : "+r"(sum[i]), "+r"(sum[i + 1])
                 : "r"(a[i]), "r"(factor));
  }
  asm volatile("addc.u32 %0, %0, 0;" : "+r"(sum[Words]));
}
#endif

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

  /// A wide multiply-add needs an aligned pair of registers, so the terms that start at odd words
  /// are summed apart, one word lower.
  __device__ __forceinline__ static void multiply(Limb* r, int n, const Limb* a, int /*a_size*/,
                                                  const Limb* b, int /*b_size*/) {
    constexpr int words = 2 * N;
    std::uint32_t x[words], even[2 * words + 1] = {}, odd[2 * words] = {};
#pragma unroll
    for (int i = 0; i < words; ++i) x[i] = static_cast<std::uint32_t>(a[i / 2] >> (i % 2 * 32));
#pragma unroll
    for (int i = 0; i < words; i += 2) {
      const auto lower = static_cast<std::uint32_t>(b[i / 2]);
      const auto upper = static_cast<std::uint32_t>(b[i / 2] >> 32U);
      add_alternate_words<words>(even + i, x, lower);
      add_alternate_words<words>(odd + i, x + 1, lower);
      add_alternate_words<words>(odd + i, x, upper);
      add_alternate_words<words>(even + i + 2, x + 1, upper);
    }
    asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(even[1]) : "r"(odd[0]));
#pragma unroll
    for (int i = 2; i < 2 * words; ++i) {
      asm volatile("addc.cc.u32 %0, %0, %1;" : "+r"(even[i]) : "r"(odd[i - 1]));
    }
#pragma unroll
    for (int i = 0; i < n; ++i) r[i] = Limb{even[2 * i + 1]} << 32U | even[2 * i];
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
