// Awkward operands, and their values in GMP and MPFR. The layout is read here as docs/numbers.md
// gives it, with none of the library's conversions.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <ranges>

#include "harness/devices.hpp"
#include "numbers_operations.hpp"
#include "ops/mp/numbers.hpp"
#include "support/random.hpp"

namespace diatile::test::numbers {

using detail::big::Integer;
using detail::big::Real;
using support::Random;

inline constexpr Limb sign_bit = Limb{1} << 63U;
inline constexpr std::int64_t widest_exponent = (1 << 30) - 1;

inline Integer natural_of(const Limb* limbs, std::size_t count) {
  Integer value;
  mpz_import(value, count, -1, sizeof(Limb), 0, 0, limbs);
  return value;
}

inline Integer integer_of(const Limbs& limbs) {
  Integer value = natural_of(limbs.data(), limbs.size());
  if (limbs.back() >= sign_bit) mpz_cdiv_r_2exp(value, value, 64 * limbs.size());
  return value;
}

/// It wraps round.
inline Limbs int_limbs(Integer value, int bits) {
  Limbs limbs(bits / 64);
  mpz_fdiv_r_2exp(value, value, bits);
  mpz_export(limbs.data(), nullptr, -1, sizeof(Limb), 0, 0, value);
  return limbs;
}

/// The value of a Float, at its own precision.
class Exact : public Real {
 public:
  explicit Exact(const Limbs& limbs) : Real(64 * (std::ssize(limbs) - 1)) {
    const Limb head = limbs.back();
    mpfr_set_z_2exp(get(), natural_of(limbs.data(), limbs.size() - 1),
                    (static_cast<std::int64_t>(head) >> 32U) - mpfr_get_prec(get()), MPFR_RNDN);
    if ((head & 6U) == 4) mpfr_set_inf(get(), 1);
    if ((head & 6U) == 6) mpfr_set_nan(get());
    mpfr_setsign(get(), get(), head & 1U, MPFR_RNDN);
  }
  operator mpfr_srcptr() const { return get(); }
};

/// mpfr_set is a macro, which a temporary does not outlive.
inline int assign(mpfr_ptr out, mpfr_srcptr value, mpfr_rnd_t rounding = MPFR_RNDN) {
  return mpfr_set(out, value, rounding);
}

/// The Float of what `set` leaves in a number of that precision.
inline Limbs float_limbs(int bits, const std::function<void(mpfr_ptr)>& set) {
  Real value(bits);
  mpfr_ptr x = value.get();
  set(x);
  Integer fraction;
  Limb head = mpfr_zero_p(x) ? 0 : 4;
  if (mpfr_regular_p(x)) {
    head = static_cast<Limb>(mpfr_get_z_2exp(fraction, x) + bits) << 32U | 2U;
    mpz_abs(fraction, fraction);
  }
  Limbs limbs = int_limbs(fraction, bits);
  limbs.push_back(mpfr_nan_p(x) ? 6 : head | (mpfr_signbit(x) ? 1U : 0U));
  return limbs;
}

template <class T>
Limbs bits_of(T value) {
  Limbs limbs(1);
  std::memcpy(limbs.data(), &value, sizeof(T));
  return limbs;
}

inline Limbs flags(std::initializer_list<bool> truths) {
  Limb all = 0;
  for (const bool truth : std::views::reverse(truths)) all = all << 1U | Limb{truth};
  return {all};
}

/// Random limbs, special ones, or long runs of ones and zeros, which carry far and make ties.
inline Limbs awkward_limbs(Random& random, int bits) {
  Limbs limbs(bits / 64);
  const std::int64_t style = random.between(0, 3);
  for (Limb& limb : limbs) {
    if (style == 0) limb = random.bits();
    if (style == 1) {
      limb = random.one_of<Limb>({0, 0, ~Limb{0}, ~Limb{0}, 1, ~Limb{1}, sign_bit, sign_bit - 1,
                                  0xffffffff, ~Limb{0xffffffff}, random.bits()});
    }
  }
  for (std::int64_t runs = style >= 2 ? random.between(0, 5) : 0; runs > 0; --runs) {
    const std::int64_t end = random.one_of<std::int64_t>(
        {bits, bits - random.between(1, 2), random.between(1, 3), random.between(1, bits)});
    for (std::int64_t i = 0; i < end / 64; ++i) limbs[i] = ~limbs[i];
    if (end % 64 != 0) limbs[end / 64] ^= (Limb{1} << end % 64) - 1;
  }
  return limbs;
}

/// Half of them are shorter than `bits`.
inline Limbs awkward_int(Random& random, int bits) {
  Integer value = integer_of(awkward_limbs(random, bits));
  if (random.chance(0.5)) mpz_fdiv_q_2exp(value, value, random.between(0, bits));
  return int_limbs(value, bits);
}

inline Limbs awkward_float(Random& random, int bits, std::int64_t exponent) {
  Limbs limbs = awkward_limbs(random, bits);
  limbs.back() |= sign_bit;
  exponent = std::clamp(exponent, -widest_exponent, widest_exponent);
  limbs.push_back(static_cast<Limb>(exponent) << 32U | random.one_of<Limb>({2, 3}));
  return limbs;
}

/// Up to `most`, and often at the edge of a limb or of the width.
inline std::int64_t awkward_count(Random& random, int bits, std::int64_t most) {
  const std::int64_t edge = random.one_of<std::int64_t>(
      {0, 0, 64 * random.between(0, bits / 64), bits, bits + 64, 2 * bits, most});
  return std::clamp<std::int64_t>(
      random.chance(0.25) ? random.between(0, bits) : edge + random.between(-2, 2), 0, most);
}

struct Operands {
  Limbs a, b = {}, c = {};
};

using Maker = std::function<Operands(Random&, int bits)>;
using Oracle = std::function<Limbs(const Operands&, int bits)>;

inline std::string shown(std::span<const Limb> limbs) {
  return fmt::format("{:#x}", fmt::join(limbs, ", "));
}

/// Reports the first case that is wrong, and how many are.
template <class Operation>
void expect_cases(Device device, int bits, Operation operation, const std::vector<Operands>& cases,
                  const Oracle& oracle, Launch how = {}, const Oracle& also_right = {}) {
  const std::size_t slot = slot_for(bits);
  Limbs packed;
  for (const Operands& one : cases) {
    for (Limbs operand : {one.a, one.b, one.c}) {
      operand.resize(slot);
      packed.insert(packed.end(), operand.begin(), operand.end());
    }
  }
  Context context(device);
  const Limbs results = evaluate(context, bits, operation, packed, how);
  int wrong = 0;
  std::string first;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Limb* const got = &results[2 * slot * i];
    const Limbs expected = oracle(cases[i], bits);
    if (std::ranges::equal(expected, std::span(got, expected.size())) ||
        (also_right && also_right(cases[i], bits) == Limbs(got, got + expected.size()))) {
      continue;
    }
    if (wrong++ > 0) continue;
    first = fmt::format("a: {}\nb: {}\nc: {}\nexpected: {}\ngot:      {}", shown(cases[i].a),
                        shown(cases[i].b), shown(cases[i].c), shown(expected),
                        shown({got, expected.size()}));
  }
  EXPECT_EQ(wrong, 0) << (std::is_same_v<Operation, OnInt> ? "OnInt " : "OnFloat ")
                      << static_cast<int>(operation) << " (from 0) at " << bits << " bits, of "
                      << cases.size() << " cases. The first, lowest limb first:\n"
                      << first;
}

inline std::vector<Operands> made(int bits, const Maker& make, int count = 0) {
  Random random(bits);
  std::vector<Operands> cases(count > 0 ? count : 200 + 200'000 / bits);
  for (Operands& one : cases) one = make(random, bits);
  return cases;
}

template <class Operation>
void expect(Device device, Operation operation, const Maker& make, const Oracle& oracle) {
  for (const int bits : widths) expect_cases(device, bits, operation, made(bits, make), oracle);
}

}  // namespace diatile::test::numbers
