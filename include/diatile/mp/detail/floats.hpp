// Correctly rounded floating-point arithmetic at any widths, in a style S of limbs.hpp.
//
// A stored number is n limbs of a fraction in [½, 1), and then a head: the exponent in its upper
// half, the category in bits 1 and 2, and the sign in bit 0. A result goes to `out`, with n limbs,
// which may be an operand.
#pragma once

#include <cmath>
#include <limits>

#include "diatile/mp/detail/limbs.hpp"

namespace diatile::detail::limbs {

/// MPFR's default range.
inline constexpr std::int64_t most_exponent = (1 << 30) - 1;

enum class Category : std::uint8_t { zero, regular, infinite, nan };

/// ±0.limbs·2^exponent. The limbs count only if it is regular.
struct Number {
  const Limb* limbs;
  int size;
  std::int64_t exponent;
  Category category;
  bool is_negative;

  [[nodiscard]] DIATILE_MP_INLINE bool is_zero() const { return category == Category::zero; }
  [[nodiscard]] DIATILE_MP_INLINE bool is_regular() const { return category == Category::regular; }
  [[nodiscard]] DIATILE_MP_INLINE bool is_infinite() const {
    return category == Category::infinite;
  }
  [[nodiscard]] DIATILE_MP_INLINE bool is_nan() const { return category == Category::nan; }
  [[nodiscard]] DIATILE_MP_INLINE bool is_finite() const { return is_zero() || is_regular(); }
  [[nodiscard]] DIATILE_MP_INLINE Number negated_if(bool is_wanted) const {
    return {limbs, size, exponent, category, is_negative != is_wanted};
  }
  /// Times 2^power.
  [[nodiscard]] DIATILE_MP_INLINE Number scaled(std::int64_t power) const {
    return {limbs, size, exponent + power, category, is_negative};
  }
};

/// A fraction without its top bit is NaN, so that no bytes can upset a routine.
DIATILE_MP_INLINE Number load(const Limb* stored, int n) {
  const Limb head = stored[n];
  const auto category = static_cast<Category>(head >> 1U & 3U);
  const bool is_malformed = category == Category::regular && stored[n - 1] < top_bit;
  return {stored, n, static_cast<std::int64_t>(head) >> 32U,
          is_malformed ? Category::nan : category, (head & 1U) != 0};
}

DIATILE_MP_INLINE Limb head_of(Category category, bool is_negative, std::int64_t exponent = 0) {
  return static_cast<Limb>(exponent) << 32U | static_cast<Limb>(category) << 1U |
         (is_negative && category != Category::nan ? 1U : 0U);
}

template <class S>
DIATILE_MP_INLINE void store_special(Limb* out, int n, Category category,
                                     bool is_negative = false) {
  S::fill(out, n, 0);
  S::once([&] { out[n] = head_of(category, is_negative); });
}

/// ±0.x·2^exponent, for any limbs x, which are shifted in place.
template <class S>
DIATILE_MP_INLINE Number normalised(Limb* x, int n, std::int64_t exponent, bool is_negative) {
  const int zeros = S::leading(x, n);
  S::shift_left(x, n, zeros);
  return {x, n, exponent - zeros, zeros == 64 * n ? Category::zero : Category::regular,
          is_negative};
}

/// Of a two's-complement integer in x, which is changed.
template <class S>
DIATILE_MP_INLINE Number from_integer(Limb* x, int n) {
  const bool is_negative = x[n - 1] >= top_bit;
  S::negate_if(is_negative, x, n);
  return normalised<S>(x, n, std::int64_t{64} * n, is_negative);
}

/// `fraction` receives the one limb.
DIATILE_MP_INLINE Number from_double(Limb& fraction, double value) {
  int exponent = 0;
  const bool is_regular = std::isfinite(value) && value != 0;
  fraction = is_regular ? static_cast<Limb>(std::frexp(std::fabs(value), &exponent) * 0x1p64) : 0;
  const Category special = value == 0          ? Category::zero
                           : std::isnan(value) ? Category::nan
                                               : Category::infinite;
  return {&fraction, 1, exponent, is_regular ? Category::regular : special, std::signbit(value)};
}

/// To nearest, with ties to even. `has_more` tells of bits below an x that is wider than n.
template <class S>
DIATILE_MP_INLINE void round_into(Limb* out, int n, const Number& x, bool has_more = false) {
  if (!x.is_regular()) return store_special<S>(out, n, x.category, x.is_negative);
  if (x.exponent < -most_exponent - 1) {
    return store_special<S>(out, n, Category::zero, x.is_negative);
  }
  if (x.exponent < -most_exponent) {
    const bool is_tie = !has_more && x.limbs[x.size - 1] == top_bit && !S::any(x.limbs, x.size - 1);
    store_special<S>(out, n, Category::zero, x.is_negative);
    if (is_tie) return;
    S::once([&] {
      out[n - 1] = top_bit;
      out[n] = head_of(Category::regular, x.is_negative, -most_exponent);
    });
    return;
  }
  const int extra = x.size - n;
  const bool goes_up = extra > 0 && x.limbs[extra - 1] >= top_bit &&
                       (has_more || x.limbs[extra - 1] != top_bit || (x.limbs[extra] & 1U) != 0 ||
                        S::any(x.limbs, extra - 1));
  S::take(out, n, x.limbs, x.size, extra);
  const auto carry = static_cast<std::int64_t>(S::increase(out, n, goes_up ? 1 : 0));
  S::once([&] {
    out[n - 1] |= top_bit;
    out[n] = head_of(Category::regular, x.is_negative, x.exponent + carry);
  });
  if (x.exponent + carry > most_exponent) {
    store_special<S>(out, n, Category::infinite, x.is_negative);
  }
}

/// Correctly rounded, subnormal results included.
template <class S, class Real>
DIATILE_MP_INLINE Real to_real(const Number& x) {
  constexpr int digits = std::numeric_limits<Real>::digits;
  constexpr int least = std::numeric_limits<Real>::min_exponent - digits;
  if (x.is_nan()) return static_cast<Real>(NAN);
  Real size = 0;
  if (x.is_infinite() || (x.is_regular() && x.exponent > std::numeric_limits<Real>::max_exponent)) {
    size = static_cast<Real>(INFINITY);
  } else if (x.is_regular() && x.exponent >= least) {
    const int kept = smaller(digits, static_cast<int>(x.exponent) - least);
    const Pair split = Pair{x.limbs[x.size - 1] | (S::any(x.limbs, x.size - 1) ? 1U : 0U)} << kept;
    const bool goes_up = (low(split) | (high(split) & 1U)) > top_bit;
    size = std::ldexp(static_cast<Real>(high(split) + (goes_up ? 1 : 0)),
                      static_cast<int>(x.exponent) - kept);
  }
  return x.is_negative ? -size : size;
}

/// The integer part of x in two's complement, or false if it does not fit. `scratch` has
/// larger(n, x.size) limbs.
template <class S>
DIATILE_MP_INLINE bool to_integer(Limb* out, int n, const Number& x, Limb* scratch) {
  S::fill(out, n, 0);
  if (!x.is_regular() || x.exponent <= 0) return x.is_finite();
  if (x.exponent > std::int64_t{64} * n) return false;
  const int size = larger(n, x.size);
  S::take(scratch, size, x.limbs, x.size, x.size - size);
  S::shift_right(scratch, size, std::int64_t{64} * size - x.exponent);
  S::take(out, n, scratch, n);
  S::negate_if(x.is_negative, out, n);
  return (out[n - 1] >= top_bit) == x.is_negative;
}

/// −1, 0 or 1, for numbers of one width that are not NaN.
template <class S>
DIATILE_MP_INLINE int compare(const Number& a, const Number& b) {
  const int a_sign = a.is_zero() ? 0 : (a.is_negative ? -1 : 1);
  const int b_sign = b.is_zero() ? 0 : (b.is_negative ? -1 : 1);
  if (a_sign != b_sign) return a_sign < b_sign ? -1 : 1;
  if (a.category != b.category) return a.is_infinite() ? a_sign : -a_sign;
  if (!a.is_regular()) return 0;
  if (a.exponent != b.exponent) return a.exponent > b.exponent ? a_sign : -a_sign;
  return a_sign * S::compare(a.limbs, b.limbs, a.size);
}

/// The scratch limbs of `add`, where `widest` counts the result too.
DIATILE_MP_INLINE constexpr int scratch_to_add(int widest) { return 2 * widest + 2; }

template <class S>
DIATILE_MP_INLINE void add(Limb* out, int n, const Number& a, const Number& b, Limb* scratch) {
  if (a.is_nan() || b.is_nan() ||
      (a.is_infinite() && b.is_infinite() && a.is_negative != b.is_negative)) {
    return store_special<S>(out, n, Category::nan);
  }
  if (a.is_zero() && b.is_zero()) {
    return store_special<S>(out, n, Category::zero, a.is_negative && b.is_negative);
  }
  if (a.is_infinite() || b.is_zero()) return round_into<S>(out, n, a);
  if (b.is_infinite() || a.is_zero()) return round_into<S>(out, n, b);
  // Bits fall off the spare limb only when at most one can cancel, so a set bit stands for them.
  const int size = larger(n, larger(a.size, b.size)) + 1;
  Limb* const x = scratch;
  Limb* const y = scratch + size;
  std::int64_t exponent = larger(a.exponent, b.exponent);
  S::take(x, size, a.limbs, a.size, a.size - size);
  S::take(y, size, b.limbs, b.size, b.size - size);
  if (S::shift_right(x, size, exponent - a.exponent)) S::once([&] { x[0] |= 1U; });
  if (S::shift_right(y, size, exponent - b.exponent)) S::once([&] { y[0] |= 1U; });
  bool is_negative = a.is_negative;
  if (a.is_negative != b.is_negative) {
    const bool is_turned = S::subtract(x, x, y, size) != 0;
    S::negate_if(is_turned, x, size);
    is_negative = is_negative != is_turned && S::any(x, size);
  } else if (S::add(x, x, y, size) != 0) {
    if (S::shift_right(x, size, 1, ~Limb{0})) S::once([&] { x[0] |= 1U; });
    ++exponent;
  }
  round_into<S>(out, n, normalised<S>(x, size, exponent, is_negative));
}

DIATILE_MP_INLINE Category category_of_product(const Number& a, const Number& b) {
  if (a.is_finite() && b.is_finite()) return smaller(a.category, b.category);
  return a.is_zero() || b.is_zero() ? Category::nan : larger(a.category, b.category);
}

/// The exact product, in the a.size + b.size limbs of `scratch`.
template <class S>
DIATILE_MP_INLINE Number product(const Number& a, const Number& b, Limb* scratch) {
  const int size = a.size + b.size;
  const Category category = category_of_product(a, b);
  std::int64_t exponent = a.exponent + b.exponent;
  if (category == Category::regular) {
    S::multiply(scratch, size, a.limbs, a.size, b.limbs, b.size);
    if (scratch[size - 1] < top_bit) {
      S::shift_left(scratch, size, 1);
      --exponent;
    }
  }
  // A second return would hide from nvcc that the size is constant.
  return {scratch, size, exponent, category, a.is_negative != b.is_negative};
}

/// The scratch limbs of `divide`, where `widest` counts the result too.
DIATILE_MP_INLINE constexpr int scratch_to_divide(int widest) { return 3 * widest + 4; }

template <class S>
DIATILE_MP_INLINE void divide(Limb* out, int n, const Number& a, const Number& b, Limb* scratch) {
  const bool is_negative = a.is_negative != b.is_negative;
  if (!a.is_regular() || !b.is_regular()) {
    const bool is_nan = a.is_nan() || b.is_nan() || a.category == b.category;
    const Category other = a.category < b.category ? Category::zero : Category::infinite;
    return store_special<S>(out, n, is_nan ? Category::nan : other, is_negative);
  }
  const int size = larger(n + 2, a.size + 1 - b.size);
  Limb* const rest = scratch + size;
  S::take(rest, size + b.size, a.limbs, a.size, a.size + 1 - size - b.size);
  S::divide(scratch, size, rest, b.limbs, b.size);
  round_into<S>(out, n, normalised<S>(scratch, size, a.exponent - b.exponent + 64, is_negative),
                S::any(rest, b.size));
}

DIATILE_MP_INLINE constexpr int scratch_for_root(int n) { return 4 * n + 4; }

/// Newton's method on integers, from above. x is no wider than n.
template <class S>
DIATILE_MP_INLINE void square_root(Limb* out, int n, const Number& x, Limb* scratch) {
  if (x.is_negative && !x.is_zero()) return store_special<S>(out, n, Category::nan);
  if (!x.is_regular()) return store_special<S>(out, n, x.category, x.is_negative);
  const int size = n + 1;
  const int odd = static_cast<int>(x.exponent & 1);
  Limb* const root = scratch;
  Limb* const quotient = root + size;
  Limb* const rest = quotient + size;
  const double guess = std::sqrt(static_cast<double>(x.limbs[x.size - 1] >> odd)) * 0x1p32 + 0x1p13;
  S::fill(root, size, ~Limb{0});
  if (guess < 0x1p64) root[n] = static_cast<Limb>(guess);
  int order = 0;
  DIATILE_MP_UNROLL(1)
  for (;;) {
    S::take(rest, 2 * size, x.limbs, x.size, x.size - 2 * size);
    S::shift_right(rest, 2 * size, odd);
    S::divide(quotient, size, rest, root, size);
    order = S::compare(quotient, root, size);
    if (order >= 0) break;
    const Limb carry = S::add(root, root, quotient, size);
    S::shift_right(root, size, 1, Limb{0} - carry);
  }
  round_into<S>(out, n, {root, size, (x.exponent + odd) / 2, Category::regular, false},
                order != 0 || S::any(rest, size));
}

enum class Toward : std::uint8_t { zero, below, above, nearest_even, nearest_away };

/// x has n limbs, and `scratch` one more.
template <class S>
DIATILE_MP_INLINE void round_to_integer(Limb* out, int n, const Number& x, Toward toward,
                                        Limb* scratch) {
  const std::int64_t bits = std::int64_t{64} * n;
  if (!x.is_regular() || x.exponent >= bits) return round_into<S>(out, n, x);
  S::take(scratch, n + 1, x.limbs, n, -1);
  if (S::shift_right(scratch, n + 1, bits - x.exponent)) scratch[0] |= 1U;
  const Limb fraction = scratch[0];
  bool goes_up = fraction != 0 && toward == (x.is_negative ? Toward::below : Toward::above);
  if (toward == Toward::nearest_even) goes_up = (fraction | (scratch[1] & 1U)) > top_bit;
  if (toward == Toward::nearest_away) goes_up = fraction >= top_bit;
  S::increase(scratch + 1, n, goes_up ? 1 : 0);
  round_into<S>(out, n, normalised<S>(scratch + 1, n, bits, x.is_negative));
}

}  // namespace diatile::detail::limbs
