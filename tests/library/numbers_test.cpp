// mp::Int and mp::Float as a user meets them on the host: mixed operands, refusals, GMP and MPFR.
#include "diatile/mp/gmp.hpp"
#include "harness/errors.hpp"
#include "numbers_oracle.hpp"
#ifndef DIATILE_WITH_CUDA
#include "numbers_bodies.hpp"
#endif

namespace diatile::test::numbers::host {
namespace {

using Int = mp::Int<128>;
using Float = mp::Float<128>;

static_assert(sizeof(mp::Int<256>) == 32 && sizeof(mp::Float<256>) == 40 && alignof(Float) == 8);
static_assert(std::is_trivial_v<Int> && std::is_trivial_v<Float>);
// Only conversions that lose nothing are implicit.
static_assert(std::is_convertible_v<Int, mp::Int<192>> &&
              !std::is_convertible_v<mp::Int<192>, Int>);
static_assert(std::is_convertible_v<Int, Float> && !std::is_convertible_v<mp::Int<192>, Float>);
static_assert(std::is_convertible_v<double, Float> && !std::is_convertible_v<double, Int>);
static_assert(!std::is_convertible_v<Float, double> && !std::is_convertible_v<Float, Int>);
static_assert(!std::is_convertible_v<mp::Float<192>, Float>);

template <class T>
Limbs limbs_of(const T& value) {
  return {std::begin(value.limbs), std::end(value.limbs)};
}

template <class T>
T value_of(const Limbs& limbs) {
  T value;
  std::ranges::copy(limbs, value.limbs);
  return value;
}

TEST(MpValues, MixWithBuiltInNumbersAndOtherWidths) {
  EXPECT_EQ(static_cast<long>(2 * Int(21) - 50U), -8);
  EXPECT_EQ(limbs_of(Int::max() + mp::Int<192>(1)), (Limbs{0, sign_bit, 0}));
  EXPECT_EQ(static_cast<double>(1 / Float(4) + 0.5F * Float(3) - Int(2)), -0.25);
  EXPECT_EQ(static_cast<double>(Float(1) + mp::Float<192>(0x1p-190) - 1), 0x1p-190);
  EXPECT_EQ(limbs_of(Int(Float(-2.75))), (Limbs{~Limb{1}, ~Limb{0}}));
  EXPECT_EQ(static_cast<Limb>(Float(~Limb{0})), ~Limb{0});
  EXPECT_EQ(static_cast<double>(pow(Float(-1), ~Limb{0})), -1);
}

TEST(MpValues, NameTheirLimits) {
  EXPECT_EQ(limbs_of(Int::min()), (Limbs{0, sign_bit}));
  EXPECT_EQ(limbs_of(Int::max()), (Limbs{~Limb{0}, sign_bit - 1}));
  EXPECT_EQ(limbs_of(Float{}), Limbs(3));
  EXPECT_EQ(static_cast<double>(Float::epsilon()), 0x1p-127);
  EXPECT_EQ(static_cast<double>(Float::infinity()), HUGE_VAL);
  EXPECT_TRUE(std::isnan(static_cast<double>(Float::nan())));
}

TEST(MpValues, MayBeTheirOwnOperands) {
  Int n = -7;
  const Int& same_n = n;
  EXPECT_EQ(static_cast<int>(n *= same_n), 49);
  EXPECT_EQ(static_cast<int>(n += same_n), 98);
  EXPECT_EQ(static_cast<int>(n++), 98);
  EXPECT_EQ(static_cast<int>(n--), 99);
  EXPECT_EQ(static_cast<int>(n %= 10), 8);
  EXPECT_EQ(static_cast<int>(n /= same_n), 1);
  Float x = -1.5;
  const Float& same_x = x;
  EXPECT_EQ(static_cast<double>(x *= same_x), 2.25);
  EXPECT_EQ(static_cast<double>(x += same_x), 4.5);
  EXPECT_EQ(static_cast<double>(x /= same_x), 1);
  EXPECT_EQ(static_cast<double>(x -= same_x), 0);
}

TEST(MpValues, RefuseWhatHasNoResult) {
  DIATILE_EXPECT_ERROR(ValueError, "division by zero", Int(1) / 0);
  DIATILE_EXPECT_ERROR(ValueError, "division by zero", Int(1) % 0);
  DIATILE_EXPECT_ERROR(ValueError, "negative", Int(1) << -1);
  DIATILE_EXPECT_ERROR(ValueError, "negative", Int(1) >> -1);
  DIATILE_EXPECT_ERROR(ValueError, "does not fit", Int(0x1p127));
  DIATILE_EXPECT_ERROR(ValueError, "NaN", Int(std::nan("")));
  DIATILE_EXPECT_ERROR(ValueError, "does not fit", Int(Float::infinity()));
  DIATILE_EXPECT_ERROR(ValueError, "does not fit", static_cast<int>(Float(0x1p31)));
  DIATILE_EXPECT_ERROR(ValueError, "does not fit", static_cast<unsigned>(Float(-1)));
}

// A kernel that ends so leaves CUDA unusable, hence the process of its own.
[[noreturn]] void divide_by_zero_in_a_kernel() {
  try {
    Context context(first_gpu().device);
    evaluate(context, 128, OnInt::remainder, Limbs(3 * slot_for(128)));
  } catch (const DeviceError&) {
    std::_Exit(0);
  }
  std::_Exit(1);
}

using MpRefusalOnGpu = GpuTest;

TEST_F(MpRefusalOnGpu, FailsTheNextWait) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(divide_by_zero_in_a_kernel(), testing::ExitedWithCode(0), "");
}

TEST(MpValues, GoToAndFromGmp) {
  Random random(1);
  for (int trial = 0; trial < 1000; ++trial) {
    const Limbs limbs = awkward_int(random, 192);
    Integer got(99);
    mp::to_mpz(got, value_of<mp::Int<192>>(limbs));
    ASSERT_EQ(mpz_cmp(got, integer_of(limbs)), 0) << shown(limbs);
    ASSERT_EQ(limbs_of(mp::from_mpz<192>(got)), limbs);
  }
  EXPECT_EQ(limbs_of(mp::from_mpz<128>(integer_of({0, sign_bit}))), (Limbs{0, sign_bit}));
  DIATILE_EXPECT_ERROR(ValueError, "128 bits", mp::from_mpz<128>(integer_of({0, sign_bit, 0})));
  DIATILE_EXPECT_ERROR(ValueError, "128 bits",
                       mp::from_mpz<128>(integer_of({~Limb{0}, sign_bit - 1, ~Limb{0}})));
  Float wrong_kind{};
  DIATILE_EXPECT_ERROR(TypeError, "mp::integer",
                       mp::from_mpz(Integer(), mp::real(128), &wrong_kind));
}

TEST(MpValues, GoToAndFromMpfrAtAnyPrecision) {
  Random random(2);
  for (int trial = 0; trial < 2000; ++trial) {
    const auto exponent = random.one_of<std::int64_t>({-5, widest_exponent, -widest_exponent});
    Limbs limbs = awkward_float(random, 320, exponent);
    if (trial < 7) limbs = {0, 0, 0, 0, 0, static_cast<Limb>(trial / 2 == 1 ? 0 : trial)};
    Real other(random.between(1, 400));
    Real expected(mpfr_get_prec(other.get()));
    const int ternary = mp::to_mpfr(other.get(), value_of<mp::Float<320>>(limbs), MPFR_RNDZ);
    ASSERT_EQ(ternary == 0, assign(expected.get(), Exact(limbs), MPFR_RNDZ) == 0);
    const auto at = [](int bits, const Real& x) {
      return float_limbs(bits, [&](mpfr_ptr out) { mpfr_set(out, x.get(), MPFR_RNDN); });
    };
    ASSERT_EQ(at(448, other), at(448, expected)) << shown(limbs);
    ASSERT_EQ(limbs_of(mp::from_mpfr<192>(other.get())), at(192, other)) << shown(limbs);
  }
}

TEST(MpValues, TakeExponentsBeyondTheirRangeFromMpfr) {
  const detail::big::FullRange range;
  Real value(10);
  mpfr_set_si_2exp(value.get(), -1, 1L << 40U, MPFR_RNDN);
  EXPECT_EQ(limbs_of(mp::from_mpfr<128>(value.get())), limbs_of(-Float::infinity()));
  mpfr_set_si_2exp(value.get(), 1, -(1L << 40U), MPFR_RNDN);
  EXPECT_EQ(limbs_of(mp::from_mpfr<128>(value.get())), Limbs(3));
}

}  // namespace
}  // namespace diatile::test::numbers::host
