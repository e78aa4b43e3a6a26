// Views, arrays, and the questions that are asked about their layouts.
#include <array>
#include <numeric>
#include <set>

#include "core/layout.hpp"
#include "harness/case.hpp"
#include "harness/devices.hpp"
#include "harness/errors.hpp"

namespace diatile::test {
namespace {

using support::values_of;
using Values = std::vector<support::Number>;

constexpr Device cpu = Device::cpu();

class Views : public testing::Test {
 protected:
  Views() { std::iota(memory.begin(), memory.end(), 0.0); }

  std::array<double, 24> memory{};
  View matrix = matrix_view(cpu, memory.data(), 2, 3);
};

TEST_F(Views, FromPointers) {
  const double* data = memory.data();
  EXPECT_EQ(values_of(matrix), (Values{0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(values_of(matrix_view(cpu, data, 2, 3, Order::column_major)),
            (Values{0, 2, 4, 1, 3, 5}));
  EXPECT_EQ(values_of(matrix_view(cpu, data, 2, 2, Order::row_major, 5)), (Values{0, 1, 5, 6}));
  EXPECT_EQ(values_of(matrix_view(cpu, data, 2, 2, Order::column_major, 5)), (Values{0, 5, 1, 6}));
  EXPECT_EQ(values_of(vector_view(cpu, data + 9, 3, -4)), (Values{9, 5, 1}));
  EXPECT_EQ(ConstView(cpu, data, f64, {2, 3, 4}).strides(), (Extents{12, 4, 1}));
  EXPECT_EQ(ConstView(cpu, data, f64, {2, 3, 4}, Order::column_major).strides(),
            (Extents{1, 2, 6}));
}

TEST_F(Views, TransposeSliceSelectAndDiagonal) {
  EXPECT_EQ(values_of(matrix.transposed()), (Values{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(values_of(matrix.sliced(-1, 0, 3, 2)), (Values{0, 2, 3, 5}));
  EXPECT_EQ(values_of(matrix.sliced(0, 1, 2)), (Values{3, 4, 5}));
  EXPECT_EQ(matrix.sliced(1, 3, 3).shape(), (Extents{2, 0}));
  EXPECT_EQ(values_of(matrix.selected(1, 2)), (Values{2, 5}));
  EXPECT_EQ(values_of(matrix.diagonal()), (Values{0, 4}));
  const View batch(cpu, memory.data(), f64, {2, 3, 4});
  EXPECT_EQ(values_of(batch.diagonal()), (Values{0, 5, 10, 12, 17, 22}));
  EXPECT_EQ(batch.transposed().shape(), (Extents{2, 4, 3}));
}

TEST_F(Views, ConjugateOnlyComplexTypes) {
  const View z(cpu, memory.data(), c128, {2, 2});
  EXPECT_EQ(values_of(z.adjoint()), (Values{{0, -1}, {4, -5}, {2, -3}, {6, -7}}));
  EXPECT_FALSE(z.conjugated().conjugated().is_conjugated());
  EXPECT_TRUE(ConstView(z.conjugated().selected(0, 1)).is_conjugated());
  EXPECT_FALSE(matrix.conjugated().is_conjugated());
}

TEST_F(Views, RefuseWhatCannotExist) {
  double* data = memory.data();
  DIATILE_EXPECT_ERROR(ValueError, "pointer is null", View(cpu, nullptr, f64, {2, 3}));
  EXPECT_EQ(View(cpu, nullptr, f64, {2, 0}).size(), 0);
  DIATILE_EXPECT_ERROR(ValueError, "aligned to 8 bytes",
                       View(cpu, reinterpret_cast<char*>(data) + 4, f64, {1}));
  DIATILE_EXPECT_ERROR(ValueError, "negative extent", View(cpu, data, f64, {2, -3}));
  DIATILE_EXPECT_ERROR(ValueError, "2 axes, but there are 1 strides",
                       View(cpu, data, f64, {2, 3}, Extents{1}));
  DIATILE_EXPECT_ERROR(ValueError, "reach past any memory",
                       vector_view(cpu, data, 5, Index{1} << 61U));
  DIATILE_EXPECT_ERROR(ValueError, "at most 8 axes", Extents{1, 1, 1, 1, 1, 1, 1, 1, 1});
  DIATILE_EXPECT_ERROR(ValueError, "leading dimension is 2, but a row of a 2×3 matrix has 3",
                       matrix_view(cpu, data, 2, 3, Order::row_major, 2));
}

TEST_F(Views, RefuseIndicesOutOfRange) {
  DIATILE_EXPECT_ERROR(ValueError, "no axis -3 in the shape 2×3", matrix.extent(-3));
  DIATILE_EXPECT_ERROR(ValueError, "1 to 4 in steps of 1 does not fit", matrix.sliced(1, 1, 4));
  DIATILE_EXPECT_ERROR(ValueError, "steps of 0", matrix.sliced(1, 0, 1, 0));
  DIATILE_EXPECT_ERROR(ValueError, "no index 2 on axis 0", matrix.selected(0, 2));
  DIATILE_EXPECT_ERROR(ValueError, "needs two axes", matrix.selected(0, 0).transposed());
  DIATILE_EXPECT_ERROR(ValueError, "needs two axes", matrix.selected(0, 0).diagonal());
}

TEST(Names, OfTypesDevicesAndShapes) {
  EXPECT_EQ(to_string(dtype_of<const std::complex<float>>), "c64");
  EXPECT_EQ(to_string(dtype_of<::double2>), "c128");
  EXPECT_EQ(to_string(dtype_of<std::uint16_t>), "u16");
  EXPECT_EQ(to_string(c128.real_part()), "f64");
  EXPECT_EQ(to_string(Device::cuda(1)), "cuda:1");
  EXPECT_EQ(to_string(Extents{1000, 512}), "1000×512");
  EXPECT_EQ(to_string(Extents{}), "scalar");
}

TEST(Arrays, OwnAlignedMemoryThatMovesWithThem) {
  Array first(f32, {3, 5}, Order::column_major);
  EXPECT_EQ(first.view().strides(), (Extents{1, 3}));
  auto* data = first.data<float>();
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(data) % 256, 0U);
  data[14] = 7;
  const Array second = std::move(first);
  EXPECT_EQ(second.data<float>()[14], 7);
  DIATILE_EXPECT_ERROR(TypeError, "asked for f64, but the array holds f32", second.data<double>());
}

TEST(Arrays, KeepForeignMemoryAlive) {
  auto number = std::make_shared<double>(3);
  const std::weak_ptr<double> watcher = number;
  {
    const Array array(vector_view(cpu, number.get(), 1), number);
    number.reset();
    EXPECT_FALSE(watcher.expired());
  }
  EXPECT_TRUE(watcher.expired());
}

TEST(Arrays, RefuseMoreThanMemoryHolds) {
  constexpr Index large = Index{1} << 40U;
  DIATILE_EXPECT_ERROR(MemoryError, "cannot allocate 8 PiB", Array(f64, {large, 1024}));
  DIATILE_EXPECT_ERROR(MemoryError, "more than any memory holds", Array(f64, {large, large}));
}

// A view of up to three axes, somewhere around the middle of `memory`.
ConstView random_view(support::Random& random, const std::vector<double>& memory) {
  Extents shape;
  Extents strides;
  for (Index axes = random.between(0, 3); axes > 0; --axes) {
    shape.push_back(random.chance(0.02) ? 0 : random.between(1, 4));
    strides.push_back(random.between(-14, 14));
  }
  return {cpu, &memory[memory.size() / 2 + random.between(0, 12)],
          floating_types.at(random.between(0, 3)), shape, strides};
}

// The address of each four bytes that the view covers, as often as it covers them.
std::vector<std::intptr_t> words_of(const ConstView& view) {
  std::vector<std::intptr_t> words;
  for (const Index offset : support::offsets(view, view.shape())) {
    for (int byte = 0; byte < view.dtype().size; byte += 4) {
      words.push_back(reinterpret_cast<std::intptr_t>(view.data()) + offset * view.dtype().size +
                      byte);
    }
  }
  return words;
}

TEST(Overlap, AgreesWithBruteForce) {
  support::Random random = test_random();
  const std::vector<double> memory(1024);
  constexpr int pairs = 5000;
  int overlapping = 0;
  for (int i = 0; i < pairs; ++i) {
    const ConstView first = random_view(random, memory);
    const ConstView second = random_view(random, memory);
    const std::vector<std::intptr_t> words = words_of(first);
    const std::set<std::intptr_t> covered(words.begin(), words.end());
    bool shared = false;
    for (const std::intptr_t word : words_of(second)) shared = shared || covered.contains(word);
    ASSERT_EQ(detail::overlap(first, second), shared) << "pair " << i;
    ASSERT_EQ(detail::overlaps_itself(first), covered.size() < words.size()) << "pair " << i;
    overlapping += shared ? 1 : 0;
  }
  EXPECT_GT(overlapping, pairs / 10);
  EXPECT_LT(overlapping, pairs * 9 / 10);
}

TEST(Overlap, TellsBlocksOfALargeMatrixApart) {
  const double origin = 0;
  const ConstView all = matrix_view(cpu, &origin, 1'000'000, 1'000'000);
  EXPECT_FALSE(detail::overlap(all.sliced(1, 0, 500), all.sliced(1, 500, 1'000'000)));
  EXPECT_TRUE(detail::overlap(all.sliced(1, 0, 501), all.sliced(1, 500, 1'000'000)));
  EXPECT_FALSE(detail::overlap(all.sliced(1, 0, 1000, 2), all.sliced(1, 1, 1000, 2)));
  EXPECT_FALSE(detail::overlaps_itself(all.transposed()));
}

TEST(Arrays, AreEmptyOnceMovedFrom) {
  Array source(f64, {3, 4});
  const double* elements = source.data<double>();
  const Array target = std::move(source);
  EXPECT_EQ(target.data<double>(), elements);
  // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT_EQ(source.view().size(), 0);
}

}  // namespace
}  // namespace diatile::test
