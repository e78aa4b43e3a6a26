// mp::Float, bit for bit against MPFR, whose default range of exponents it has.
#include <gmock/gmock.h>

#include <bit>

#include "numbers_oracle.hpp"

namespace diatile::test::numbers::floats {
namespace {

using OfOne = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
using OfTwo = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

Oracle rounded(OfOne operation, int more_bits = 0) {
  return [=](const Operands& x, int bits) {
    return float_limbs(bits + more_bits,
                       [&](mpfr_ptr out) { operation(out, Exact(x.a), MPFR_RNDN); });
  };
}
Oracle rounded(OfTwo operation) {
  return [=](const Operands& x, int bits) {
    return float_limbs(bits,
                       [&](mpfr_ptr out) { operation(out, Exact(x.a), Exact(x.b), MPFR_RNDN); });
  };
}
Limbs fused(const Operands& x, int bits) {
  return float_limbs(
      bits, [&](mpfr_ptr out) { mpfr_fma(out, Exact(x.a), Exact(x.b), Exact(x.c), MPFR_RNDN); });
}

std::int64_t exponent_of(const Limbs& x) { return static_cast<std::int64_t>(x.back()) >> 32U; }

// NaN and, with both signs: zero, infinity, one, and the two ends of the range.
std::vector<Limbs> corners(int bits) {
  std::vector<Limbs> all{float_limbs(bits, mpfr_set_nan)};
  for (const double value : {0.0, -0.0, HUGE_VAL, -HUGE_VAL, 1.0, -1.0}) {
    all.push_back(float_limbs(bits, [&](mpfr_ptr out) { mpfr_set_d(out, value, MPFR_RNDN); }));
  }
  for (int i = 1; i <= 4; ++i) {
    all.push_back(float_limbs(bits, [&](mpfr_ptr out) {
      assign(out, Exact(all[i]));
      (i == 1 || i == 4 ? mpfr_nextabove : mpfr_nextbelow)(out);
    }));
  }
  return all;
}

// The same or a neighbour, with either sign.
Limbs beside(Random& random, const Limbs& x) {
  return float_limbs(64 * (std::ssize(x) - 1), [&](mpfr_ptr out) {
    mpfr_setsign(out, Exact(x), random.chance(0.5), MPFR_RNDN);
    if (random.chance(0.6)) (random.chance(0.5) ? mpfr_nextabove : mpfr_nextbelow)(out);
  });
}

// Halfway between two numbers of `bits` bits.
Limbs tie(Random& random, int bits, std::int64_t exponent) {
  Limbs limbs = awkward_float(random, bits, exponent);
  limbs.insert(limbs.begin(), sign_bit);
  return limbs;
}

std::int64_t any_exponent(Random& random) {
  return random.one_of<std::int64_t>({0, 0, 0, widest_exponent, -widest_exponent}) +
         random.between(-3, 3);
}

std::int64_t any_gap(Random& random, int bits) {
  return random.one_of({-1, 1}) * awkward_count(random, bits, widest_exponent);
}

Operands single(Random& random, int bits) {
  if (random.chance(0.1)) return {corners(bits)[random.between(0, 10)]};
  return {awkward_float(random, bits, any_exponent(random))};
}

Operands addends(Random& random, int bits) {
  const Limbs a = awkward_float(random, bits, any_exponent(random));
  if (random.chance(0.15)) return {a, beside(random, a)};
  return {a, awkward_float(random, bits, exponent_of(a) + any_gap(random, bits))};
}

// Some results overflow or underflow only just. Three times an odd number is often a tie.
Operands factors(Random& random, int bits) {
  const Limbs three = float_limbs(bits, [](mpfr_ptr out) { mpfr_set_ui(out, 3, MPFR_RNDN); });
  const Limbs a = awkward_float(random, bits, any_exponent(random));
  return {a, random.chance(0.2) ? three : awkward_float(random, bits, any_exponent(random))};
}

// The quotient is exact, or all but a tie.
Operands hard_quotient(Random& random, int bits) {
  const Limbs b = awkward_float(random, bits, 0);
  const Limbs quotient = random.chance(0.5) ? tie(random, bits, 0) : awkward_float(random, bits, 0);
  return {beside(random, rounded(mpfr_mul)({b, quotient}, bits)), b};
}

Operands hard_root(Random& random, int bits) {
  const Limbs root = random.chance(0.5) ? tie(random, bits, 1) : awkward_float(random, 64, -7);
  return {rounded(mpfr_abs)({beside(random, rounded(mpfr_sqr)({root}, bits))}, bits)};
}

Operands fused_operands(Random& random, int bits) {
  Operands x = factors(random, bits);
  x.c = random.chance(0.3)
            ? beside(random, rounded(mpfr_mul)(x, bits))
            : awkward_float(random, bits,
                            exponent_of(x.a) + exponent_of(x.b) + any_gap(random, bits));
  return x;
}

// Its point is anywhere from above the fraction to below it.
Operands with_fraction(Random& random, int bits) {
  if (random.chance(0.1)) return single(random, bits);
  const std::int64_t exponent = awkward_count(random, bits, bits + 70) - random.between(0, 1);
  Limbs x = awkward_float(random, bits, exponent);
  if (random.chance(0.6)) return {x};
  return {beside(random, float_limbs(bits, [&](mpfr_ptr out) {
                   mpfr_floor(out, Exact(x));
                   mpfr_add_d(out, out, 0.5, MPFR_RNDN);
                 }))};
}

DIATILE_ON_EACH_DEVICE(MpFloat);

TEST_P(MpFloat, QuickSums) {
  expect(device(), OnFloat::add, addends, rounded(mpfr_add));
  expect(device(), OnFloat::subtract, addends, rounded(mpfr_sub));
}

TEST_P(MpFloat, QuickProducts) {
  expect(device(), OnFloat::multiply, factors, rounded(mpfr_mul));
  expect(device(), OnFloat::fma, fused_operands, fused);
}

TEST_P(MpFloat, QuickQuotientsAndRoots) {
  expect(device(), OnFloat::divide, factors, rounded(mpfr_div));
  expect(device(), OnFloat::divide, hard_quotient, rounded(mpfr_div));
  expect(device(), OnFloat::sqrt, single, rounded(mpfr_sqrt));
  expect(device(), OnFloat::sqrt, hard_root, rounded(mpfr_sqrt));
}

Limbs order_of(const Operands& x, int /*bits*/) {
  const Exact a(x.a);
  const Exact b(x.b);
  return flags({mpfr_equal_p(a, b) != 0, mpfr_equal_p(a, b) == 0, mpfr_less_p(a, b) != 0,
                mpfr_lessequal_p(a, b) != 0, mpfr_greater_p(a, b) != 0,
                mpfr_greaterequal_p(a, b) != 0, !mpfr_zero_p(a.get())});
}

TEST_P(MpFloat, EveryMixOfZerosInfinitiesNansAndExtremes) {
  for (const int bits : widths) {
    const std::vector<Limbs> values = corners(bits);
    std::vector<Operands> pairs;
    std::vector<Operands> triples;
    for (const Limbs& a : values) {
      for (const Limbs& b : values) {
        pairs.push_back({a, b});
        for (const Limbs& c : values) triples.push_back({a, b, c});
      }
    }
    expect_cases(device(), bits, OnFloat::add, pairs, rounded(mpfr_add));
    expect_cases(device(), bits, OnFloat::subtract, pairs, rounded(mpfr_sub));
    expect_cases(device(), bits, OnFloat::multiply, pairs, rounded(mpfr_mul));
    expect_cases(device(), bits, OnFloat::divide, pairs, rounded(mpfr_div));
    expect_cases(device(), bits, OnFloat::sqrt, pairs, rounded(mpfr_sqrt));
    expect_cases(device(), bits, OnFloat::compare, pairs, order_of);
    expect_cases(device(), bits, OnFloat::fma, triples, fused);
  }
}

TEST_P(MpFloat, SignsAndComparisons) {
  expect(device(), OnFloat::negate, single, rounded(mpfr_neg));
  expect(device(), OnFloat::absolute, single, rounded(mpfr_abs));
  expect(device(), OnFloat::compare, addends, order_of);
  expect(device(), OnFloat::classify, single, [](const Operands& x, int) {
    const Exact exact(x.a);
    mpfr_srcptr a = exact;
    Limbs limbs = flags({mpfr_nan_p(a), mpfr_inf_p(a), mpfr_number_p(a) != 0, mpfr_signbit(a)});
    limbs.push_back(mpfr_regular_p(a) ? mpfr_get_exp(a) : 0);
    return limbs;
  });
}

TEST_P(MpFloat, RoundsToIntegers) {
  expect(device(), OnFloat::trunc, with_fraction, rounded(mpfr_rint_trunc));
  expect(device(), OnFloat::floor, with_fraction, rounded(mpfr_rint_floor));
  expect(device(), OnFloat::ceil, with_fraction, rounded(mpfr_rint_ceil));
  expect(device(), OnFloat::round, with_fraction, rounded(mpfr_rint_round));
  expect(device(), OnFloat::rint, with_fraction, rounded(mpfr_rint));
}

TEST_P(MpFloat, ScalesByPowersOfTwo) {
  const auto with_power = [](Random& random, int bits) {
    const auto power = random.one_of<std::int64_t>(
        {random.between(-5, 5), random.between(-5, 5), 2 * widest_exponent, INT64_MAX, INT64_MIN});
    return Operands{single(random, bits).a, bits_of(power)};
  };
  expect(device(), OnFloat::ldexp, with_power, [](const Operands& x, int bits) {
    return float_limbs(bits, [&](mpfr_ptr out) {
      mpfr_mul_2si(out, Exact(x.a), static_cast<long>(x.b[0]), MPFR_RNDN);
    });
  });
}

// The power rounded once, after moving it by 2⁻⁶⁰ of a last place in the direction of `side`.
Oracle power_of(int side) {
  return [=](const Operands& x, int bits) {
    const detail::big::FullRange range;
    Real power(bits + 192);
    Real factor(bits + 192);
    mpfr_pow_si(power.get(), Exact(x.a), static_cast<long>(x.b[0]), MPFR_RNDN);
    mpfr_set_si_2exp(factor.get(), side, -bits - 60, MPFR_RNDN);
    mpfr_add_ui(factor.get(), factor.get(), 1, MPFR_RNDN);
    return float_limbs(bits, [&](mpfr_ptr out) {
      const int ternary = mpfr_mul(out, power.get(), factor.get(), MPFR_RNDN);
      mpfr_set_emin(-widest_exponent);
      mpfr_set_emax(widest_exponent);
      mpfr_check_range(out, ternary, MPFR_RNDN);
    });
  };
}

TEST_P(MpFloat, PowersAreRightUnlessAllButATie) {
  const auto with_power = [](Random& random, int bits) {
    const auto power = random.one_of<std::int64_t>({random.between(-3, 3), random.between(-99, 99),
                                                    random.between(-99'999, 99'999),
                                                    random.one_of({INT64_MAX, INT64_MIN})});
    return Operands{single(random, bits).a, bits_of(power)};
  };
  for (const int bits : widths) {
    expect_cases(device(), bits, OnFloat::pow, made(bits, with_power), power_of(-1), {},
                 power_of(1));
  }
}

TEST_P(MpFloat, ConvertsAmongWidths) {
  expect(device(), OnFloat::to_wider, single, rounded(mpfr_set, 64));
  const auto wider = [](Random& random, int bits) {
    if (random.chance(0.5)) return single(random, bits + 64);
    return Operands{beside(random, tie(random, bits, any_exponent(random)))};
  };
  expect(device(), OnFloat::from_wider, wider, rounded(mpfr_set));
}

TEST_P(MpFloat, ConvertsFromIntegers) {
  const auto one_limb = [](Random& random, int) { return Operands{awkward_int(random, 64)}; };
  const auto wider = [](Random& random, int bits) {
    return Operands{awkward_int(random, bits + 64)};
  };
  const auto of_signed = [](const Operands& x, int bits) {
    return float_limbs(bits, [&](mpfr_ptr out) { mpfr_set_z(out, integer_of(x.a), MPFR_RNDN); });
  };
  expect(device(), OnFloat::from_i64, one_limb, of_signed);
  expect(device(), OnFloat::from_wider_int, wider, of_signed);
  expect(device(), OnFloat::from_u64, one_limb,
         [&](const Operands& x, int bits) { return of_signed({{x.a[0], 0}}, bits); });
}

TEST_P(MpFloat, ConvertsToIntegers) {
  expect(device(), OnFloat::to_int, with_fraction, [](const Operands& x, int bits) {
    const Exact a(x.a);
    Integer whole;
    const bool is_small = mpfr_number_p(a) != 0 && exponent_of(x.a) <= bits;
    if (is_small) mpfr_get_z(whole, a, MPFR_RNDZ);
    Limbs limbs = int_limbs(whole, bits);
    const bool fits = is_small && mpz_cmp(integer_of(limbs), whole) == 0;
    if (!fits) limbs = Limbs(bits / 64);
    limbs.push_back(!fits);
    return limbs;
  });
  const auto fitting = [](Random& random, int bits) {
    return Operands{awkward_float(random, bits, random.between(-2, 63))};
  };
  expect(device(), OnFloat::to_i64, fitting,
         [](const Operands& x, int) { return bits_of(mpfr_get_si(Exact(x.a), MPFR_RNDZ)); });
}

// Subnormal numbers, ties and overflow included.
template <class T>
void expect_conversions(Device device, OnFloat from, OnFloat to,
                        T (*get)(mpfr_srcptr, mpfr_rnd_t)) {
  using Limits = std::numeric_limits<T>;
  const auto near_its_range = [](Random& random, int bits) {
    if (random.chance(0.1)) return single(random, bits);
    const auto exponent =
        random.one_of<std::int64_t>({0, Limits::max_exponent, Limits::min_exponent - Limits::digits,
                                     Limits::min_exponent - random.between(0, Limits::digits)});
    const Limbs x = awkward_float(random, bits, exponent + random.between(-1, 1));
    if (random.chance(0.5)) return Operands{x};
    Real brief(random.chance(0.5) ? Limits::digits + 1 : random.between(1, Limits::digits));
    assign(brief.get(), Exact(x), MPFR_RNDZ);
    return Operands{beside(
        random, float_limbs(bits, [&](mpfr_ptr out) { mpfr_set(out, brief.get(), MPFR_RNDN); }))};
  };
  const auto narrowed = [&](const Operands& x, int) {
    const T value = get(Exact(x.a), MPFR_RNDN);
    return bits_of(std::isnan(value) ? Limits::quiet_NaN() : value);
  };
  expect(device, to, near_its_range, narrowed);
  expect(
      device, from,
      [&](Random& random, int bits) {
        return Operands{narrowed(near_its_range(random, bits), bits)};
      },
      [](const Operands& x, int bits) {
        T value;
        std::memcpy(&value, x.a.data(), sizeof(T));
        return float_limbs(bits, [&](mpfr_ptr out) { mpfr_set_d(out, value, MPFR_RNDN); });
      });
}

TEST_P(MpFloat, ConvertsWithBuiltInReals) {
  expect_conversions(device(), OnFloat::from_f32, OnFloat::to_f32, mpfr_get_flt);
  expect_conversions(device(), OnFloat::from_f64, OnFloat::to_f64, mpfr_get_d);
}

using MpKernelOnGpu = GpuTest;

TEST_F(MpKernelOnGpu, RunsRightAt1024ThreadsOrSaysWhyNot) {
  for (const int bits : widths) {
    try {
      expect_cases(first_gpu().device, bits, OnFloat::fma, made(bits, fused_operands, 1100), fused,
                   {.block = 1024});
    } catch (const DeviceError& error) {
      EXPECT_THAT(error.what(), testing::ContainsRegex("1024 threads .* registers .* at most"));
    }
  }
}

TEST_F(MpKernelOnGpu, RunsRightAt1024ThreadsWithLaunchBounds) {
  expect_cases(first_gpu().device, 512, OnFloat::multiply, made(512, factors, 2500),
               rounded(mpfr_mul), {.block = 1024, .is_bounded = true});
}

}  // namespace
}  // namespace diatile::test::numbers::floats
