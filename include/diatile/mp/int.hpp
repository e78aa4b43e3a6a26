// Signed integers of a fixed width, for host and device code. Header-only; see docs/numbers.md.
#pragma once

#include <concepts>
#include <cstdint>

#include "diatile/mp/detail/floats.hpp"
#include "diatile/mp/detail/refuse.hpp"
#include "diatile/mp/detail/unrolled.hpp"

namespace diatile::detail::limbs {

template <class T>
concept BuiltInInteger = std::integral<T> && sizeof(T) <= sizeof(Limb);
template <class T>
concept BuiltInReal = std::same_as<T, float> || std::same_as<T, double>;

}  // namespace diatile::detail::limbs

namespace diatile::mp {

using Limb = detail::limbs::Limb;

template <class T>
struct Division {
  T quotient, remainder;
};

/// A result, which is not the true one if `overflowed`.
template <class T>
struct Checked {
  T value;
  bool overflowed;
};

/// Two's complement. Operators wrap round on overflow, and the checked_ functions tell of it.
template <int Bits>
struct Int {
  static_assert(Bits >= 128 && Bits % 64 == 0, "Bits must be a multiple of 64, from 128");
  static constexpr int bits = Bits;
  static constexpr int size = Bits / 64;

  Limb limbs[size];  ///< Lowest first. NOLINT(modernize-avoid-c-arrays)

  /// As for int, `Int x;` has no value and `Int x{};` is zero.
  Int() = default;

  template <detail::limbs::BuiltInInteger T>
  DIATILE_MP_INLINE Int(T value) {
    const auto lowest = static_cast<Limb>(value);
    Style::take(limbs, size, &lowest, 1, 0,
                std::is_signed_v<T> ? detail::limbs::sign_fill(lowest) : 0);
  }

  /// A narrower result wraps round.
  template <int Other>
  DIATILE_MP_INLINE explicit(Other > Bits) Int(const Int<Other>& other) {
    Style::take(limbs, size, other.limbs, other.size, 0, other.sign_fill());
  }

  /// Drops the fraction. NaN, or a value that does not fit, is refused.
  template <detail::limbs::BuiltInReal Real>
  DIATILE_MP_INLINE explicit Int(Real value) {
    Limb fraction = 0;
    Int scratch;
    if (!detail::limbs::to_integer<Style>(limbs, size, detail::limbs::from_double(fraction, value),
                                          scratch.limbs)) {
      detail::limbs::refuse("mp::Int: the floating-point value is NaN or does not fit");
    }
  }

  DIATILE_MP_INLINE explicit operator bool() const { return Style::any(limbs, size); }
  /// Wraps round.
  template <detail::limbs::BuiltInInteger T>
  DIATILE_MP_INLINE explicit operator T() const {
    return static_cast<T>(limbs[0]);
  }
  /// Rounds to nearest.
  template <detail::limbs::BuiltInReal Real>
  DIATILE_MP_INLINE explicit operator Real() const {
    Int copy = *this;
    return detail::limbs::to_real<Style, Real>(
        detail::limbs::from_integer<Style>(copy.limbs, size));
  }

  DIATILE_MP_INLINE static Int max() { return ~min(); }
  DIATILE_MP_INLINE static Int min() { return Int(1) << (Bits - 1); }

  [[nodiscard]] DIATILE_MP_INLINE bool is_negative() const { return sign_fill() != 0; }
  /// The fewest bits that hold the value with its sign. It fits Int<B> if that is at most B.
  [[nodiscard]] DIATILE_MP_INLINE int signed_width() const {
    return Bits + 1 - Style::leading(limbs, size, sign_fill());
  }

