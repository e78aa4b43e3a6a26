// Arithmetic on runs of 64-bit limbs, lowest first. The routines above this file take one of its
// styles, and so are written once for registers and for memory.
#pragma once

#include <cstdint>

#include "diatile/host_device.hpp"

#ifdef __CUDA_ARCH__
#define DIATILE_MP_INLINE __host__ __device__ __forceinline__
#define DIATILE_MP_SHARED __host__ __device__ __noinline__
#define DIATILE_MP_PRAGMA(text) _Pragma(#text)
#define DIATILE_MP_UNROLL(count) DIATILE_MP_PRAGMA(unroll(count))
#else
#define DIATILE_MP_INLINE DIATILE_HOST_DEVICE inline
#define DIATILE_MP_SHARED DIATILE_HOST_DEVICE
#define DIATILE_MP_UNROLL(count)
#endif

namespace diatile::detail::limbs {

using Limb = std::uint64_t;
__extension__ using Pair = unsigned __int128;

inline constexpr Limb top_bit = Limb{1} << 63U;
/// To nvcc, this count is a plain `#pragma unroll`. A smaller one compiles five times as slowly.
inline constexpr int fully = 0x7fffffff;

template <class T>
DIATILE_MP_INLINE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}
template <class T>
DIATILE_MP_INLINE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

DIATILE_MP_INLINE Limb high(Pair pair) { return static_cast<Limb>(pair >> 64U); }
DIATILE_MP_INLINE Limb low(Pair pair) { return static_cast<Limb>(pair); }
/// All ones if the top bit is set.
DIATILE_MP_INLINE Limb sign_fill(Limb limb) { return Limb{0} - (limb >> 63U); }

/// Of a limb that is not zero.
DIATILE_MP_INLINE int zeros_above(Limb limb) {
#ifdef __CUDA_ARCH__
  return __clzll(static_cast<long long>(limb));
#else
  return __builtin_clzll(limb);
#endif
}
DIATILE_MP_INLINE int zeros_below(Limb limb) { return 63 - zeros_above(limb & (Limb{0} - limb)); }

/// The 64 bits of upper:lower that start at `bits`, which is below 64.
DIATILE_MP_INLINE Limb window(Limb upper, Limb lower, int bits) {
  return lower >> bits | upper << 1U << (63 - bits);
}

/// Divides by a limb whose top bit is set, with Möller and Granlund's reciprocal.
class Divisor {
 public:
  DIATILE_MP_INLINE explicit Divisor(Limb value) : value_(value), inverse_(inverse_of(value)) {}

  /// upper:lower over the value, or the largest limb if that is less.
  [[nodiscard]] DIATILE_MP_INLINE Limb quotient(Limb upper, Limb lower) const {
    if (upper >= value_) return ~Limb{0};
    const Pair estimate = Pair{inverse_} * upper + (Pair{upper} << 64U | lower);
    Limb result = high(estimate) + 1;
    Limb rest = lower - result * value_;
    if (rest > low(estimate)) {
      --result;
      rest += value_;
    }
    return result + (rest >= value_ ? 1 : 0);
  }

 private:
  // (2¹²⁸ − 1)/value − 2⁶⁴, in two halves, since a GPU divides 128-bit numbers bit by bit.
  DIATILE_MP_INLINE static Limb inverse_of(Limb value) {
    constexpr Limb half = 0xffffffffU;
    Limb inverse = 0;
    Limb rest = ~value;
    DIATILE_MP_UNROLL(1)
    for (int step = 0; step < 2; ++step) {
      const Pair above = Pair{rest} << 32U | half;
      Limb digit = smaller(rest / (value >> 32U), half);
      while (Pair{digit} * value > above) --digit;
      rest = low(above) - digit * value;
      inverse = inverse << 32U | digit;
    }
    return inverse;
  }

  Limb value_, inverse_;
};

/// If `Unrolls`, every count must be a constant once the call is inlined. No index then depends on
/// the data, so that a GPU keeps the limbs in registers.
template <bool Unrolls>
struct Loops {
  static constexpr int unroll = Unrolls ? fully : 1;

  /// In a style whose threads share a number, only one of them does this.
  template <class Work>
  DIATILE_MP_INLINE static void once(const Work& work) {
    work();
  }

