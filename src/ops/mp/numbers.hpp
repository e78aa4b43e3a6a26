// Single numbers of GMP and MPFR on the host, with an owner. gmpxx would need a library of its own.
#pragma once

#include "diatile/mp/gmp.hpp"

namespace diatile::detail::big {

class Integer {
 public:
  explicit Integer(long value = 0) { mpz_init_set_si(value_, value); }
  Integer(const Integer& other) { mpz_init_set(value_, other); }
  Integer(Integer&& other) noexcept : Integer() { mpz_swap(value_, other.value_); }
  Integer& operator=(Integer other) noexcept {
    mpz_swap(value_, other.value_);
    return *this;
  }
  ~Integer() { mpz_clear(value_); }

  operator mpz_ptr() { return value_; }
  operator mpz_srcptr() const { return value_; }
  /// For GMP's macros.
  mpz_srcptr operator->() const { return value_; }

 private:
  mpz_t value_;
};

class Real {
 public:
  explicit Real(long bits) { mpfr_init2(value_, bits); }
  Real(DType type, const void* element) : Real(type.bits()) { mp::to_mpfr(value_, type, element); }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  ~Real() { mpfr_clear(value_); }

  [[nodiscard]] mpfr_ptr get() { return value_; }
  [[nodiscard]] mpfr_srcptr get() const { return value_; }

 private:
  mpfr_t value_;
};

/// MPFR's range and flags belong to the thread, and its other users may have changed them.
class FullRange {
 public:
  FullRange() {
    mpfr_set_emin(mpfr_get_emin_min());
    mpfr_set_emax(mpfr_get_emax_max());
  }
  FullRange(const FullRange&) = delete;
  FullRange& operator=(const FullRange&) = delete;
  ~FullRange() {
    mpfr_set_emin(least_);
    mpfr_set_emax(most_);
    mpfr_flags_restore(flags_, MPFR_FLAGS_ALL);
  }

 private:
  mpfr_exp_t least_ = mpfr_get_emin(), most_ = mpfr_get_emax();
  mpfr_flags_t flags_ = mpfr_flags_save();
};

}  // namespace diatile::detail::big