  DIATILE_MP_INLINE Int& operator+=(const Int& other) {
    Style::add(limbs, limbs, other.limbs, size);
    return *this;
  }
  DIATILE_MP_INLINE Int& operator-=(const Int& other) {
    Style::subtract(limbs, limbs, other.limbs, size);
    return *this;
  }
  DIATILE_MP_INLINE Int& operator*=(const Int& other) { return *this = *this * other; }
  DIATILE_MP_INLINE Int& operator/=(const Int& other) { return *this = *this / other; }
  DIATILE_MP_INLINE Int& operator%=(const Int& other) { return *this = *this % other; }
  /// Any count is allowed that is not negative. A right shift rounds down.
  DIATILE_MP_INLINE Int& operator<<=(std::int64_t count) {
    Style::shift_left(limbs, size, shift(count));
    return *this;
  }
  DIATILE_MP_INLINE Int& operator>>=(std::int64_t count) {
    Style::shift_right(limbs, size, shift(count), sign_fill());
    return *this;
  }
  DIATILE_MP_INLINE Int& operator&=(const Int& other) {
    return combine(other, [](Limb a, Limb b) { return a & b; });
  }
  DIATILE_MP_INLINE Int& operator|=(const Int& other) {
    return combine(other, [](Limb a, Limb b) { return a | b; });
  }
  DIATILE_MP_INLINE Int& operator^=(const Int& other) {
    return combine(other, [](Limb a, Limb b) { return a ^ b; });
  }
  DIATILE_MP_INLINE Int& operator++() { return *this += 1; }
  DIATILE_MP_INLINE Int& operator--() { return *this -= 1; }
  DIATILE_MP_INLINE Int operator++(int) { return ++*this - 1; }
  DIATILE_MP_INLINE Int operator--(int) { return --*this + 1; }

  DIATILE_MP_INLINE Int operator+() const { return *this; }
  DIATILE_MP_INLINE Int operator-() const { return Int{} - *this; }
  DIATILE_MP_INLINE Int operator~() const { return *this ^ -1; }

  friend DIATILE_MP_INLINE Int operator+(Int a, const Int& b) { return a += b; }
  friend DIATILE_MP_INLINE Int operator-(Int a, const Int& b) { return a -= b; }
  friend DIATILE_MP_INLINE Int operator&(Int a, const Int& b) { return a &= b; }
  friend DIATILE_MP_INLINE Int operator|(Int a, const Int& b) { return a |= b; }
  friend DIATILE_MP_INLINE Int operator^(Int a, const Int& b) { return a ^= b; }
  friend DIATILE_MP_INLINE Int operator<<(Int a, std::int64_t count) { return a <<= count; }
  friend DIATILE_MP_INLINE Int operator>>(Int a, std::int64_t count) { return a >>= count; }
  friend DIATILE_MP_INLINE Int operator*(const Int& a, const Int& b) {
    Int result;
    Style::multiply(result.limbs, size, a.limbs, size, b.limbs, size);
    return result;
  }
  friend DIATILE_MP_INLINE Int operator/(const Int& a, const Int& b) {
    return divide(a, b).quotient;
  }
  friend DIATILE_MP_INLINE Int operator%(const Int& a, const Int& b) {
    return divide(a, b).remainder;
  }

  friend DIATILE_MP_INLINE bool operator==(const Int& a, const Int& b) {
    return Style::compare(a.limbs, b.limbs, size) == 0;
  }
  friend DIATILE_MP_INLINE bool operator<(const Int& a, const Int& b) {
    if (a.is_negative() != b.is_negative()) return a.is_negative();
    return Style::compare(a.limbs, b.limbs, size) < 0;
  }
  friend DIATILE_MP_INLINE bool operator>(const Int& a, const Int& b) { return b < a; }
  friend DIATILE_MP_INLINE bool operator<=(const Int& a, const Int& b) { return !(b < a); }
  friend DIATILE_MP_INLINE bool operator>=(const Int& a, const Int& b) { return !(a < b); }

  friend DIATILE_MP_INLINE Int abs(const Int& a) { return a.is_negative() ? -a : a; }

