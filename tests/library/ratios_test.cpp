// ratios. The checker also checks the first zero of each matrix.
#include <gmock/gmock.h>

#include <cmath>

#include "harness/devices.hpp"
#include "harness/errors.hpp"
#include "harness/movement_checker.hpp"

namespace diatile::test {
namespace {

using support::Random;
using testing::ElementsAre;

constexpr std::array triangles{Triangle::lower, Triangle::upper, Triangle::both};
constexpr std::array calls{Call::ratios, Call::ratios_in_place};

Array uploaded(Context& context, const Extents& shape, const std::vector<double>& values) {
  return copy_to(context, ConstView(Device::cpu(), values.data(), f64, shape), context.device());
}

template <class T>
std::vector<T> fetched(Context& context, const ConstView& view) {
  const Array host = copy_to(context, view, Device::cpu());
  return {host.data<T>(), host.data<T>() + view.size()};
}

DIATILE_ON_EACH_DEVICE(Ratios);

TEST_P(Ratios, ThreeByTwo) {
  Context context(device());
  const Array a = uploaded(context, {3, 2}, {2, 12, 6, 4, 1, 10});
  Array out(context, f64, {3, 2});
  Array transposed(context, f64, {2, 3});
  const auto result = [&](Triangle triangle) {
    const RatiosStatus status = ratios(context, a, out, {triangle, transposed.view()});
    EXPECT_FALSE(status.first_zero(context).has_value());
    return fetched<double>(context, out);
  };
  EXPECT_THAT(result(Triangle::upper), ElementsAre(1, 3, 6, 1, 1, 10));
  EXPECT_THAT(result(Triangle::both), ElementsAre(1, 3, 3, 1, 0.5, 2.5));
  EXPECT_THAT(result(Triangle::lower), ElementsAre(1, 12, 3, 1, 0.5, 2.5));
  EXPECT_THAT(fetched<double>(context, transposed), ElementsAre(1, 3, 0.5, 12, 1, 2.5));
}

TEST_P(Ratios, QuickWithoutFindingZeros) {
  Context context(device());
  Array a = uploaded(context, {2, 2, 1}, {2, 6, 0, 1});
  const RatiosStatus status = ratios(context, a, a, {.find_zeros = false});
  EXPECT_THAT(fetched<double>(context, a), ElementsAre(1, 3, testing::IsNan(), INFINITY));
  DIATILE_EXPECT_ERROR(ValueError, "find_zeros false", (void)status.first_zero(context));
}

TEST_P(Ratios, QuickTourOfTypes) {
  MovementChecker checker(device(), {.methods = {""}, .unpacked = true});
  for (const DType type : floating_types) {
    checker.add({.call = Call::ratios, .type = type, .shape = {96, 80}, .transposed = Layout{}});
    checker.add({.call = Call::ratios_in_place,
                 .type = type,
                 .shape = {2, 131, 67},
                 .a = {.offset = 1},
                 .triangle = Triangle::both,
                 .transposed = Layout{.padding = 1},
                 .zeros = {{1, 66}}});
    checker.add(
        {.call = Call::ratios, .type = type, .shape = {5, 70}, .a = {.column_major = true}});
  }
  checker.add({.call = Call::ratios, .type = f32, .shape = {1103, 1001}, .transposed = Layout{}});
}

TEST_P(Ratios, EveryShapeTo70) {
  Random random = test_random();
  MovementChecker checker(device());
  for (Index m = 1; m <= 70; ++m) {
    for (Index n = 1; n <= 70; ++n) {
      checker.add({.call = random.one_of({Call::ratios, Call::ratios_in_place}),
                   .type = random.one_of({f32, f32, f64, f64, c64, c128}),
                   .shape = {m, n},
                   .triangle = triangles.at(m < n ? 0 : random.between(0, 2)),
                   .transposed = random.chance(0.5) ? std::optional(Layout{}) : std::nullopt,
                   .real_diagonal = random.chance(0.7)});
    }
  }
}

TEST_P(Ratios, AnyLayoutsAndBatches) {
  Random random = test_random();
  MovementChecker checker(device());
  for (int i = 0; i < 500; ++i) {
    Extents shape = random_shape(random, i % 3, 6);
    for (const Index extent : random_shape(random, 2, random.one_of({20, 500, 4000}))) {
      shape.push_back(extent);
    }
    checker.add(varied_movement(random, calls.at(i / 4 % 2), floating_types.at(i % 4), shape));
  }
}

// In place, a tile far from the diagonal needs entries that another tile replaces with 1.
TEST_P(Ratios, ManyTilesInEachTriangle) {
  Random random = test_random();
  MovementChecker checker(device());
  for (const DType type : floating_types) {
    for (const Triangle triangle : triangles) {
      for (const Call call : calls) {
        const Index n = random.one_of({256, 257, 288, 331});
        checker.add({.call = call,
                     .type = type,
                     .shape = {n + random.one_of({0, 0, 64, 75}), n},
                     .a = {.column_major = random.chance(0.3)},
                     .triangle = triangle,
                     .transposed = random.chance(0.6) ? std::optional(Layout{}) : std::nullopt});
      }
    }
  }
}

TEST_P(Ratios, ManyTilesInAnyLayouts) {
  Random random = test_random();
  MovementChecker checker(device());
  for (int i = 0; i < 32; ++i) {
    checker.add(varied_movement(random, calls.at(i / 4 % 2), floating_types.at(i % 4),
                                random_shape(random, 2, 60'000)));
  }
}

// More tiles than a GPU runs at once.
TEST_P(Ratios, InPlaceOnALargeMatrix) {
  MovementChecker checker(device());
  checker.add({.call = Call::ratios_in_place,
               .shape = {2503, 2203},
               .triangle = Triangle::both,
               .zeros = {{0, 2202}, {0, 1500}}});
}

TEST_P(Ratios, TallWideAndLongBatches) {
  MovementChecker checker(device(), {.workspace_limit = detail::mib});
  for (const Call call : calls) {
    for (const Extents& shape : {Extents{70'001, 3}, {3, 70'001}, {70'001, 2, 2}}) {
      checker.add(
          {.call = call, .type = f64, .shape = shape, .transposed = Layout{}, .zeros = {{0, 1}}});
    }
  }
  // These diagonals together are larger than the workspace.
  checker.add({.call = Call::ratios_in_place,
               .type = c128,
               .shape = {40'000, 3, 3},
               .zeros = {{39'999, 2}}});
}

TEST_P(Ratios, ExtremeAndNonFiniteNumbers) {
  MovementChecker checker(device());
  for (const DType type : floating_types) {
    for (const bool real_diagonal : {false, true}) {
      checker.add({.call = Call::ratios,
                   .type = type,
                   .shape = {30, 50, 40},
                   .extreme = true,
                   .triangle = real_diagonal ? Triangle::lower : Triangle::both,
                   .transposed = Layout{},
                   .real_diagonal = real_diagonal});
    }
  }
}

// A GPU's thread then has enough of a column to take several entries at a turn.
TEST_P(Ratios, LongColumnsAreRoundedAsDivisionIs) {
  MovementChecker checker(device());
  for (const DType type : {f32, f64}) {
    for (const bool extreme : {false, true}) {
      checker.add({.call = Call::ratios, .type = type, .shape = {1301, 907}, .extreme = extreme});
    }
  }
}

TEST_P(Ratios, ReportsTheFirstOfManyZeros) {
  MovementChecker checker(device());
  for (const DType type : floating_types) {
    for (const Call call : calls) {
      Movement movement{
          .call = call, .type = type, .shape = {4, 140, 135}, .zeros = {{1, 134}, {3, 0}}};
      for (Index i = 70; i < 135; ++i) movement.zeros.push_back({2, i});
      checker.add(movement);
    }
  }
}

template <class Status>
constexpr bool lends_first_zeros = requires { std::declval<Status>().first_zeros(); };
static_assert(lends_first_zeros<const RatiosStatus&> && !lends_first_zeros<RatiosStatus>,
              "a view of a temporary status would be overwritten by the next call");

TEST_P(Ratios, ManyStatusesAreKeptApart) {
  Context context(device());
  const Array a = uploaded(context, {2, 1, 1}, {0, 1});
  Array out(context, f64, {1, 1});
  std::vector<RatiosStatus> statuses;
  statuses.reserve(40);
  for (int i = 0; i < 40; ++i)
    statuses.push_back(ratios(context, a.view().selected(0, i % 2), out));
  for (int i = 0; i < 40; ++i) EXPECT_EQ(statuses[i].first_zero(context).has_value(), i % 2 == 0);
  if (!on_gpu()) return;
  int other_stream = 0;  // It is only compared.
  const RatiosStatus elsewhere(Array(context, dtype_of<Index>, {}),
                               reinterpret_cast<Stream>(&other_stream));
  DIATILE_EXPECT_ERROR(ValueError, "not on the stream that ran ratios",
                       elsewhere.first_zero(context));
}

TEST_P(Ratios, AStatusOutlivesLaterCalls) {
  Context context(device());
  const Array a = uploaded(context, {3, 2, 2}, {1, 0, 0, NAN, 1, 2, 3, -0.0, 0, 2, 3, 0});
  Array out(context, f64, a.shape());
  const RatiosStatus all = ratios(context, a, out);
  const RatiosStatus first = ratios(context, a.view().selected(0, 0), out.view().selected(0, 0));
  const RatiosStatus last = ratios(context, a.view().selected(0, 2), out.view().selected(0, 2));
  EXPECT_THAT(fetched<Index>(context, all.first_zeros()), ElementsAre(-1, 1, 0));
  EXPECT_TRUE(all.first_zero(context) == (DiagonalZero{1, 1}));
  EXPECT_TRUE(first.first_zero(context) == std::nullopt);
  EXPECT_TRUE(last.first_zero(context) == (DiagonalZero{0, 0}));
  EXPECT_THAT(fetched<double>(context, out.view().selected(0, 2)),
              ElementsAre(testing::IsNan(), 2, INFINITY, testing::IsNan()));
}

TEST_P(Ratios, EmptyArraysHaveNoZero) {
  MovementChecker checker(device());
  for (const Extents& shape : {Extents{0, 0}, {0, 5}, {5, 0}, {0, 3, 3}, {2, 0, 4}}) {
    for (const Call call : calls)
      checker.add({.call = call, .shape = shape, .transposed = Layout{}});
  }
}

TEST_P(Ratios, RefusesBadArguments) {
  Context context(device());
  Array arrays(context, f32, {3, 4, 4});
  const View a = arrays.view().selected(0, 0);
  const View out = arrays.view().selected(0, 1);
  const View spare = arrays.view().selected(0, 2);
  const auto with = [&](const View& transposed) {
    return ratios(context, a, out, {.transposed = transposed});
  };
  DIATILE_EXPECT_ERROR(ValueError, "ratios: a must be a matrix",
                       ratios(context, a.diagonal(), out));
  DIATILE_EXPECT_ERROR(TypeError, "a is f16, but must be f32, f64, c64 or c128",
                       ratios(context, Array(context, f16, {4, 4}), Array(context, f16, {4, 4})));
  DIATILE_EXPECT_ERROR(TypeError, "a is f32, but out is f64",
                       ratios(context, a, Array(context, f64, {4, 4})));
  DIATILE_EXPECT_ERROR(ValueError, "out is 3×4, but must be 4×4",
                       ratios(context, a, out.sliced(0, 0, 3)));
  DIATILE_EXPECT_ERROR(ValueError, "out overlaps a; give the same view",
                       ratios(context, a, a.transposed()));
  DIATILE_EXPECT_ERROR(ValueError, "several of its entries in one place",
                       ratios(context, a, View(device(), out.data(), f32, {4, 4}, {0, 1})));
  DIATILE_EXPECT_ERROR(ValueError, "transposed overlaps a", with(a));
  DIATILE_EXPECT_ERROR(ValueError, "transposed overlaps out", with(out));
  DIATILE_EXPECT_ERROR(ValueError, "transposed is 4×2, but must be 4×4",
                       with(spare.sliced(1, 0, 2)));
  DIATILE_EXPECT_ERROR(TypeError, "transposed is c64", with(Array(context, c64, {4, 4})));
  for (const Triangle triangle : {Triangle::upper, Triangle::both}) {
    DIATILE_EXPECT_ERROR(ValueError, "a is 2×4, so column 2 has no diagonal entry",
                         ratios(context, a.sliced(0, 0, 2), out.sliced(0, 0, 2), {triangle}));
  }
  const Device other = on_gpu() ? Device::cpu() : Device::cuda(0);
  const View elsewhere(other, spare.data(), f32, {4, 4});
  DIATILE_EXPECT_ERROR(ValueError, "a is on " + to_string(other), ratios(context, elsewhere, out));
  DIATILE_EXPECT_ERROR(ValueError, "out is on " + to_string(other), ratios(context, a, elsewhere));
  DIATILE_EXPECT_ERROR(ValueError, "transposed is on " + to_string(other), with(elsewhere));
}

}  // namespace
}  // namespace diatile::test
