// The other tests are worth only as much as the reference and the checks that they rest on.
#include <gtest/gtest-spi.h>

#include <array>
#include <cmath>
#include <limits>

#include "harness/devices.hpp"
#include "harness/movement_checker.hpp"
#include "harness/trial.hpp"

namespace diatile::test {
namespace {

using support::error_of;
using support::Number;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

TEST(Reference, GivesAKnownComplexProduct) {
  const std::array<Number, 2> a{{{3, 4}, 2}};
  const std::array<Number, 2> d{{{0, 1}, -3}};
  const std::array<Number, 2> b{{2, {0, 1}}};
  const auto c = support::reference_product(matrix_view(Device::cpu(), a.data(), 1, 2).conjugated(),
                                            vector_view(Device::cpu(), d.data(), 2),
                                            matrix_view(Device::cpu(), b.data(), 2, 1));
  EXPECT_EQ(Number(c.at(0).value), Number(8, 0));
  EXPECT_EQ(c.at(0).magnitude, 16);
}

TEST(Reference, KeepsDigitsThatDoubleLoses) {
  const std::array<double, 3> terms{1, 0x1p-60, -1};
  const double one = 1;
  const auto c =
      support::reference_product(matrix_view(Device::cpu(), terms.data(), 1, 3), std::nullopt,
                                 ConstView(Device::cpu(), &one, f64, {3, 1}, Extents{0, 0}));
  EXPECT_EQ(c.at(0).value.real(), 0x1p-60);
}

TEST(Reference, MeasuresErrorsInUnitRoundoffs) {
  EXPECT_EQ(error_of(1 + 0x1p-20, {1, 2}, f32), 8);
  EXPECT_EQ(error_of({1, 0x1p-50}, {1, 1}, c128), 8);
  EXPECT_EQ(error_of(1e-300, {0, 0}, f64), infinity);
  EXPECT_EQ(error_of(nan, {1, 1}, f64), infinity);
  EXPECT_EQ(error_of(nan, {infinity, infinity}, f64), infinity);
  EXPECT_EQ(error_of(-infinity, {infinity, infinity}, f64), infinity);
  EXPECT_EQ(error_of(nan, {infinity, infinity}, c128), 0);
  EXPECT_EQ(error_of(1, {nan, nan}, c128), infinity);
}

TEST(Trials, CatchPlantedFaults) {
  support::Random random = test_random();
  Context context;
  const auto fault_after = [&](const Case& spec, Index offset, const auto& change) {
    Trial trial(context, spec);
    Trial::Image image = trial.run();
    EXPECT_EQ(trial.fault_in(image, 16), "");
    const View c = Placed(context, f64, {spec.m, spec.n}, 2, {}, {}).view_of(image);
    support::store(c, offset, change(support::load(c, offset).real()));
    return trial.fault_in(image, 16);
  };
  const auto slightly_off = [](double x) { return x + 1e-13; };
  const auto one_bit_off = [](double x) { return std::nextafter(x, infinity); };
  const Case full = plain_case(random, Operation::adb, f64, {4, 4, 3});
  Case lower = full;
  lower.triangle = Triangle::lower;
  const Case symmetric = plain_case(random, Operation::gram, f64, {4, 4, 3});

  using testing::IsSubstring;
  EXPECT_PRED_FORMAT2(IsSubstring, "entry (3, 3)", fault_after(full, 15, slightly_off));
  EXPECT_PRED_FORMAT2(IsSubstring, "offset 16", fault_after(full, 16, one_bit_off));
  EXPECT_PRED_FORMAT2(IsSubstring, "offset -1", fault_after(full, -1, one_bit_off));
  EXPECT_PRED_FORMAT2(IsSubstring, "offset 1", fault_after(lower, 1, one_bit_off));
  EXPECT_PRED_FORMAT2(IsSubstring, "symmetry", fault_after(symmetric, 1, one_bit_off));
}

TEST(Movements, MatchOnlyWhatTheirRuleAllows) {
  using support::Match;
  const auto matches = [](Number got, Number expected, Match match) {
    return support::matches(c128, reinterpret_cast<const std::byte*>(&got),
                            reinterpret_cast<const std::byte*>(&expected), match);
  };
  EXPECT_FALSE(matches(-nan, nan, Match::bits));
  EXPECT_TRUE(matches(-nan, nan, Match::value));
  EXPECT_FALSE(matches({nan, 1}, {nan, 2}, Match::value));
  EXPECT_FALSE(matches(-0.0, 0.0, Match::value));
  EXPECT_FALSE(matches(1 + 0x1p-52, 1, Match::value));
  EXPECT_TRUE(matches({1, 0x1p-50}, 1, Match::near));
  EXPECT_FALSE(matches({1, 0x1p-49}, 1, Match::near));
  EXPECT_FALSE(matches(nan, 1, Match::near));
  EXPECT_FALSE(matches(1, infinity, Match::near));
}

TEST(Movements, ThatNeverRanAreCaught) {
  const auto skip = [](const Movement& movement) {
    MovementChecker(Device::cpu(), {.methods = {""}, .around = [](const auto& /*queue*/) {}})
        .add(movement);
  };
  EXPECT_NONFATAL_FAILURE(skip({.shape = {3, 2}}), "entry (0, 0) of the result");
  EXPECT_NONFATAL_FAILURE(skip({.call = Call::in_place, .shape = {3, 3}}), "6 of 9 are wrong");
  EXPECT_NONFATAL_FAILURE(skip({.call = Call::ratios_in_place, .type = c64, .shape = {3, 3}}),
                          "6 of 9 are wrong");
}

}  // namespace
}  // namespace diatile::test
