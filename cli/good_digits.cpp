#include "cli/good_digits.hpp"

#include <cmath>
#include <numbers>

#include "diatile/mp/text.hpp"

namespace diatile::cli {
namespace {

constexpr double bits_per_digit = std::numbers::ln10 / std::numbers::ln2;

}  // namespace

GoodDigits GoodDigits::holding(int bits) {
  return {static_cast<int>(std::ceil(bits / bits_per_digit)) + 1};
}

int GoodDigits::bits() const { return static_cast<int>((count - 1) * bits_per_digit); }

int GoodDigits::bits_before_rounding() const {
  return static_cast<int>(std::ceil(count * bits_per_digit)) + 2;
}

void divide_all(const View& reals, const io::BigInteger& divisor) {
  const DType type = reals.dtype();
  for (Index i = 0; i < reals.size(); ++i) {
    void* const element = static_cast<std::byte*>(reals.data()) + i * type.size;
    detail::big::Real value(type, element);
    mpfr_div_z(value.get(), value.get(), divisor, MPFR_RNDN);
    mp::from_mpfr(value.get(), type, element);
  }
}

Array rounded_to(GoodDigits digits, const ConstView& reals, ErrorIs error) {
  // A decimal that is read with bits to spare is written back as it was.
  Array rounded(mp::real(digits.bits_before_rounding() + 16), reals.shape());
  const DType type = rounded.dtype();
  io::BigInteger places;
  mpz_ui_pow_ui(places, 10, digits.count - 1);
  detail::big::Real value(type.bits());
  for (Index i = 0; i < reals.size(); ++i) {
    const void* const from = static_cast<const std::byte*>(reals.data()) + i * reals.dtype().size;
    void* const to = static_cast<std::byte*>(rounded.view().data()) + i * type.size;
    mp::to_mpfr(value.get(), reals.dtype(), from);
    if (error == ErrorIs::relative || mpfr_cmpabs_ui(value.get(), 1) >= 0) {
      mp::parse(mp::to_string(reals.dtype(), from, digits.count), type, to);
      continue;
    }
    mpfr_mul_z(value.get(), value.get(), places, MPFR_RNDN);
    mpfr_rint(value.get(), value.get(), MPFR_RNDN);
    mpfr_div_z(value.get(), value.get(), places, MPFR_RNDN);
    mpfr_add_d(value.get(), value.get(), 0.0, MPFR_RNDN);  // No −0.
    mp::from_mpfr(value.get(), type, to);
  }
  return rounded;
}

}  // namespace diatile::cli
