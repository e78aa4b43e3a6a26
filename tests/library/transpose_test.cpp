// transpose and permute.
#include <gmock/gmock.h>

#include "harness/devices.hpp"
#include "harness/errors.hpp"
#include "harness/movement_checker.hpp"

namespace diatile::test {
namespace {

using support::Random;
using testing::ElementsAre;

DIATILE_ON_EACH_DEVICE(Transpose);
DIATILE_ON_EACH_DEVICE(Permute);

TEST_P(Transpose, FourByTwo) {
  Context context(device());
  const std::vector<double> values{1, 2, 3, 4, 5, 6, 7, 8};
  Array a = copy_to(context, vector_view(Device::cpu(), values.data(), 8), device());
  const auto memory_after = [&](Index rows, Index columns, Order order, Index leading) {
    Array out = copy_to(context, a, device());
    transpose(context, matrix_view(device(), a.data<double>(), rows, columns, order, leading),
              matrix_view(device(), out.data<double>(), columns, rows, order));
    const Array host = copy_to(context, out, Device::cpu());
    return std::vector(host.data<double>(), host.data<double>() + 8);
  };
  EXPECT_THAT(memory_after(4, 2, Order::row_major, 0), ElementsAre(1, 3, 5, 7, 2, 4, 6, 8));
  EXPECT_THAT(memory_after(2, 4, Order::column_major, 2), ElementsAre(1, 3, 5, 7, 2, 4, 6, 8));
}

TEST_P(Transpose, QuickTourOfMethods) {
  MovementChecker checker(device(), {.unpacked = true});
  for (const DType type : each_size) {
    checker.add({.type = type, .shape = {131, 67}, .a = {.offset = 1}, .out = {.padding = 1}});
    checker.add({.type = type, .shape = {144, 80}});
    checker.add({.type = type, .shape = {701, 3}});
    checker.add({.type = type, .shape = {5, 403}, .out = {.offset = 3}});
  }
  for (const DType type : scalable_types) {
    checker.add({.call = Call::permute,
                 .type = type,
                 .shape = {37, 3, 41},
                 .axes = {2, 1, 0},
                 .options = {.scale = 0.3, .conjugate = true}});
  }
  checker.add({.call = Call::permute, .shape = {5, 7, 36}, .axes = {1, 0, 2}});
  // Only plans of many tiles search for a padding.
  checker.add({.type = u8, .shape = {3001, 2803}, .a = {.offset = 1}});
  checker.add({.type = f32, .shape = {4, 300'001}});
  checker.expect_methods_ran(permute_methods(device()));
}

void check_every_shape(Device device, DType type) {
  MovementChecker checker(device);
  for (Index m = 1; m <= 70; ++m) {
    for (Index n = 1; n <= 70; ++n) checker.add({.type = type, .shape = {m, n}});
  }
}

TEST_P(Transpose, EveryShapeTo70Of1Byte) { check_every_shape(device(), u8); }
TEST_P(Transpose, EveryShapeTo70Of2Bytes) { check_every_shape(device(), f16); }
TEST_P(Transpose, EveryShapeTo70Of4Bytes) { check_every_shape(device(), f32); }
TEST_P(Transpose, EveryShapeTo70Of8Bytes) { check_every_shape(device(), f64); }
TEST_P(Transpose, EveryShapeTo70Of16Bytes) { check_every_shape(device(), c128); }

void add_both_ways(MovementChecker& checker, std::initializer_list<std::array<Index, 2>> shapes) {
  for (const DType type : each_size) {
    for (const auto [m, n] : shapes) {
      checker.add({.type = type, .shape = {m, n}});
      checker.add({.type = type, .shape = {n, m}});
    }
  }
}

TEST_P(Transpose, Primes) {
  MovementChecker checker(device());
  add_both_ways(checker, {{127, 131}, {257, 521}, {1031, 97}, {2, 20011}, {3, 17011}, {17, 4099}});
  checker.expect_methods_ran(permute_methods(device()));
}

TEST_P(Transpose, AtAndBesideTheEdgesOfTiles) {
  MovementChecker checker(device());
  add_both_ways(checker, {{256, 512}, {255, 257}, {272, 144}, {4, 16384}, {2, 16385}, {32, 1024}});
}

TEST_P(Transpose, EveryNarrowWidth) {
  Random random = test_random();
  MovementChecker checker(device());
  for (Index width = 2; width <= 70; ++width) {
    const Index length = random.between(20'000, 40'000) / width;
    const DType type = random_type(random);
    checker.add({.type = type, .shape = {length, width}});
    checker.add({.type = type, .shape = {width, length}});
  }
}

TEST_P(Transpose, OddOffsetsAndLeadingDimensions) {
  Random random = test_random();
  MovementChecker checker(device());
  for (const DType type : {u8, f16, f32, f64, c64, c128}) {
    for (Index offset = 0; offset <= 16 / type.real_part().size; ++offset) {
      for (const Extents& shape : {Extents{144, 80}, {67, 133}, {1500, 3}, {3, 1500}}) {
        checker.add(
            {.type = type,
             .shape = shape,
             .a = {.padding = random.one_of({0, 0, 1, 3}), .offset = offset},
             .out = {.padding = random.one_of({0, 0, 1, 3}), .offset = random.between(0, 17)}});
      }
    }
  }
  checker.expect_methods_ran(permute_methods(device()));
}

TEST_P(Transpose, AnyLayoutsAndBatches) {
  Random random = test_random();
  MovementChecker checker(device());
  for (int i = 0; i < 600; ++i) {
    const Extents shape = random_shape(random, 2 + i % 3, random.one_of({50, 1000, 20'000}));
    checker.add(varied_movement(random, Call::transpose, random_type(random), shape));
  }
}

TEST_P(Transpose, BatchesOfMoreThan65535) {
  MovementChecker checker(device());
  checker.add({.type = f32, .shape = {70'001, 2, 3}});
  checker.add({.type = u8, .shape = {66'000, 5, 4}, .a = {.padding = 1}, .out = {.padding = 1}});
}

TEST_P(Transpose, AMillionElements) {
  Random random = test_random();
  MovementChecker checker(device());
  for (const DType type : each_size) {
    const Index m = random.between(600, 1700);
    checker.add({.type = type, .shape = {m, 1'000'000 / m}});
  }
}

// Large enough for a GPU's plan to search for its layout, which for these rows is a skew.
TEST_P(Transpose, SmallElementsInRowsOfAPowerOfTwo) {
  MovementChecker checker(device());
  for (const DType type : {u8, f16}) {
    checker.add({.type = type, .shape = {4096 + 12, 2048}});
    checker.add({.type = type, .shape = {3, 1024, 4096}});
  }
}

TEST_P(Transpose, ScalesAndConjugates) {
  Random random = test_random();
  MovementChecker checker(device());
  for (const DType type : scalable_types) {
    for (const Extents& shape : {Extents{1, 300}, {131, 67}, {144, 80}, {2001, 3}, {3, 2001}}) {
      checker.add(scaled(random, {.type = type, .shape = shape}));
      for (int i = 0; i < 5; ++i) {
        checker.add(scaled(random, varied_movement(random, Call::transpose, type, shape)));
      }
    }
  }
  checker.add({.type = u8, .shape = {9, 7}, .options = {.conjugate = true}});
  checker.expect_methods_ran(permute_methods(device()));
}

// The oracle's own rounding is held to values worked out by hand.
TEST_P(Transpose, RoundsScaledHalvesToEven) {
  Context context(device());
  // 1 + 2⁻¹⁰, 1 + 3·2⁻¹⁰, the least number, the greatest, and -0.
  const std::vector<std::uint16_t> halves{0x3c01, 0x3c03, 0x0001, 0x7bff, 0x8000};
  const ConstView a(Device::cpu(), halves.data(), f16, {1, 5});
  std::vector<std::uint16_t> result(5);
  const View host(Device::cpu(), result.data(), f16, {5, 1});
  const auto is_rounded = ElementsAre(0x3e02, 0x3e04, 0x0002, 0x7c00, 0x8000);

  support::reference_permute(a, {1, 0}, host, {.scale = 1.5});
  EXPECT_THAT(result, is_rounded);
  Array out(context, f16, {5, 1});
  transpose(context, copy_to(context, a, device()), out, {.scale = 1.5});
  copy(context, out, host);
  EXPECT_THAT(result, is_rounded);
}

TEST_P(Transpose, RefusesBadArguments) {
  Context context(device());
  Array a(context, f32, {4, 6});
  Array out(context, f32, {6, 4});
  const View square = a.view().sliced(1, 0, 4);
  DIATILE_EXPECT_ERROR(ValueError, "transpose: a must be a matrix",
                       transpose(context, a.view().selected(0, 0), out));
  DIATILE_EXPECT_ERROR(ValueError, "out is 4×4, but the result is 6×4 (a is 4×6)",
                       transpose(context, a, out.view().sliced(0, 0, 4)));
  DIATILE_EXPECT_ERROR(TypeError, "a is f32, but out is f64",
                       transpose(context, a, Array(context, f64, {6, 4})));
  DIATILE_EXPECT_ERROR(ValueError, "out overlaps a; write to separate memory, or use transpose_in",
                       transpose(context, square, square));
  DIATILE_EXPECT_ERROR(
      ValueError, "several of its entries in one place",
      transpose(context, a, View(device(), out.view().data(), f32, {6, 4}, {1, 0})));
  DIATILE_EXPECT_ERROR(TypeError, "scale is 1+2i, but must be real",
                       transpose(context, a, out, {.scale = std::complex(1.0, 2.0)}));
  DIATILE_EXPECT_ERROR(ValueError, "outside the range of f32",
                       transpose(context, a, out, {.scale = 1e300}));
  DIATILE_EXPECT_ERROR(
      TypeError, "a is u8, but only f16, f32, f64, c64 and c128 can be scaled",
      transpose(context, Array(context, u8, {2, 2}), Array(context, u8, {2, 2}), {.scale = 2}));
  const DType c32{Kind::complex, 4};
  DIATILE_EXPECT_ERROR(TypeError, "cannot conjugate",
                       transpose(context, Array(context, c32, {2, 2}), Array(context, c32, {2, 2}),
                                 {.conjugate = true}));

  const Device other = on_gpu() ? Device::cpu() : Device::cuda(0);
  DIATILE_EXPECT_ERROR(ValueError, "a is on " + to_string(other),
                       transpose(context, View(other, a.view().data(), f32, {4, 6}), out));
  DIATILE_EXPECT_ERROR(ValueError, "out is on " + to_string(other),
                       transpose(context, a, View(other, out.view().data(), f32, {6, 4})));
}

TEST_P(Permute, FollowsNumpysOrderOfAxes) {
  Context context(device());
  std::vector<int> values{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  const Array a =
      copy_to(context, View(Device::cpu(), values.data(), dtype_of<int>, {2, 2, 3}), device());
  Array out(context, dtype_of<int>, {3, 2, 2});
  permute(context, a, {2, 0, 1}, out);
  copy(context, out, View(Device::cpu(), values.data(), dtype_of<int>, out.shape()));
  EXPECT_THAT(values, ElementsAre(0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11));
}

TEST_P(Permute, EveryOrderOfFourAxes) {
  MovementChecker checker(device());
  std::array<Index, 4> axes{0, 1, 2, 3};
  do {
    for (const DType type : each_size) {
      for (const Extents& shape : {Extents{5, 3, 37, 19}, {4, 32, 2, 48}}) {
        checker.add({.call = Call::permute, .type = type, .shape = shape, .axes = Extents(axes)});
      }
    }
  } while (std::next_permutation(axes.begin(), axes.end()));
  checker.expect_methods_ran(permute_methods(device()));
}

TEST_P(Permute, UpToEightAxesInAnyLayouts) {
  Random random = test_random();
  MovementChecker checker(device());
  for (int i = 0; i < 1200; ++i) {
    const Extents shape = random_shape(random, i % 9, random.one_of({30, 1000, 10'000}));
    checker.add(varied_permute(random, random_type(random), shape));
  }
  checker.expect_methods_ran(permute_methods(device()));
}

TEST_P(Permute, ManyTilesWithoutGaps) {
  Random random = test_random();
  MovementChecker checker(device());
  for (int i = 0; i < 48; ++i) {
    const Extents shape = random_shape(random, 3 + i % 6, i == 0 ? 1'000'000 : 80'000);
    Movement movement = varied_permute(random, random_type(random), shape);
    movement.a = movement.out = {};
    checker.add(movement);
  }
}

TEST_P(Permute, ManyTilesInAnyLayouts) {
  Random random = test_random();
  MovementChecker checker(device());
  for (int i = 0; i < 30; ++i) {
    checker.add(
        varied_permute(random, random_type(random), random_shape(random, 2 + i % 5, 150'000)));
  }
}

TEST_P(Permute, ScalesAndConjugates) {
  Random random = test_random();
  MovementChecker checker(device());
  for (int i = 0; i < 300; ++i) {
    const Extents shape = random_shape(random, i % 7, random.one_of({30, 1000, 10'000}));
    checker.add(scaled(random, varied_permute(random, scalable_types.at(i % 5), shape)));
  }
}

TEST_P(Permute, ElementsOfOddSizes) {
  Random random = test_random();
  MovementChecker checker(device());
  for (const int size : {3, 5, 6, 7, 10, 12, 16, 24, 32, 40, 48, 100}) {
    const DType type{Kind::unsigned_integer, size};
    checker.add({.type = type, .shape = {67, 45}});
    checker.add(varied_permute(random, type, random_shape(random, 3, 2000)));
    checker.add(varied_permute(random, type, {2, 3, 2, 2, 3, 2, 2, 3}));
  }
}

TEST_P(Permute, EmptyArraysWriteNothing) {
  Random random = test_random();
  MovementChecker checker(device());
  for (const Extents& shape : {Extents{0, 0}, {0, 5}, {5, 0}, {0, 3, 4}, {2, 0, 4}}) {
    checker.add({.shape = shape});
    checker.add(scaled(random, varied_permute(random, c64, shape)));
  }
  Context context(device());
  EXPECT_NO_THROW(transpose(context, View(device(), nullptr, f32, {0, 5}),
                            View(device(), nullptr, f32, {5, 0})));
}

TEST_P(Permute, RefusesBadAxes) {
  Context context(device());
  const Array a(context, f32, {2, 3, 4});
  Array out(context, f32, {4, 2, 3});
  DIATILE_EXPECT_ERROR(ValueError, "the axes (1, 0) must name each of the 3 axes of a (a is 2×3×4)",
                       permute(context, a, {1, 0}, out));
  DIATILE_EXPECT_ERROR(ValueError, "a has no axis 3", permute(context, a, {3, 0, 1}, out));
  DIATILE_EXPECT_ERROR(ValueError, "a has no axis -4", permute(context, a, {-4, 0, 1}, out));
  DIATILE_EXPECT_ERROR(ValueError, "name axis 2 twice", permute(context, a, {2, 0, -1}, out));
  DIATILE_EXPECT_ERROR(ValueError, "permute: out is 4×2×3, but the result is 3×4×2",
                       permute(context, a, {1, 2, 0}, out));
  DIATILE_EXPECT_ERROR(ValueError, "out overlaps a", permute(context, out, {0, 1, 2}, out));
}

}  // namespace
}  // namespace diatile::test
