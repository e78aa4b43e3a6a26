// transpose_in_place. The checker also checks the view that each call returns.
#include <gmock/gmock.h>

#include <cstring>
#include <numeric>

#include "harness/devices.hpp"
#include "harness/errors.hpp"
#include "harness/movement_checker.hpp"

namespace diatile::test {
namespace {

using support::Random;

Movement in_place(DType type, const Extents& shape, const Layout& layout = {}) {
  return {.call = Call::in_place, .type = type, .shape = shape, .a = layout};
}

DIATILE_ON_EACH_DEVICE(InPlace);

TEST_P(InPlace, FourByTwo) {
  Context context(device());
  for (const Order order : {Order::row_major, Order::column_major}) {
    std::vector<double> values{1, 2, 3, 4, 5, 6, 7, 8};
    const View host = vector_view(Device::cpu(), values.data(), 8);
    Array memory = copy_to(context, host, device());
    const bool by_rows = order == Order::row_major;
    const View result = transpose_in_place(
        context,
        matrix_view(device(), memory.data<double>(), by_rows ? 4 : 2, by_rows ? 2 : 4, order, 2));
    copy(context, memory, host);
    EXPECT_THAT(values, testing::ElementsAre(1, 3, 5, 7, 2, 4, 6, 8));
    EXPECT_EQ(result.data(), memory.view().data());
    EXPECT_EQ(result.shape(), (by_rows ? Extents{2, 4} : Extents{4, 2}));
    EXPECT_EQ(result.strides(), (by_rows ? Extents{4, 1} : Extents{1, 4}));
  }
}

TEST_P(InPlace, QuickTourOfMethods) {
  MovementChecker plain(device(), {.methods = {""}, .unpacked = true});
  for (const DType type : each_size) {
    plain.add(in_place(type, {131, 131}, {.offset = 1}));
    plain.add(in_place(type, {2, 80, 80}));
    plain.add(in_place(type, {3, 37, 21}));
  }
  plain.add({.call = Call::in_place, .type = c64, .shape = {70, 70}, .options = {.scale = 3}});
  plain.add(in_place(f16, {1501, 1501}));
  plain.expect_methods_ran({"swap", "workspace"});

  MovementChecker forced(device(), {.methods = {"slabs"}, .unpacked = true});
  forced.add(in_place(u8, {1003, 3}));
  forced.add(in_place(f32, {5, 211}));
  forced.add(in_place(c128, {160, 16}));
  forced.expect_methods_ran({"slabs"});
}

void turn_every_shape(Device device, DType type) {
  MovementChecker checker(device);
  for (Index m = 1; m <= 70; ++m) {
    for (Index n = 1; n <= 70; ++n) checker.add(in_place(type, {m, n}));
  }
}

TEST_P(InPlace, EveryShapeTo70Of1Byte) { turn_every_shape(device(), u8); }
TEST_P(InPlace, EveryShapeTo70Of2Bytes) { turn_every_shape(device(), f16); }
TEST_P(InPlace, EveryShapeTo70Of4Bytes) { turn_every_shape(device(), f32); }
TEST_P(InPlace, EveryShapeTo70Of8Bytes) { turn_every_shape(device(), f64); }
TEST_P(InPlace, EveryShapeTo70Of16Bytes) { turn_every_shape(device(), c128); }

// Each takes a dozen launches, so the sizes take turns.
TEST_P(InPlace, EveryShapeTo70InSlabs) {
  MovementChecker checker(device(), {.methods = {"slabs"}});
  for (Index m = 1; m <= 70; ++m) {
    for (Index n = 1; n <= 70; ++n) checker.add(in_place(each_size.at((m + 2 * n) % 5), {m, n}));
  }
  checker.expect_methods_ran({"slabs"});
}

TEST_P(InPlace, SquaresOfManyTiles) {
  MovementChecker checker(device());
  for (const DType type : each_size) {
    for (const Index n : {127, 128, 129, 256, 272, 521, 1031}) checker.add(in_place(type, {n, n}));
  }
  // These fill the largest boxes of a GPU.
  for (const Index n : {3072, 3001}) checker.add(in_place(u8, {n, n}));
  checker.expect_methods_ran({"swap"});
}

TEST_P(InPlace, SquaresInAnyLayout) {
  Random random = test_random();
  MovementChecker checker(device(), {.methods = in_place_methods(device())});
  for (int i = 0; i < 200; ++i) {
    const Index n = random.between(1, random.one_of({30, 80, 200}));
    const Extents shape = random.one_of<Extents>({{n, n}, {n, n}, {3, n, n}, {2, 2, n, n}});
    checker.add(varied_movement(random, Call::in_place, random_type(random), shape));
  }
}

TEST_P(InPlace, BatchesInEitherOrder) {
  Random random = test_random();
  MovementChecker checker(device(), {.methods = in_place_methods(device())});
  for (int i = 0; i < 200; ++i) {
    Extents shape = random_shape(random, i % 3, 6);
    for (const Index extent : random_shape(random, 2, random.one_of({40, 1000, 6000}))) {
      shape.push_back(extent);
    }
    checker.add(varied_movement(random, Call::in_place, random_type(random), shape));
  }
  checker.expect_methods_ran({"workspace", "slabs"});
}

TEST_P(InPlace, BatchesOfMoreThan65535) {
  MovementChecker checker(device());
  checker.add(in_place(f32, {70'001, 2, 3}));
  checker.add(in_place(f64, {70'001, 3, 3}));
}

TEST_P(InPlace, NarrowAndWide) {
  MovementChecker checker(device(), {.methods = in_place_methods(device())});
  for (const DType type : each_size) {
    for (const auto& [m, n] :
         {std::array<Index, 2>{20011, 2}, {17011, 3}, {4099, 17}, {512, 128}}) {
      checker.add(in_place(type, {m, n}));
      checker.add(in_place(type, {n, m}));
    }
  }
}

TEST_P(InPlace, MatricesLargerThanTheWorkspace) {
  Random random = test_random();
  MovementChecker checker(device(), {.workspace_limit = detail::mib});
  for (int i = 0; i < 16; ++i) {
    const DType type = i < 5 ? each_size.at(i) : random_type(random);
    const Extents shape = random_shape(random, 2, random.between(1200, 3000) * 1024 / type.size);
    checker.add(varied_movement(random, Call::in_place, type, shape));
  }
  checker.add(in_place(c128, {2, 1009, 263}, {.batch_gap = 1, .offset = 1}));
  checker.add(in_place(f64, {500, 31, 19}));
  checker.add(in_place(f64, {2000, 13, 13}, {.padding = 1}));
  checker.expect_methods_ran({"slabs", "workspace"});
}

TEST_P(InPlace, ScalesAndConjugatesEachElementOnce) {
  Random random = test_random();
  MovementChecker checker(device(), {.methods = in_place_methods(device())});
  for (const DType type : scalable_types) {
    for (const Extents& shape : {Extents{1, 1},
                                 {1, 90},
                                 {90, 1},
                                 {2, 9, 9},
                                 {64, 64},
                                 {131, 131},
                                 {2, 53, 31},
                                 {1003, 3},
                                 {3, 1003}}) {
      checker.add(scaled(random, in_place(type, shape)));
      checker.add(scaled(random, varied_movement(random, Call::in_place, type, shape)));
    }
  }
  checker.expect_methods_ran({"swap", "workspace", "slabs"});
}

TEST_P(InPlace, EmptyArraysAreReshaped) {
  MovementChecker checker(device());
  for (const Extents& shape : {Extents{0, 0}, {0, 5}, {5, 0}, {0, 3, 4}, {0, 3, 3}}) {
    checker.add(in_place(f32, shape));
    checker.add(in_place(f32, shape, {.padding = 2}));
  }
}

TEST_P(InPlace, ElementsOfOddSizesAndAlignments) {
  Context context(device());
  constexpr Index edge = 67;
  for (const int size : {2, 4, 6, 12, 24, 32}) {
    // A complex type need only be aligned as its parts are.
    const Index offset = std::gcd(size / 2, 16);
    const Index bytes = offset + edge * edge * size;
    Array host(u8, {bytes});
    auto* const before = host.data<std::uint8_t>();
    for (Index i = 0; i < bytes; ++i) before[i] = static_cast<std::uint8_t>(i % 251);
    Array memory = copy_to(context, host, device());
    const View a(device(), memory.data<std::uint8_t>() + offset, {Kind::complex, size},
                 {edge, edge});
    EXPECT_EQ(transpose_in_place(context, a).data(), a.data());

    const Array after = copy_to(context, memory, Device::cpu());
    for (Index i = 0; i < edge * edge; ++i) {
      const Index mirrored = i % edge * edge + i / edge;
      ASSERT_EQ(std::memcmp(after.data<std::uint8_t>() + offset + i * size,
                            before + offset + mirrored * size, size),
                0)
          << "entry " << i << " of size " << size;
    }
  }
}

TEST_P(InPlace, AWorkspaceLimitBelowOneRowIsNamed) {
  Context context(device(), {.workspace_limit = 1 << 20});
  Array a(context, {Kind::unsigned_integer, 1 << 19}, {4, 3});
  DIATILE_EXPECT_ERROR(
      MemoryError, "needs 1572864 bytes of workspace, but the context's workspace_limit is 1048576",
      transpose_in_place(context, a));
}

TEST_P(InPlace, RefusesBadArguments) {
  Context context(device());
  Array array(context, f32, {4, 6});
  const View a = array;
  DIATILE_EXPECT_ERROR(ValueError, "transpose_in_place: a must be a matrix",
                       transpose_in_place(context, a.selected(0, 0)));
  DIATILE_EXPECT_ERROR(ValueError, "must have no gaps, but a is 4×5 with strides (6, 1)",
                       transpose_in_place(context, a.sliced(1, 0, 5)));
  DIATILE_EXPECT_ERROR(ValueError, "must have no gaps",
                       transpose_in_place(context, a.sliced(1, 0, 6, 2)));
  DIATILE_EXPECT_ERROR(
      ValueError, "one after another",
      transpose_in_place(context, Array(context, f32, {4, 3, 2}, Order::column_major)));
  DIATILE_EXPECT_ERROR(ValueError, "several of its entries in one place",
                       transpose_in_place(context, View(device(), a.data(), f32, {4, 4}, {1, 1})));
  DIATILE_EXPECT_ERROR(TypeError, "must be real",
                       transpose_in_place(context, a, {.scale = std::complex(0.0, 1.0)}));
  DIATILE_EXPECT_ERROR(TypeError, "can be scaled",
                       transpose_in_place(context, Array(context, u8, {2, 3}), {.scale = 2}));
  const Device other = on_gpu() ? Device::cpu() : Device::cuda(0);
  DIATILE_EXPECT_ERROR(ValueError, "a is on " + to_string(other),
                       transpose_in_place(context, View(other, a.data(), f32, {4, 6})));
}

}  // namespace
}  // namespace diatile::test
