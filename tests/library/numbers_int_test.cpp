// mp::Int, bit for bit against GMP.
#include <bit>

#include "diatile/mp/int.hpp"
#include "numbers_oracle.hpp"

namespace diatile::test::numbers::ints {
namespace {

using OfOne = void (*)(mpz_ptr, mpz_srcptr);
using OfTwo = void (*)(mpz_ptr, mpz_srcptr, mpz_srcptr);

Integer result_of(OfTwo operation, const Limbs& a, const Limbs& b) {
  Integer result;
  operation(result, integer_of(a), integer_of(b));
  return result;
}

Limbs checked(const Integer& exact, int bits) {
  Limbs limbs = int_limbs(exact, bits);
  const bool overflowed = mpz_cmp(integer_of(limbs), exact) != 0;
  limbs.push_back(overflowed);
  return limbs;
}

Oracle wrapped(OfOne operation) {
  return [=](const Operands& x, int bits) {
    Integer value = integer_of(x.a);
    operation(value, value);
    return int_limbs(value, bits);
  };
}
Oracle wrapped(OfTwo operation, int times = 1) {
  return [=](const Operands& x, int bits) {
    return int_limbs(result_of(operation, x.a, x.b), times * bits);
  };
}
Oracle checked(OfTwo operation) {
  return [=](const Operands& x, int bits) { return checked(result_of(operation, x.a, x.b), bits); };
}

Limbs nudged(Random& random, Integer value, int bits) {
  mpz_add(value, value, Integer(random.between(-1, 1)));
  if (random.chance(0.5)) mpz_neg(value, value);
  return int_limbs(value, bits);
}

Limbs least(int bits) {
  Limbs limbs(bits / 64);
  limbs.back() = sign_bit;
  return limbs;
}

Limbs any_int(Random& random, int bits) {
  if (random.chance(0.8)) return awkward_int(random, bits);
  return nudged(random, random.chance(0.5) ? Integer() : integer_of(least(bits)), bits);
}

Operands pair(Random& random, int bits) {
  const Limbs a = any_int(random, bits);
  return {a, random.chance(0.2) ? nudged(random, integer_of(a), bits) : any_int(random, bits)};
}

Operands with_divisor(Random& random, int bits) {
  Operands x = pair(random, bits);
  if (mpz_size(integer_of(x.b)) == 0) x.b[0] = 3;
  if (random.chance(0.5)) return x;
  // Beside a multiple, a guessed digit is most often too large.
  Integer multiple = integer_of(x.a);
  mpz_sub(multiple, multiple, result_of(mpz_tdiv_r, x.a, x.b));
  return {nudged(random, multiple, bits), x.b};
}

Operands near_overflow(Random& random, int bits) {
  const Limbs b = with_divisor(random, bits).b;
  return {nudged(random, result_of(mpz_tdiv_q, least(bits), b), bits), b};
}

Operands with_count(Random& random, int bits) {
  return {any_int(random, bits), bits_of(awkward_count(random, bits, std::int64_t{1} << 40U))};
}

DIATILE_ON_EACH_DEVICE(MpInt);

TEST_P(MpInt, QuickSums) {
  expect(device(), OnInt::checked_add, pair, checked(mpz_add));
  expect(device(), OnInt::checked_subtract, pair, checked(mpz_sub));
  expect(device(), OnInt::negate, pair, wrapped(mpz_neg));
  expect(device(), OnInt::absolute, pair, wrapped(mpz_abs));
  expect(device(), OnInt::increment, pair,
         wrapped([](mpz_ptr out, mpz_srcptr a) { mpz_add_ui(out, a, 1); }));
  expect(device(), OnInt::decrement, pair,
         wrapped([](mpz_ptr out, mpz_srcptr a) { mpz_sub_ui(out, a, 1); }));
}

TEST_P(MpInt, QuickProducts) {
  expect(device(), OnInt::multiply, pair, wrapped(mpz_mul));
  expect(device(), OnInt::full_product, pair, wrapped(mpz_mul, 2));
  expect(device(), OnInt::checked_multiply, pair, checked(mpz_mul));
  expect(device(), OnInt::checked_multiply, near_overflow, checked(mpz_mul));
}

TEST_P(MpInt, QuickQuotients) {
  expect(device(), OnInt::checked_divide, with_divisor, checked(mpz_tdiv_q));
  expect(device(), OnInt::remainder, with_divisor, wrapped(mpz_tdiv_r));
  for (const int bits : widths) {
    const Limbs minus_one(bits / 64, ~Limb{0});
    expect_cases(device(), bits, OnInt::checked_divide, {{least(bits), minus_one}},
                 checked(mpz_tdiv_q));
    Limbs zero_and_overflow(bits / 64);
    zero_and_overflow.push_back(1);
    expect_cases(device(), bits, OnInt::checked_divide, {{minus_one, {0}}},
                 [&](const Operands&, int) { return zero_and_overflow; });
  }
}

TEST_P(MpInt, BitsAndShifts) {
  expect(device(), OnInt::complement, pair, wrapped(mpz_com));
  expect(device(), OnInt::both, pair, wrapped(mpz_and));
  expect(device(), OnInt::either, pair, wrapped(mpz_ior));
  expect(device(), OnInt::differing, pair, wrapped(mpz_xor));
  expect(device(), OnInt::checked_shift_left, with_count, [](const Operands& x, int bits) {
    Integer value = integer_of(x.a);
    mpz_mul_2exp(value, value, std::min<Limb>(x.b[0], 3 * bits));
    return checked(value, bits);
  });
  expect(device(), OnInt::shift_right, with_count, [](const Operands& x, int bits) {
    Integer value = integer_of(x.a);
    mpz_fdiv_q_2exp(value, value, x.b[0]);
    return int_limbs(value, bits);
  });
}

TEST_P(MpInt, Comparisons) {
  expect(device(), OnInt::compare, pair, [](const Operands& x, int) {
    const int order = mpz_cmp(integer_of(x.a), integer_of(x.b));
    return flags({order == 0, order != 0, (order < 0), order <= 0, (order > 0), order >= 0,
                  mpz_size(integer_of(x.a)) != 0});
  });
  expect(device(), OnInt::signed_width, pair, [](const Operands& x, int) {
    Integer value = integer_of(x.a);
    if (mpz_sgn(value) < 0) mpz_com(value, value);
    return Limbs{mpz_sgn(value) == 0 ? 1 : mpz_sizeinbase(value, 2) + 1};
  });
}

TEST_P(MpInt, ConvertsAmongIntegers) {
  const auto one_limb = [](Random& random, int) { return Operands{any_int(random, 64)}; };
  const auto wider = [](Random& random, int bits) { return pair(random, bits + 64); };
  const auto same = [](const Operands& x, int bits) { return int_limbs(integer_of(x.a), bits); };
  expect(device(), OnInt::from_i64, one_limb, same);
  expect(device(), OnInt::from_u64, one_limb,
         [](const Operands& x, int bits) { return int_limbs(natural_of(x.a.data(), 1), bits); });
  expect(device(), OnInt::from_wider, wider, same);
  expect(device(), OnInt::to_wider, pair,
         [&](const Operands& x, int bits) { return same(x, bits + 64); });
  expect(device(), OnInt::to_i32, pair,
         [](const Operands& x, int) { return Limbs{x.a[0] & 0xffffffffU}; });
}

TEST_P(MpInt, ConvertsWithBuiltInReals) {
  const auto exact = [](const Operands& x, int bits) {
    return Exact(
        float_limbs(bits, [&](mpfr_ptr out) { mpfr_set_z(out, integer_of(x.a), MPFR_RNDN); }));
  };
  // 25 or 54 bits that end in a one are a tie.
  const auto near_tie = [](Random& random, int bits) {
    Integer value(static_cast<long>(random.bits() >> random.one_of<unsigned>({39, 10}) | 1U));
    mpz_mul_2exp(value, value, random.between(0, random.chance(0.5) ? 110 : bits - 56));
    return Operands{nudged(random, value, bits)};
  };
  for (const Maker& make : {Maker(pair), Maker(near_tie)}) {
    expect(device(), OnInt::to_f32, make, [&](const Operands& x, int bits) {
      return bits_of(mpfr_get_flt(exact(x, bits), MPFR_RNDN));
    });
    expect(device(), OnInt::to_f64, make, [&](const Operands& x, int bits) {
      return bits_of(mpfr_get_d(exact(x, bits), MPFR_RNDN));
    });
  }
  const auto fitting = [](Random& random, int bits) {
    const int most = std::min(bits - 1, 1023);
    const double fraction = random.chance(0.1) ? -1 : random.uniform(-1, 1);
    const auto power = random.one_of<std::int64_t>({most, -1070, random.between(-3, most)});
    return Operands{bits_of(std::ldexp(fraction, static_cast<int>(power)))};
  };
  expect(device(), OnInt::from_f64, fitting, [](const Operands& x, int bits) {
    Integer value;
    mpz_set_d(value, std::bit_cast<double>(x.a[0]));
    return int_limbs(value, bits);
  });
}

template <int N>
void expect_products_in_words() {
  Random random(N);
  for (int trial = 0; trial < 1000; ++trial) {
    const Limbs a = awkward_limbs(random, 64 * N);
    const Limbs b = awkward_limbs(random, 64 * N);
    Integer exact;
    mpz_mul(exact, natural_of(a.data(), N), natural_of(b.data(), N));
    for (const int size : {N, 2 * N}) {
      Limbs got(size);
      detail::limbs::multiply_in_words<N>(got.data(), size, a.data(), b.data());
      ASSERT_EQ(got, int_limbs(exact, 64 * size)) << shown(a) << " times " << shown(b);
    }
  }
}

TEST(MpWords, MultiplyOnTheHostAsOnADevice) {
  expect_products_in_words<2>();
  expect_products_in_words<3>();
  expect_products_in_words<8>();
  expect_products_in_words<9>();
  expect_products_in_words<10>();
  expect_products_in_words<16>();
}

}  // namespace
}  // namespace diatile::test::numbers::ints
