// Binary floating point of a fixed precision, for host and device code. Header-only; see
// docs/numbers.md.
#pragma once

#include <cstdint>

#include "diatile/mp/int.hpp"

namespace diatile::mp {

/// A fraction of `Bits` bits, times a power of two from 2^(1 − 2³⁰) to 2^(2³⁰ − 1). Results are
/// rounded to nearest, with ties to even. Zeros, infinities and NaN behave as in IEEE 754.
template <int Bits>
struct Float {
  static_assert(Bits >= 128 && Bits % 64 == 0, "Bits must be a multiple of 64, from 128");
  static constexpr int bits = Bits;
  static constexpr int size = Bits / 64;

  /// The fraction, lowest first, and then the exponent and sign.
  Limb limbs[size + 1];  // NOLINT(modernize-avoid-c-arrays)

  /// As for double, `Float x;` has no value and `Float x{};` is zero.
  Float() = default;

  template <detail::limbs::BuiltInInteger T>
  DIATILE_MP_INLINE Float(T value) : Float(Int<128>(value)) {}

  template <detail::limbs::BuiltInReal Real>
  DIATILE_MP_INLINE Float(Real value) {
    Limb fraction = 0;
    detail::limbs::round_into<Style>(limbs, size, detail::limbs::from_double(fraction, value));
  }

  /// A conversion that can round must be asked for.
  template <int Other>
  DIATILE_MP_INLINE explicit(Other > Bits) Float(Int<Other> value) {
    detail::limbs::round_into<StyleWith<Other>>(
        limbs, size, detail::limbs::from_integer<StyleWith<Other>>(value.limbs, value.size));
  }
  template <int Other>
  DIATILE_MP_INLINE explicit(Other > Bits) Float(const Float<Other>& value) {
    detail::limbs::round_into<StyleWith<Other>>(limbs, size,
                                                detail::limbs::load(value.limbs, value.size));
  }

  template <detail::limbs::BuiltInReal Real>
  DIATILE_MP_INLINE explicit operator Real() const {
    return detail::limbs::to_real<Style, Real>(number());
  }
  DIATILE_MP_INLINE explicit operator bool() const { return !number().is_zero(); }
  /// These two drop the fraction. NaN, or a value that does not fit, is refused.
  template <int Other>
  DIATILE_MP_INLINE explicit operator Int<Other>() const {
    const Checked<Int<Other>> result = checked_integer<Other>();
    if (result.overflowed) detail::limbs::refuse("mp::Float: it is NaN or does not fit the Int");
    return result.value;
  }
  template <detail::limbs::BuiltInInteger T>
  DIATILE_MP_INLINE explicit operator T() const {
    const Checked<Int<128>> wide = checked_integer<128>();
    const auto result = static_cast<T>(wide.value);
    if (wide.overflowed || wide.value != result) {
      detail::limbs::refuse("mp::Float: it is NaN or does not fit the integer type");
    }
    return result;
  }
  /// The same, but it tells instead of refusing, and the value is then zero.
  template <int Other>
  [[nodiscard]] DIATILE_MP_INLINE Checked<Int<Other>> checked_integer() const {
    Checked<Int<Other>> result;
    Scratch<detail::limbs::larger(size, Other / 64)> scratch;
    result.overflowed = !detail::limbs::to_integer<StyleWith<Other>>(result.value.limbs, Other / 64,
                                                                     number(), scratch);
    if (result.overflowed) result.value = 0;
    return result;
  }

  DIATILE_MP_INLINE static Float infinity() { return special(detail::limbs::Category::infinite); }
  DIATILE_MP_INLINE static Float nan() { return special(detail::limbs::Category::nan); }
  /// The gap between 1 and the next number.
  DIATILE_MP_INLINE static Float epsilon() { return ldexp(Float(1), 1 - Bits); }

  /// The e with 2^(e − 1) ≤ |x| < 2^e, as from frexp. It is 0 for zero, infinity and NaN.
  [[nodiscard]] DIATILE_MP_INLINE std::int64_t exponent() const { return number().exponent; }

  friend DIATILE_MP_INLINE bool isnan(const Float& x) { return x.number().is_nan(); }
  friend DIATILE_MP_INLINE bool isinf(const Float& x) { return x.number().is_infinite(); }
  friend DIATILE_MP_INLINE bool isfinite(const Float& x) { return x.number().is_finite(); }
  friend DIATILE_MP_INLINE bool signbit(const Float& x) { return x.number().is_negative; }

  DIATILE_MP_INLINE Float operator+() const { return *this; }
  DIATILE_MP_INLINE Float operator-() const { return rounded(number().negated_if(true)); }
  friend DIATILE_MP_INLINE Float abs(const Float& x) { return signbit(x) ? -x : x; }
  /// x·2^power.
  friend DIATILE_MP_INLINE Float ldexp(const Float& x, std::int64_t power) {
    constexpr std::int64_t far = 4 * detail::limbs::most_exponent;
    return rounded(x.number().scaled(power < -far ? -far : detail::limbs::smaller(power, far)));
  }