  /// As for int, the quotient is rounded toward zero. Division by zero is refused.
  friend DIATILE_MP_INLINE Division<Int> divide(const Int& a, const Int& b) {
    return a.divided_by(b);
  }

  /// The exact product, at twice the width.
  friend DIATILE_MP_INLINE Int<2 * Bits> full_product(const Int& a, const Int& b) {
    return a.template times<Int<2 * Bits>>(b);
  }

  friend DIATILE_MP_INLINE Checked<Int> checked_add(const Int& a, const Int& b) {
    const Int sum = a + b;
    return {sum, a.is_negative() == b.is_negative() && sum.is_negative() != a.is_negative()};
  }
  friend DIATILE_MP_INLINE Checked<Int> checked_subtract(const Int& a, const Int& b) {
    const Int rest = a - b;
    return {rest, a.is_negative() != b.is_negative() && rest.is_negative() != a.is_negative()};
  }
  friend DIATILE_MP_INLINE Checked<Int> checked_multiply(const Int& a, const Int& b) {
    const auto whole = a.template times<Int<2 * Bits>>(b);
    return {Int(whole), whole.signed_width() > Bits};
  }
  /// Division by zero counts as overflow here, and gives zero.
  friend DIATILE_MP_INLINE Checked<Int> checked_divide(const Int& a, const Int& b) {
    if (!b) return {Int{}, true};
    return {a / b, b == -1 && a == min()};
  }
  friend DIATILE_MP_INLINE Checked<Int> checked_shift_left(const Int& a, std::int64_t count) {
    return {a << count, a && count > Bits - a.signed_width()};
  }

 private:
  template <int>
  friend struct Int;
  using Style = detail::limbs::LongStyleFor<size>;

  [[nodiscard]] DIATILE_MP_INLINE Limb sign_fill() const {
    return detail::limbs::sign_fill(limbs[size - 1]);
  }

  DIATILE_MP_INLINE static std::int64_t shift(std::int64_t count) {
    if (count < 0) detail::limbs::refuse("mp::Int: the count of a shift is negative");
    return count;
  }

  template <class Operation>
  DIATILE_MP_INLINE Int& combine(const Int& other, Operation operation) {
    DIATILE_MP_UNROLL(Style::unroll)
    for (int i = 0; i < size; ++i) limbs[i] = operation(limbs[i], other.limbs[i]);
    return *this;
  }

  // Read without its sign, a negative factor is 2^Bits too large.
  template <class Whole>
  [[nodiscard]] DIATILE_MP_INLINE Whole times(const Int& other) const {
    Whole whole;
    Style::multiply(whole.limbs, 2 * size, limbs, size, other.limbs, size);
    Limb* const upper = whole.limbs + size;
    if (is_negative()) Style::subtract(upper, upper, other.limbs, size);
    if (other.is_negative()) Style::subtract(upper, upper, limbs, size);
    return whole;
  }

  [[nodiscard]] DIATILE_MP_INLINE Division<Int> divided_by(const Int& other) const {
    using Long = detail::limbs::StyleFor<size>;
    if (!other) detail::limbs::refuse("mp::Int: division by zero");
    Int divisor = abs(other);
    const int zeros = Style::leading(divisor.limbs, size);
    divisor <<= zeros;
    Limb rest[2 * size];  // NOLINT(modernize-avoid-c-arrays)
    Long::take(rest, 2 * size, abs(*this).limbs, size);
    Long::shift_left(rest, 2 * size, zeros);
    Division<Int> result;
    Long::divide(result.quotient.limbs, size, rest, divisor.limbs, size);
    Long::shift_right(rest, size, zeros);
    Long::take(result.remainder.limbs, size, rest, size);
    Long::negate_if(is_negative() != other.is_negative(), result.quotient.limbs, size);
    Long::negate_if(is_negative(), result.remainder.limbs, size);
    return result;
  }
};

}  // namespace diatile::mp