  DIATILE_MP_INLINE static void fill(Limb* r, int n, Limb value) {
    DIATILE_MP_UNROLL(unroll)
    for (int i = 0; i < n; ++i) r[i] = value;
  }

  /// r gets the n limbs of a that start at `first`, with zeros below a and `above` above it.
  DIATILE_MP_INLINE static void take(Limb* r, int n, const Limb* a, int size, int first = 0,
                                     Limb above = 0) {
    DIATILE_MP_UNROLL(unroll)
    for (int i = 0; i < n; ++i) {
      const int at = first + i;
      r[i] = at < 0 ? 0 : (at < size ? a[at] : above);
    }
  }

  /// Whether any limb differs from `value`.
  DIATILE_MP_INLINE static bool any(const Limb* a, int n, Limb value = 0) {
    Limb differences = 0;
    DIATILE_MP_UNROLL(unroll)
    for (int i = 0; i < n; ++i) differences |= a[i] ^ value;
    return differences != 0;
  }

  DIATILE_MP_INLINE static int compare(const Limb* a, const Limb* b, int n) {
    DIATILE_MP_UNROLL(unroll)
    for (int i = n - 1; i >= 0; --i) {
      if (a[i] != b[i]) return a[i] < b[i] ? -1 : 1;
    }
    return 0;
  }

  /// The number of top bits that equal those of `value`, which is zero or all ones.
  DIATILE_MP_INLINE static int leading(const Limb* a, int n, Limb value = 0) {
    DIATILE_MP_UNROLL(unroll)
    for (int i = n - 1; i >= 0; --i) {
      if (a[i] != value) return 64 * (n - 1 - i) + zeros_above(a[i] ^ value);
    }
    return 64 * n;
  }

  DIATILE_MP_INLINE static int trailing_zeros(const Limb* a, int n) {
    DIATILE_MP_UNROLL(unroll)
    for (int i = 0; i < n; ++i) {
      if (a[i] != 0) return 64 * i + zeros_below(a[i]);
    }
    return 64 * n;
  }

  /// These three return the carry, or the borrow. r may be an operand.
  DIATILE_MP_INLINE static Limb add(Limb* r, const Limb* a, const Limb* b, int n) {
    Limb carry = 0;
    DIATILE_MP_UNROLL(unroll)
    for (int i = 0; i < n; ++i) {
      const Pair sum = Pair{a[i]} + b[i] + carry;
      r[i] = low(sum);
      carry = high(sum);
    }
    return carry;
  }

  DIATILE_MP_INLINE static Limb subtract(Limb* r, const Limb* a, const Limb* b, int n) {
    Limb borrow = 0;
    DIATILE_MP_UNROLL(unroll)
    for (int i = 0; i < n; ++i) {
      const Pair difference = Pair{a[i]} - b[i] - borrow;
      r[i] = low(difference);
      borrow = high(difference) & 1U;
    }
    return borrow;
  }

  DIATILE_MP_INLINE static Limb increase(Limb* r, int n, Limb carry) {
    DIATILE_MP_UNROLL(unroll)
    for (int i = 0; i < n; ++i) {
      if (!Unrolls && carry == 0) break;
      r[i] += carry;
      carry = r[i] < carry ? 1 : 0;
    }
    return carry;
  }

  DIATILE_MP_INLINE static void negate_if(bool is_wanted, Limb* r, int n) {
    if (!is_wanted) return;
    DIATILE_MP_UNROLL(unroll)
    for (int i = 0; i < n; ++i) r[i] = ~r[i];
    increase(r, n, 1);
  }

  /// In place, by any count that is not negative.
  DIATILE_MP_INLINE static void shift_left(Limb* r, int n, std::int64_t count) {
    const int whole = static_cast<int>(smaller<std::int64_t>(count / 64, n));
    if constexpr (Unrolls) {
      DIATILE_MP_UNROLL(unroll)
      for (int power = 0; power < stages; ++power) {
        if (1 << power <= n && (whole >> power & 1) != 0) move_up(r, n, 1 << power);
      }
    } else if (whole != 0) {
      move_up(r, n, whole);
    }
    const int bits = static_cast<int>(count % 64);
    if (bits == 0) return;
    DIATILE_MP_UNROLL(unroll)
    for (int i = n - 1; i > 0; --i) r[i] = window(r[i], r[i - 1], 64 - bits);
    r[0] <<= bits;
  }

