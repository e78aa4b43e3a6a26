#include <numeric>

#include "harness/data.hpp"
#include "harness/devices.hpp"
#include "harness/errors.hpp"

namespace diatile::test {
namespace {

using support::values_of;

DIATILE_ON_EACH_DEVICE(Copy);

// Within the device, to it and from it.
void check_random_copies(Device device, int count, Index longest_axis) {
  support::Random random = test_random();
  Context context(device);
  Context host;
  for (int i = 0; i < count; ++i) {
    const DType type = floating_types.at(i % 4);
    Extents shape;
    for (Index axes = random.between(2, 3); axes > 0; --axes) {
      shape.push_back(random.between(random.chance(0.1) ? 0 : 1, longest_axis));
    }
    Placed from(i % 3 == 1 ? host : context, type, shape, 2, random_layout(random, true),
                nan_filler);
    Layout layout = random_layout(random, false);
    layout.conjugated = random.chance(0.2);
    Placed to(i % 3 == 2 ? host : context, type, shape, 2, layout, finite_filler);
    fill(from.host(), Data::random, random.bits());
    from.upload();
    to.upload();

    copy(context, from.device(), to.device());

    const std::vector<support::Number> values = values_of(from.host());
    const std::vector<Index> places = support::offsets(to.host(), shape);
    for (std::size_t j = 0; j < places.size(); ++j) support::store(to.host(), places[j], values[j]);
    ASSERT_TRUE(to.download() == to.image())
        << "from " << to_string(from.device().device()) << " " << from.describe() << "\nto "
        << to_string(to.device().device()) << " " << to.describe();
  }
}

TEST_P(Copy, QuickTourOfLayouts) { check_random_copies(device(), 12, 9); }

TEST_P(Copy, AnyLayoutToAnyOther) { check_random_copies(device(), 240, 30); }

// One thread leaves a copy to CUDA, so each direction is held against that.
TEST_P(Copy, LargeArraysCrossInPieces) {
  Context alone(device(), {.threads = 1}), several(device(), {.threads = 3});
  for (const Index count : {Index{16} << 20, (Index{20} << 20) + 1001}) {
    std::vector<std::int32_t> values(count), back;
    std::iota(values.begin(), values.end(), 7);
    for (const auto& [up, down] : {std::pair{&several, &alone}, {&alone, &several}}) {
      const Array there = copy_to(*up, vector_view(Device::cpu(), values.data(), count), device());
      back.assign(count + 1, -1);
      copy(*down, there, vector_view(Device::cpu(), back.data(), count));
      EXPECT_TRUE(std::equal(values.begin(), values.end(), back.begin()));
      EXPECT_EQ(back.back(), -1);
    }
  }
}

TEST_P(Copy, IntegersOfEverySize) {
  Context context(device());
  const auto check = [&]<class T>(T first) {
    const std::vector<T> values{first, 2, 3, 4, 5, 6};
    const Array there = copy_to(context, matrix_view(Device::cpu(), values.data(), 2, 3), device());
    Array turned(context, dtype_of<T>, {3, 2});
    copy(context, there.view().transposed(), turned);
    const Array back = copy_to(context, turned, Device::cpu());
    EXPECT_EQ(std::vector<T>(back.data<T>(), back.data<T>() + 6),
              (std::vector<T>{first, 4, 2, 5, 3, 6}));
  };
  check(std::uint8_t{255});
  check(std::int16_t{-300});
  check(std::int32_t{-70'000});
  check(std::int64_t{1} << 60U);
}

TEST_P(Copy, ToAnArrayKeepsColumnOrder) {
  Context context(device());
  Array source(c64, {4, 3}, Order::column_major);
  fill(source, Data::random, 1);
  const Array same = copy_to(context, source.view().conjugated(), device());
  EXPECT_EQ(same.device(), device());
  EXPECT_EQ(same.view().strides(), (Extents{1, 4}));
  EXPECT_FALSE(same.view().is_conjugated());
  EXPECT_EQ(values_of(copy_to(context, same, Device::cpu())),
            values_of(source.view().conjugated()));
  EXPECT_EQ(copy_to(context, same.view().sliced(0, 0, 2), device()).view().strides(),
            (Extents{3, 1}));
}

TEST_P(Copy, RefusesMismatchAndOverlap) {
  Context context(device());
  Array square(context, f64, {3, 3});
  const View view = square;
  DIATILE_EXPECT_ERROR(TypeError, "from is f32, but to is f64",
                       copy(context, Array(f32, {3, 3}), view));
  DIATILE_EXPECT_ERROR(ValueError, "from is 3×2, but to is 3×3",
                       copy(context, Array(f64, {3, 2}), view));
  DIATILE_EXPECT_ERROR(ValueError, "to overlaps from", copy(context, view.transposed(), view));
  DIATILE_EXPECT_ERROR(
      ValueError, "several of its entries in one place",
      copy(context, Array(f64, {3}), View(device(), view.data(), f64, {3}, Extents{0})));
  DIATILE_EXPECT_ERROR(ValueError, "to is on cuda:99", copy_to(context, view, Device::cuda(99)));
}

}  // namespace
}  // namespace diatile::test
