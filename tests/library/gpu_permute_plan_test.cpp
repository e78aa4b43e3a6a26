// Plans for moving data on a GPU are pure host code, so these run on every machine.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <set>
#include <vector>

#include "harness/case.hpp"
#include "harness/gpus.hpp"
#include "ops/permute/gpu/plan.hpp"
#include "ops/permute/gpu/run_finder.hpp"
#include "ops/ratios/gpu/plan.hpp"
#include "support/random.hpp"

namespace diatile::detail::gpu {
namespace {

using test::hopper;
using test::turing;

// Plans look only at the alignment of their arrays.
alignas(256) std::array<std::byte, 768> memory;
std::byte* const input = memory.data();
std::byte* const output = input + 256;
std::byte* const twin = input + 512;

Permutation transposition(int size, Index rows, Index columns, const Scaling& scaling = {}) {
  const std::array<Permutation::Axis, 2> axes{
      {{rows, columns * size, size}, {columns, size, rows * size}}};
  return {input, output, size, axes, scaling};
}

BoxPlan boxes_of(const Permutation& permutation, const cuda::Limits& limits = hopper) {
  return std::get<BoxPlan>(plan_move(permutation, limits, "runs"));
}

// Axes in a random order, some with gaps or reversed.
std::vector<Index> random_strides(support::Random& random, const std::vector<Index>& shape,
                                  int size) {
  std::vector<std::size_t> order;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    order.insert(order.begin() + random.between(0, std::ssize(order)), axis);
  }
  std::vector<Index> strides(shape.size());
  Index stride = size * (random.between(0, 9) == 0 ? 2 : 1);
  for (const std::size_t axis : order) {
    strides[axis] = random.between(0, 9) == 0 ? -stride : stride;
    stride = stride * shape[axis] + (random.between(0, 3) == 0 ? size : 0);
  }
  return strides;
}

Index random_extent(support::Random& random, int most_bits) {
  return 1 + random.between(1, Index{1} << random.between(1, most_bits));
}

// What the kernels take for granted.
void expect_sound(const BoxPlan& plan, int shared_bytes) {
  SCOPED_TRACE(to_string(plan));
  EXPECT_LE(shared_bytes, turing.shared_per_block);
  int last_byte = plan.element_bytes - 1;
  int elements = 1;
  for (const Box::Axis& axis : std::span(plan.box.axes).first(plan.box.rank)) {
    last_byte += (axis.span - 1) * axis.shared;
    elements *= axis.span;
  }
  EXPECT_LT(plan.box.skewed(last_byte, plan.load_bytes), plan.box.bytes);
  EXPECT_EQ(plan.sides[0].runs * plan.sides[0].length, elements);
  for (const Side& side : std::span(plan.sides).first(plan.side_count)) {
    EXPECT_LT(side.length + sector_bytes, SmallDivisor::limit);
    EXPECT_GE(side.teams, 1);
    EXPECT_LE(side.teams * side.team_lanes.value, plan.threads);
  }
}

// What the blocks of a kernel do, one after another.
template <int Size, int WordBytes>
void move_on_host(const BoxPlan& plan) {
  using Finder = RunFinder<Size, WordBytes, WordBytes>;
  constexpr int per_word = WordBytes / Size;
  const auto& [from, to, unused] = plan.sides;
  for (unsigned number = 0; number < plan.boxes(); ++number) {
    std::vector<std::byte> shared(plan.box.bytes);
    const auto at = [&](int offset) { return &shared.at(plan.box.skewed(offset, WordBytes)); };
    for (int index = 0; index < from.runs; ++index) {
      const Run run = Finder(plan.box, from, number, index).input([&](int offset, const void* one) {
        std::memcpy(at(offset), one, Size);
      });
      for (int word = 0; word < run.words; ++word) {
        std::memcpy(at(run.shared + word * WordBytes), run.start + word * from.step * per_word,
                    WordBytes);
      }
    }
    for (int index = 0; index < to.runs; ++index) {
      const Run run = Finder(plan.box, to, number, index).output();
      for (int i = -run.head; i < run.words * per_word + run.tail; ++i) {
        std::memcpy(run.start + i * to.step, at(run.shared + to.offset_of(run.first + i)), Size);
      }
    }
  }
}

template <int Size>
void expect_boxes_to_move_each_element(support::Random& random) {
  std::vector<Index> shape(random.between(2, 5));
  for (Index& extent : shape) extent = random_extent(random, 18 / static_cast<int>(shape.size()));
  std::vector<Index> from = random_strides(random, shape, Size);
  std::vector<Index> to = random_strides(random, shape, Size);
  std::vector<Permutation::Axis> axes;
  // Neither array starts aligned, and both end where their memory does.
  const Index first_from = Size * random.between(1, 40);
  const Index first_to = Size * random.between(1, 40);
  std::vector<std::pair<Index, Index>> places{{first_from, first_to}};
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const Permutation::Axis axis{shape[i], std::abs(from[i]), std::abs(to[i])};
    axes.push_back(axis);
    for (Index k = 0, inner = std::ssize(places); k < (axis.extent - 1) * inner; ++k) {
      places.emplace_back(places[k].first + axis.from, places[k].second + axis.to);
    }
  }
  std::vector<std::byte> source(places.back().first + Size);
  for (std::byte& value : source) value = static_cast<std::byte>(random.between(1, 255));
  std::vector<std::byte> result(places.back().second + Size);
  std::vector<std::byte> expected = result;
  for (const auto& [read, written] : places) std::memcpy(&expected[written], &source[read], Size);