  /// Likewise, bringing in `above`. Returns whether a bit that was set fell off.
  DIATILE_MP_INLINE static bool shift_right(Limb* r, int n, std::int64_t count, Limb above = 0) {
    const int whole = static_cast<int>(smaller<std::int64_t>(count / 64, n));
    bool is_lost = false;
    if constexpr (Unrolls) {
      DIATILE_MP_UNROLL(unroll)
      for (int power = 0; power < stages; ++power) {
        if (1 << power <= n && (whole >> power & 1) != 0) {
          // This count must not depend on `power`, as inner loops are unrolled first.
          DIATILE_MP_UNROLL(unroll)
          for (int i = 0; i < n; ++i) is_lost |= i < 1 << power && r[i] != 0;
          take(r, n, r, n, 1 << power, above);
        }
      }
    } else if (whole != 0) {
      is_lost = any(r, whole);
      take(r, n, r, n, whole, above);
    }
    const int bits = static_cast<int>(count % 64);
    if (bits == 0) return is_lost;
    is_lost |= r[0] << (64 - bits) != 0;
    DIATILE_MP_UNROLL(unroll)
    for (int i = 0; i < n - 1; ++i) r[i] = window(r[i + 1], r[i], bits);
    r[n - 1] = window(above, r[n - 1], bits);
    return is_lost;
  }

  /// The lowest n limbs of a·b, in separate memory. Summing by columns keeps stores out of the
  /// inner loop.
  DIATILE_MP_INLINE static void multiply(Limb* r, int n, const Limb* a, int a_size, const Limb* b,
                                         int b_size) {
    Pair sum = 0;
    DIATILE_MP_UNROLL(unroll)
    for (int column = 0; column < n; ++column) {
      Limb carries = 0;
      const int end = smaller(column + 1, a_size);
      DIATILE_MP_UNROLL(Unrolls ? fully : 4)
      for (int i = larger(0, column + 1 - b_size); i < end; ++i) {
        const Pair term = Pair{a[i]} * b[column - i];
        sum += term;
        carries += sum < term ? 1 : 0;
      }
      r[column] = low(sum);
      sum = Pair{carries} << 64U | high(sum);
    }
  }

  /// Long division of u, with q_size + n limbs, by v, whose top bit is set and which exceeds the
  /// top n limbs of u. The remainder is left in the lowest n limbs of u.
  DIATILE_MP_INLINE static void divide(Limb* __restrict__ q, int q_size, Limb* __restrict__ u,
                                       const Limb* __restrict__ v, int n) {
    const Divisor divisor(v[n - 1]);
    DIATILE_MP_UNROLL(unroll)
    for (int at = q_size - 1; at >= 0; --at) {
      Limb digit = divisor.quotient(u[at + n], u[at + n - 1]);
      Limb borrow = 0;
      DIATILE_MP_UNROLL(Unrolls ? fully : 4)
      for (int i = 0; i < n; ++i) {
        const Pair term = Pair{digit} * v[i] + borrow;
        borrow = high(term) + (u[at + i] < low(term) ? 1 : 0);
        u[at + i] -= low(term);
      }
      // The digit is at most two too large.
      DIATILE_MP_UNROLL(1)
      for (Limb top = u[at + n] - borrow; top != 0; --digit) top += add(u + at, u + at, v, n);
      q[at] = digit;
    }
  }

 private:
  static constexpr int stages = 5;  // Unrolled runs have fewer than 2^stages limbs.

  DIATILE_MP_INLINE static void move_up(Limb* r, int n, int whole) {
    DIATILE_MP_UNROLL(unroll)
    for (int i = n - 1; i >= 0; --i) r[i] = i >= whole ? r[i - whole] : 0;
  }
};

/// For any counts. All widths share one copy of the long routines.
struct Rolled : Loops<false> {
  DIATILE_MP_SHARED static void multiply(Limb* r, int n, const Limb* a, int a_size, const Limb* b,
                                         int b_size) {
    Loops::multiply(r, n, a, a_size, b, b_size);
  }
  DIATILE_MP_SHARED static void divide(Limb* q, int q_size, Limb* u, const Limb* v, int n) {
    Loops::divide(q, q_size, u, v, n);
  }
};

}  // namespace diatile::detail::limbs
