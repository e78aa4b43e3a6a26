// Products in the 32-bit words that a GPU multiplies. The host follows the same steps with a carry
// of its own, so they are tested without a GPU.
#pragma once

#include "diatile/mp/detail/limbs.hpp"

namespace diatile::detail::limbs {

using Word = std::uint32_t;

/// Each step takes the carry, or the borrow, of the one before. A thread has one carry flag, so a
/// chain must end before the next starts.
class Chain {
 public:
#ifdef __CUDA_ARCH__
  __device__ __forceinline__ Word add(Word a, Word b) {
    if (is_first()) {
      asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    } else {
      asm volatile("addc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    }
    return a;
  }
  __device__ __forceinline__ Word subtract(Word a, Word b) {
    if (is_first()) {
      asm volatile("sub.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    } else {
      asm volatile("subc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    }
    return a;
  }
  /// To two words. ptxas makes one wide multiply-add of the two instructions.
  __device__ __forceinline__ void add_product(Word* sum, Word a, Word b) {
    if (is_first()) {
      asm volatile("mad.lo.cc.u32 %0, %1, %2, %0;" : "+r"(sum[0]) : "r"(a), "r"(b));
    } else {
      asm volatile("madc.lo.cc.u32 %0, %1, %2, %0;" : "+r"(sum[0]) : "r"(a), "r"(b));
    }
    asm volatile("madc.hi.cc.u32 %0, %1, %2, %0;" : "+r"(sum[1]) : "r"(a), "r"(b));
  }

 private:
  __device__ __forceinline__ bool is_first() { return steps_++ == 0; }

  int steps_ = 0;
#else
  DIATILE_MP_INLINE Word add(Word a, Word b) { return kept(Limb{a} + b + carry_); }
  DIATILE_MP_INLINE Word subtract(Word a, Word b) { return kept(Limb{a} - b - carry_); }
  DIATILE_MP_INLINE void add_product(Word* sum, Word a, Word b) {
    sum[0] = add(sum[0], a * b);
    sum[1] = add(sum[1], static_cast<Word>(Limb{a} * b >> 32U));
  }

 private:
  DIATILE_MP_INLINE Word kept(Limb result) {
    carry_ = result >> 32U & 1U;
    return static_cast<Word>(result);
  }

  Limb carry_ = 0;
#endif
};

/// r = a + b, each of W words. Returns `top` plus the carry.
template <int W>
DIATILE_MP_INLINE Word add_words(Word* r, const Word* a, const Word* b, Word top = 0) {
  Chain chain;
  DIATILE_MP_UNROLL(fully)
  for (int i = 0; i < W; ++i) r[i] = chain.add(a[i], b[i]);
  return chain.add(top, 0);
}

/// r −= b. Returns `top` less the borrow.
template <int W>
DIATILE_MP_INLINE Word subtract_words(Word* r, const Word* b, Word top) {
  Chain chain;
  DIATILE_MP_UNROLL(fully)
  for (int i = 0; i < W; ++i) r[i] = chain.subtract(r[i], b[i]);
  return chain.subtract(top, 0);
}

/// Adds factor·(a[0] + a[2]·2⁶⁴ + a[4]·2¹²⁸ …) to W words.
template <int W>
DIATILE_MP_INLINE void add_alternate_words(Chain& chain, Word* sum, const Word* a, Word factor) {
  DIATILE_MP_UNROLL(fully)
  for (int i = 0; i < W; i += 2) chain.add_product(sum + i, a[i], factor);
}

/// The 2W words of a·b. A wide multiply-add needs an aligned pair of registers, so the terms that
/// start at odd words are summed apart, one word lower.
///
/// The first row to reach a pair cannot carry out of it, nor can the step that stores a carry. If
/// `Links`, three rows in four take that zero, which keeps ptxas from interleaving more chains than
/// it has flags for (the fastest choice on an H100). It also keeps an unused upper half alive.
template <int W, bool Links>
DIATILE_MP_INLINE void long_product(Word* even, const Word* a, const Word* b) {
  Word odd[2 * W - 2] = {};  // NOLINT(modernize-avoid-c-arrays)
  DIATILE_MP_UNROLL(fully)
  for (int i = 0; i < W; ++i) even[i] = 0;
  Chain chain;
  DIATILE_MP_UNROLL(fully)
  for (int i = 0; i < W; i += 2) {
    if (!Links) chain = {};
    add_alternate_words<W>(chain, even + i, a, b[i]);
    even[i + W] = i == 0 ? 0 : chain.add(0, 0);
    chain = {};
    add_alternate_words<W>(chain, odd + i, a + 1, b[i]);
    if (!Links) chain = {};
    add_alternate_words<W>(chain, odd + i, a, b[i + 1]);
    even[i + W + 1] = chain.add(0, 0);
    if (!Links) chain = {};
    add_alternate_words<W>(chain, even + i + 2, a + 1, b[i + 1]);
  }
  even[2 * W - 1] = add_words<2 * W - 2>(even + 1, even + 1, odd, even[2 * W - 1]);
}

/// The same from three products of half the width. On an H100 it pays from 512 bits, and a second
/// level does not.
template <int W>
DIATILE_MP_INLINE void karatsuba_product(Word* r, const Word* a, const Word* b) {
  constexpr int half = W / 2;
  Word a_sum[half], b_sum[half], middle[W];  // NOLINT(modernize-avoid-c-arrays)
  const Word a_carry = add_words<half>(a_sum, a, a + half);
  const Word b_carry = add_words<half>(b_sum, b, b + half);
  long_product<half, true>(middle, a_sum, b_sum);
  Word top = a_carry & b_carry;
  if (a_carry != 0) top = add_words<half>(middle + half, middle + half, b_sum, top);
  if (b_carry != 0) top = add_words<half>(middle + half, middle + half, a_sum, top);
  long_product<half, true>(r, a, b);
  top = subtract_words<W>(middle, r, top);
  long_product<half, true>(r + W, a + half, b + half);
  top = subtract_words<W>(middle, r + W, top);
  Chain chain;
  DIATILE_MP_UNROLL(fully)
  for (int i = 0; i < W + half; ++i) {
    r[half + i] = chain.add(r[half + i], i < W ? middle[i] : (i == W ? top : 0));
  }
}

/// The lowest n limbs of the product of two factors with N limbs each.
template <int N>
DIATILE_MP_INLINE void multiply_in_words(Limb* r, int n, const Limb* a, const Limb* b) {
  Word x[2 * N], y[2 * N], product[4 * N];  // NOLINT(modernize-avoid-c-arrays)
  DIATILE_MP_UNROLL(fully)
  for (int i = 0; i < 2 * N; ++i) {
    x[i] = static_cast<Word>(a[i / 2] >> (i % 2 * 32));
    y[i] = static_cast<Word>(b[i / 2] >> (i % 2 * 32));
  }
  if (n <= N) {
    long_product<2 * N, false>(product, x, y);
  } else if constexpr (N >= 8 && N % 2 == 0) {
    karatsuba_product<2 * N>(product, x, y);
  } else {
    long_product<2 * N, true>(product, x, y);
  }
  DIATILE_MP_UNROLL(fully)
  for (int i = 0; i < n; ++i) r[i] = Limb{product[2 * i + 1]} << 32U | product[2 * i];
}

}  // namespace diatile::detail::limbs