  DIATILE_MP_INLINE Float& operator+=(const Float& other) { return add(other.number()); }
  DIATILE_MP_INLINE Float& operator-=(const Float& other) {
    return add(other.number().negated_if(true));
  }
  DIATILE_MP_INLINE Float& operator*=(const Float& other) {
    Scratch<2 * size> exact;
    return *this = rounded(detail::limbs::product<Style>(number(), other.number(), exact));
  }
  DIATILE_MP_INLINE Float& operator/=(const Float& other) {
    Scratch<detail::limbs::scratch_to_divide(size)> scratch;
    detail::limbs::divide<Style>(limbs, size, number(), other.number(), scratch);
    return *this;
  }
  friend DIATILE_MP_INLINE Float operator+(Float a, const Float& b) { return a += b; }
  friend DIATILE_MP_INLINE Float operator-(Float a, const Float& b) { return a -= b; }
  friend DIATILE_MP_INLINE Float operator*(Float a, const Float& b) { return a *= b; }
  friend DIATILE_MP_INLINE Float operator/(Float a, const Float& b) { return a /= b; }

  /// a·b + c, rounded once.
  friend DIATILE_MP_INLINE Float fma(const Float& a, const Float& b, Float c) {
    Scratch<2 * size> exact;
    Scratch<detail::limbs::scratch_to_add(2 * size)> scratch;
    detail::limbs::add<Style>(c.limbs, size,
                              detail::limbs::product<Style>(a.number(), b.number(), exact),
                              c.number(), scratch);
    return c;
  }
  friend DIATILE_MP_INLINE Float sqrt(Float x) {
    Scratch<detail::limbs::scratch_for_root(size)> scratch;
    detail::limbs::square_root<Style>(x.limbs, size, x.number(), scratch);
    return x;
  }
  /// Formed with 128 more bits and then rounded, so it is within 0.5 + 2⁻⁶⁰ of a last place.
  template <detail::limbs::BuiltInInteger T>
  friend DIATILE_MP_INLINE Float pow(const Float& x, T power) {
    const bool is_inverse = Int<128>(power).is_negative();
    Float<Bits + 128> base = x;
    Float<Bits + 128> result = 1;
    if (is_inverse) base = result / base;
    Limb rest = is_inverse ? Limb{0} - static_cast<Limb>(power) : static_cast<Limb>(power);
    DIATILE_MP_UNROLL(1)
    for (; rest != 0; rest >>= 1U) {
      if ((rest & 1U) != 0) result *= base;
      if (rest > 1) base *= base;
    }
    return Float(result);
  }

  friend DIATILE_MP_INLINE Float trunc(const Float& x) { return x.whole(Toward::zero); }
  friend DIATILE_MP_INLINE Float floor(const Float& x) { return x.whole(Toward::below); }
  friend DIATILE_MP_INLINE Float ceil(const Float& x) { return x.whole(Toward::above); }
  /// Ties go away from zero.
  friend DIATILE_MP_INLINE Float round(const Float& x) { return x.whole(Toward::nearest_away); }
  /// Ties go to the even integer.
  friend DIATILE_MP_INLINE Float rint(const Float& x) { return x.whole(Toward::nearest_even); }

  friend DIATILE_MP_INLINE bool operator==(const Float& a, const Float& b) {
    return a.order(b) == 0;
  }
  friend DIATILE_MP_INLINE bool operator<(const Float& a, const Float& b) { return a.order(b) < 0; }
  friend DIATILE_MP_INLINE bool operator<=(const Float& a, const Float& b) {
    return a.order(b) <= 0;
  }
  friend DIATILE_MP_INLINE bool operator>(const Float& a, const Float& b) { return b < a; }
  friend DIATILE_MP_INLINE bool operator>=(const Float& a, const Float& b) { return b <= a; }

 private:
  using Style = detail::limbs::StyleFor<size>;
  template <int Other>
  using StyleWith = detail::limbs::StyleFor<detail::limbs::larger(size, Other / 64)>;
  using Number = detail::limbs::Number;
  using Toward = detail::limbs::Toward;
  template <int Count>
  using Scratch = Limb[Count];  // NOLINT(modernize-avoid-c-arrays)

  [[nodiscard]] DIATILE_MP_INLINE Number number() const { return detail::limbs::load(limbs, size); }

  DIATILE_MP_INLINE static Float rounded(const Number& value) {
    Float result;
    detail::limbs::round_into<Style>(result.limbs, size, value);
    return result;
  }
  DIATILE_MP_INLINE static Float special(detail::limbs::Category category) {
    Float result;
    detail::limbs::store_special<Style>(result.limbs, size, category);
    return result;
  }

  DIATILE_MP_INLINE Float& add(const Number& other) {
    Scratch<detail::limbs::scratch_to_add(size)> scratch;
    detail::limbs::add<Style>(limbs, size, number(), other, scratch);
    return *this;
  }

  [[nodiscard]] DIATILE_MP_INLINE Float whole(Toward toward) const {
    Float result;
    Scratch<size + 1> scratch;
    detail::limbs::round_to_integer<Style>(result.limbs, size, number(), toward, scratch);
    return result;
  }

  // NaN counts as above, which makes ==, < and <= false.
  [[nodiscard]] DIATILE_MP_INLINE int order(const Float& other) const {
    if (isnan(*this) || isnan(other)) return 1;
    return detail::limbs::compare<Style>(number(), other.number());
  }
};

}  // namespace diatile::mp
