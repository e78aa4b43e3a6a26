// To and from GMP and MPFR, on the host. Header-only; link with -lmpfr -lgmp.
#pragma once

#include <gmp.h>
#include <mpfr.h>

#include <string>
#include <type_traits>

#include "diatile/dtype.hpp"
#include "diatile/error.hpp"
#include "diatile/mp/float.hpp"

namespace diatile::detail::limbs {

static_assert(std::is_same_v<mp_limb_t, Limb> && GMP_NAIL_BITS == 0);

inline int limbs_of(DType type, Kind kind, const char* function) {
  if (type.kind != kind || !type.is_mp()) {
    throw TypeError(std::string(function) +
                    ": the type must be an mp::" + (kind == Kind::mp_real ? "real" : "integer"));
  }
  return type.limbs();
}

}  // namespace diatile::detail::limbs

namespace diatile::mp {

/// Each function takes one element of a type that is chosen at run time, or an Int or a Float.
inline void to_mpz(mpz_ptr out, DType type, const void* element) {
  using detail::limbs::Rolled;
  const int n = detail::limbs::limbs_of(type, Kind::mp_integer, "to_mpz");
  Limb* const limbs = mpz_limbs_write(out, n);
  Rolled::take(limbs, n, static_cast<const Limb*>(element), n);
  const bool is_negative = limbs[n - 1] >= detail::limbs::top_bit;
  Rolled::negate_if(is_negative, limbs, n);
  mpz_limbs_finish(out, is_negative ? -n : n);
}

/// Throws ValueError if the value does not fit.
inline void from_mpz(mpz_srcptr value, DType type, void* element) {
  using detail::limbs::Rolled;
  const int n = detail::limbs::limbs_of(type, Kind::mp_integer, "from_mpz");
  const std::size_t width = mpz_sizeinbase(value, 2);
  const auto bits = static_cast<std::size_t>(type.bits());
  const bool is_least = mpz_sgn(value) < 0 && width == bits && mpz_scan1(value, 0) == bits - 1;
  if (width >= bits && !is_least) {
    throw ValueError("an integer of " + std::to_string(width) + " bits and a sign does not fit " +
                     std::to_string(bits) + " bits");
  }
  auto* const limbs = static_cast<Limb*>(element);
  Rolled::take(limbs, n, mpz_limbs_read(value), static_cast<int>(mpz_size(value)));
  Rolled::negate_if(mpz_sgn(value) < 0, limbs, n);
}

/// Rounds to the precision of `out`, and returns MPFR's ternary value.
inline int to_mpfr(mpfr_ptr out, DType type, const void* element, mpfr_rnd_t rounding = MPFR_RNDN) {
  const int n = detail::limbs::limbs_of(type, Kind::mp_real, "to_mpfr");
  const detail::limbs::Number x = detail::limbs::load(static_cast<const Limb*>(element), n);
  const int sign = x.is_negative ? -1 : 1;
  if (x.is_regular()) {
    mpz_t fraction;
    return mpfr_set_z_2exp(out, mpz_roinit_n(fraction, x.limbs, mp_size_t{sign} * n),
                           x.exponent - type.bits(), rounding);
  }
  if (x.is_zero()) mpfr_set_zero(out, sign);
  if (x.is_infinite()) mpfr_set_inf(out, sign);
  if (x.is_nan()) mpfr_set_nan(out);
  return 0;
}

/// Rounds to nearest.
inline void from_mpfr(mpfr_srcptr value, DType type, void* element) {
  using detail::limbs::Category;
  const int n = detail::limbs::limbs_of(type, Kind::mp_real, "from_mpfr");
  detail::limbs::Number x{static_cast<const Limb*>(mpfr_custom_get_significand(value)),
                          static_cast<int>((mpfr_get_prec(value) + 63) / 64), 0, Category::regular,
                          mpfr_signbit(value) != 0};
  if (mpfr_zero_p(value)) x.category = Category::zero;
  if (mpfr_inf_p(value)) x.category = Category::infinite;
  if (mpfr_nan_p(value)) x.category = Category::nan;
  if (x.is_regular()) x.exponent = mpfr_get_exp(value);
  detail::limbs::round_into<detail::limbs::Rolled>(static_cast<Limb*>(element), n, x);
}

template <int Bits>
void to_mpz(mpz_ptr out, const Int<Bits>& value) {
  to_mpz(out, dtype_of<Int<Bits>>, &value);
}
template <int Bits>
Int<Bits> from_mpz(mpz_srcptr value) {
  Int<Bits> result;
  from_mpz(value, dtype_of<Int<Bits>>, &result);
  return result;
}
template <int Bits>
int to_mpfr(mpfr_ptr out, const Float<Bits>& value, mpfr_rnd_t rounding = MPFR_RNDN) {
  return to_mpfr(out, dtype_of<Float<Bits>>, &value, rounding);
}
template <int Bits>
Float<Bits> from_mpfr(mpfr_srcptr value) {
  Float<Bits> result;
  from_mpfr(value, dtype_of<Float<Bits>>, &result);
  return result;
}

}  // namespace diatile::mp
