// Decimal text of mp::Int and mp::Float.
#include <sstream>

#include "diatile/mp/text.hpp"
#include "harness/errors.hpp"
#include "numbers_oracle.hpp"

namespace diatile::test::numbers::text {
namespace {

using Int = mp::Int<128>;
using Float = mp::Float<128>;

Limbs parsed(std::string_view text, DType type) {
  Limbs limbs(type.size / sizeof(Limb), 0xdead);
  mp::parse(text, type, limbs.data());
  return limbs;
}

std::string as_int(std::string_view text) { return to_string(mp::parse<Int>(text)); }
std::string as_float(std::string_view text, int digits = 0) {
  return to_string(mp::parse<Float>(text), digits);
}

Limbs by_mpfr(const std::string& text, int bits) {
  return float_limbs(bits, [&](mpfr_ptr out) { mpfr_set_str(out, text.c_str(), 10, MPFR_RNDN); });
}

TEST(MpText, IntegersKeepEveryDigit) {
  Random random(1);
  for (const int bits : widths) {
    for (int trial = 0; trial < 100; ++trial) {
      const Limbs limbs = awkward_int(random, bits);
      const std::string text = mp::to_string(mp::integer(bits), limbs.data());
      Integer read;
      ASSERT_EQ(mpz_set_str(read, text.c_str(), 10), 0) << text;
      ASSERT_EQ(int_limbs(read, bits), limbs) << text;
      ASSERT_EQ(parsed(text, mp::integer(bits)), limbs) << text;
    }
  }
  EXPECT_EQ(to_string(Int::min()), "-170141183460469231731687303715884105728");
  EXPECT_EQ(mp::parse<Int>("-170141183460469231731687303715884105728"), Int::min());
}

TEST(MpText, IntegersMayBeWrittenAsReals) {
  EXPECT_EQ(as_int(" +007\r\n"), "7");
  EXPECT_EQ(as_int("-1.25e3"), "-1250");
  EXPECT_EQ(as_int("1200D-2"), "12");
  EXPECT_EQ(as_int("-84/4"), "-21");
  EXPECT_EQ(as_int("-0.0e99999999999999999999"), "0");
}

TEST(MpText, FloatsComeBackBitForBit) {
  Random random(2);
  for (const int bits : widths) {
    for (int trial = 0; trial < 60; ++trial) {
      const auto exponent =
          random.one_of<std::int64_t>({random.between(-20, 20), random.between(-5000, 5000),
                                       widest_exponent, -widest_exponent});
      const Limbs limbs = awkward_float(random, bits, exponent);
      const std::string text = mp::to_string(mp::real(bits), limbs.data());
      ASSERT_EQ(by_mpfr(text, bits), limbs) << text;
      ASSERT_EQ(parsed(text, mp::real(bits)), limbs) << text;
    }
  }
}

TEST(MpText, FloatsAreRoundedOnce) {
  // 2¹²⁸ + 1 is a tie.
  const std::string tie = "340282366920938463463374607431768211457";
  const Limb head = Limb{129} << 32U | 2U;
  EXPECT_EQ(parsed(tie, mp::real(128)), (Limbs{0, sign_bit, head}));
  EXPECT_EQ(parsed(tie + "." + std::string(500, '0') + "1", mp::real(128)),
            (Limbs{1, sign_bit, head}));
  EXPECT_EQ(parsed(tie + std::string(99, '0') + "1/1" + std::string(100, '0'), mp::real(128)),
            (Limbs{1, sign_bit, head}));
  EXPECT_EQ(parsed("-2/3", mp::real(128)), (Limbs{0xaaaaaaaaaaaaaaab, 0xaaaaaaaaaaaaaaaa, 3}));
  for (const char* text : {"0.1", "-.5", "5.", "6.02214076E+23", "1e-300000000", "-0"}) {
    EXPECT_EQ(parsed(text, mp::real(1024)), by_mpfr(text, 1024)) << text;
  }
}

TEST(MpText, FloatsAreWrittenBriefly) {
  for (const char* text :
       {"0.1", "-1250", "0.0001", "1e-05", "1.5e+300", "0", "-0", "-inf", "nan"}) {
    EXPECT_EQ(as_float(text), text);
  }
  EXPECT_EQ(as_float("+Infinity"), "inf");
  EXPECT_EQ(as_float("2/3", 5), "0.66667");
  EXPECT_EQ(as_float("999.96", 4), "1000");
  EXPECT_EQ(as_float("123456", 1), "1e+05");
  std::ostringstream stream;
  stream << Int(-3) << ' ' << Float(0.25);
  EXPECT_EQ(stream.str(), "-3 0.25");
}

TEST(MpText, BadTextIsRefusedByName) {
  for (const char* text : {"", ".", "-", "e5", "1e", "1e+", "1 2", "--1", "1,5", "0x10", "1/0",
                           "1/", "/2", "1.5/2", "1/-2", "infinite"}) {
    DIATILE_EXPECT_ERROR(ValueError, fmt::format("\"{}\" is not a number", text), as_float(text));
  }
  for (const char* text : {"0.5", "1/3", "nan", "inf", "1e-99999999999"}) {
    DIATILE_EXPECT_ERROR(ValueError, "is not an integer", as_int(text));
  }
  for (const char* text : {"170141183460469231731687303715884105728", "1e99999999999"}) {
    DIATILE_EXPECT_ERROR(ValueError, "does not fit Int<128>", as_int(text));
  }
  for (const char* text : {"1e400000000", "-1e-400000000", "1e99999999999999999999"}) {
    DIATILE_EXPECT_ERROR(ValueError, "outside the range of Float<128>", as_float(text));
  }
  DIATILE_EXPECT_ERROR(ValueError, "-1 digits", as_float("1", -1));
  DIATILE_EXPECT_ERROR(TypeError, "f64 is no mp type", parsed("1", f64));
}

TEST(MpText, IgnoresAndKeepsTheRangeThatMpfrWasGiven) {
  const detail::big::FullRange restores;
  mpfr_set_emax(100);
  EXPECT_EQ(as_float("1e+300"), "1e+300");
  EXPECT_EQ(mpfr_get_emax(), 100);
}

}  // namespace
}  // namespace diatile::test::numbers::text