  // With a scale, the plan keeps the size of the elements.
  const BoxPlan plan =
      boxes_of({&source[first_from], &result[first_to], Size, axes, {f32, false, 2}});
  if (plan.load_bytes == Size) {
    move_on_host<Size, Size>(plan);
  } else {
    move_on_host<Size, std::max(Size, 4)>(plan);
  }
  EXPECT_TRUE(result == expected) << to_string(plan);
}

TEST(SmallDivisor, IsExactBelowItsLimit) {
  for (int divisor = 1; divisor <= SmallDivisor::limit; ++divisor) {
    const SmallDivisor fast(divisor);
    // A quotient that is right on both sides of every step is right everywhere.
    for (int step = divisor; step < SmallDivisor::limit; step += divisor) {
      ASSERT_TRUE(fast.quotient(step - 1) == step / divisor - 1 &&
                  fast.quotient(step) == step / divisor)
          << step << " / " << divisor;
    }
    ASSERT_EQ(fast.quotient(SmallDivisor::limit - 1), (SmallDivisor::limit - 1) / divisor);
  }
}

TEST(GpuMovePlan, ChoosesByShapeAndAlignment) {
  const auto method = [](const Permutation& p) { return method_name(plan_move(p, hopper)); };
  EXPECT_EQ(method(transposition(4, 1, 1000)), "copy");
  EXPECT_EQ(method(transposition(4, 1, 1000, {f32, false, 2})), "runs");
  EXPECT_EQ(method(transposition(4, 16384, 16384)), "tiles");
  EXPECT_EQ(method(transposition(1, 16384, 16384)), "runs");
  EXPECT_EQ(method(transposition(4, 10007, 19997)), "runs");
  EXPECT_EQ(method(transposition(8, 555, 917)), "tiles");
  EXPECT_EQ(method(transposition(4, 81'389, 2)), "runs");
  EXPECT_EQ(method(transposition(4, 50'000'000, 3)), "runs");
  EXPECT_EQ(to_string(plan_move(transposition(8, 5, 3), hopper, "tiles")),
            "tiles: 1 of 5×3, 8 bytes an element");
}

TEST(GpuMovePlan, EveryWidthMovesInLongRuns) {
  for (const int size : {1, 2, 4, 8, 16}) {
    for (Index width = 2; width <= 600; ++width) {
      for (const BoxPlan& plan : {boxes_of(transposition(size, 1'000'003, width)),
                                  boxes_of(transposition(size, width, 1'000'003))}) {
        ASSERT_GE(std::min(plan.sides[0].length, plan.sides[1].length) * size, 64)
            << to_string(plan);
      }
    }
  }
}

TEST(GpuMovePlan, OnlyUnalignedRowsGetAMargin) {
  const auto margin = [](Index rows) {
    const Box::Axis axis = boxes_of(transposition(4, rows, 19997)).box.axes[0];
    return axis.span - axis.step;
  };
  EXPECT_EQ(margin(10007), 7);
  EXPECT_EQ(margin(10008), 0);
}

TEST(GpuMovePlan, BytesThatStayTogetherMoveInWideWords) {
  const auto word = [](Index inner, int offset) {
    const std::array<Permutation::Axis, 3> axes{
        {{inner, 1, 1}, {100, inner, 70 * inner}, {70, 100 * inner, inner}}};
    return boxes_of({input + offset, output, 1, axes}).element_bytes;
  };
  EXPECT_EQ(word(48, 0), 16);
  EXPECT_EQ(word(12, 0), 4);
  EXPECT_EQ(word(48, 2), 2);
  EXPECT_EQ(word(3, 0), 1);
}

TEST(GpuMovePlan, AWarpGoesDownAColumnWithoutABankConflict) {
  for (const Index columns : {2, 4, 16, 17, 32, 64, 128, 16384}) {
    const BoxPlan plan = boxes_of(transposition(4, 10'000'000, columns));
    std::set<int> banks;
    for (int lane = 0; lane < 32; ++lane) {
      banks.insert(plan.box.skewed(plan.sides[1].offset_of(lane), 4) / 4 % 32);
    }
    EXPECT_EQ(banks.size(), 32) << to_string(plan);
  }
}

// Kernels add `even_word_step` to an address, in place of finding each word's own.
template <int Size, int StoreBytes>
void expect_even_words(const BoxPlan& plan, unsigned number) {
  constexpr int load_bytes = std::max(Size, 4);
  const auto place = [&](int offset) { return plan.box.skewed(offset, load_bytes); };
  for (int array = 0; array < plan.side_count; ++array) {
    const Side& side = plan.sides[array];
    const int per_word = array == 0 ? 1 : StoreBytes / Size;
    for (int index = 0; side.even_word_step != 0 && index < side.runs; ++index) {
      const RunFinder<Size, load_bytes, StoreBytes> finder(plan.box, side, number, index);
      const Run run = array == 0 ? finder.input([](int, const void*) {}) : finder.output();
      const auto own = [&](int i) {
        return place(run.shared + (array == 0 ? i * load_bytes : side.offset_of(run.first + i)));
      };
      for (int i = 0; i < run.words * per_word; ++i) {
        ASSERT_EQ(own(0) + i / per_word * side.even_word_step + i % per_word * side.shared_step,
                  own(i))
            << to_string(plan);
      }
    }
  }
}

TEST(GpuMovePlan, WordsThatItCallsEvenAreEvenlySpaced) {
  support::Random random = test::test_random();
  int skewed = 0;
  const auto check = [&]<int Size>() {
    // Powers of two are what needs a skew.
    const auto extent = [&](int bits) {
      return random.between(0, 2) == 0 ? random_extent(random, bits)
                                       : Index{1} << random.between(1, bits);
    };
    const Index rows = extent(14);
    const Index columns = extent(14);
    const Index pitch = columns + (random.between(0, 3) == 0 ? random.between(1, 4) : 0);
    const std::array<Permutation::Axis, 3> axes{
        {{rows, pitch * Size, Size},
         {columns, Size, rows * Size},
         {extent(8), rows * pitch * Size, rows * columns * Size}}};
    const Index shift = random.between(0, 3) == 0 ? Size : 0;
    const BoxPlan move = boxes_of({input + shift, output, Size, axes, {f32, false, 2}});
    const BoxPlan swap = plan_swap(
        {output + shift, Size, {}, columns, Size, pitch * Size, rows, columns * pitch * Size},
        hopper);
    const auto any_box = [&](const BoxPlan& plan) { return random.between(0, plan.boxes() - 1); };
    expect_even_words<Size, std::max(Size, 4)>(move, any_box(move));
    expect_even_words < Size, Size<4 ? packed_store_bytes(true) : Size>(swap, any_box(swap));
    skewed +=
        static_cast<int>(move.sides[1].even_word_step != 0 && move.box.skewed(4096, 4) > 4096);
  };
  for (int trial = 0; trial < 500 && !HasFailure(); ++trial) {
    check.operator()<1>();
    check.operator()<2>();
    check.operator()<8>();
  }
  EXPECT_GT(skewed, 10);
}

TEST(GpuMovePlan, AnyPermutationFitsTheSmallestGpu) {
  support::Random random = test::test_random();
  for (int trial = 0; trial < 3000 && !HasFailure(); ++trial) {
    const int size = 1 << random.between(0, 4);
    std::vector<Index> shape(random.between(1, max_rank));
    for (Index& extent : shape) extent = random_extent(random, 36 / static_cast<int>(shape.size()));
    const std::vector<Index> from = random_strides(random, shape, size);
    const std::vector<Index> to = random_strides(random, shape, size);
    std::vector<Permutation::Axis> axes(shape.size());
    for (std::size_t i = 0; i < shape.size(); ++i) axes[i] = {shape[i], from[i], std::abs(to[i])};
    const BoxPlan plan = boxes_of({input, output + size * (trial % 3), size, axes}, turing);
    expect_sound(plan, plan.shared_bytes());
  }
}

TEST(GpuMovePlan, TheRunsOfAllBoxesMoveEachElementToItsPlace) {
  support::Random random = test::test_random();
  for (int trial = 0; trial < 150 && !HasFailure(); ++trial) {
    expect_boxes_to_move_each_element<1>(random);
    expect_boxes_to_move_each_element<2>(random);
    expect_boxes_to_move_each_element<8>(random);
  }
}

TEST(GpuMovePlan, AnySquaresAreCutAlikeBothWays) {
  support::Random random = test::test_random();
  for (int trial = 0; trial < 2000 && !HasFailure(); ++trial) {
    const int size = 1 << random.between(0, 4);
    const Index edge = random_extent(random, 14);
    const Index batch = random_extent(random, 9) - 1;
    const std::vector<Index> strides = random_strides(random, {edge, edge, batch}, size);
    const BoxPlan plan =
        plan_swap({output, size, {}, edge, strides[0], strides[1], batch, strides[2]}, turing);
    expect_sound(plan, 2 * plan.shared_bytes());
    EXPECT_EQ(plan.box.axes[0].step, plan.box.axes[1].step);
    EXPECT_EQ(plan.box.axes[0].span, plan.box.axes[0].step);
    EXPECT_EQ(plan.box.axes[1].span, plan.box.axes[1].step);
    EXPECT_EQ(plan.box.order[0], 0);
    EXPECT_EQ(plan.box.order[1], 1);
  }
}

TEST(GpuMovePlan, RatiosShareEachDivisorAmongManyRows) {
  constexpr Index side = 16384;
  const Ratios::Matrices a{input, 0, 4 * side, 4};
  for (const Ratios::Matrices& out : {a, Ratios::Matrices{output, 0, 4 * side, 4}}) {
    const RatiosPlan plan =
        plan_ratios({f32, 1, side, side, Triangle::lower, a, out, {}, nullptr, 0}, hopper);
    EXPECT_GE(plan.boxes.box.axes[RatiosPlan::row_axis].step, 8);
  }
}

TEST(GpuMovePlan, RatiosInPlaceReadNoNeighbourAndSpareASharedDiagonal) {
  support::Random random = test::test_random();
  for (int trial = 0; trial < 2000 && !HasFailure(); ++trial) {
    const DType type = std::array{f32, f64, c128}[trial % 3];
    const std::vector<Index> shape{random_extent(random, 8) - 1, random_extent(random, 14),
                                   random_extent(random, 14)};
    const auto matrices = [&](std::byte* data) {
      const std::vector<Index> strides = random_strides(random, shape, type.size);
      return Ratios::Matrices{data, strides[0], strides[1], strides[2]};
    };
    const bool in_place = trial % 2 == 0;
    const Ratios::Matrices a = matrices(input);
    const RatiosPlan plan =
        plan_ratios({type, shape[0], shape[1], shape[2], Triangle::lower, a,
                     in_place ? a : matrices(output), matrices(twin), nullptr, 0},
                    turing);
    expect_sound(plan.boxes, plan.shared_bytes);
    const auto& axes = plan.boxes.box.axes;
    EXPECT_EQ(plan.defers_diagonal, in_place && axes[RatiosPlan::row_axis].step < shape[1]);
    for (int axis = 0; in_place && axis < 3; ++axis) EXPECT_EQ(axes[axis].span, axes[axis].step);
  }
}

}  // namespace
}  // namespace diatile::detail::gpu
