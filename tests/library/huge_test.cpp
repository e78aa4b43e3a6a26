// Offsets and counts that do not fit in 32 bits.
#include <sys/mman.h>

#include <algorithm>
#include <array>

#include "core/backend.hpp"
#include "harness/case.hpp"
#include "harness/data.hpp"
#include "harness/devices.hpp"
#include "support/reference.hpp"

namespace diatile::test {
namespace {

constexpr Index two_to_the_31 = Index{1} << 31U;

Array integers(const Extents& shape, std::uint64_t seed) {
  Array array(f32, shape);
  fill(array, Data::integers, seed);
  return array;
}

// Small integers have exact products, so an entry read from the wrong place cannot hide.
void expect_product(Context& context, const ConstView& c,
                    const std::vector<support::Exact>& exact) {
  const auto got = support::values_of(copy_to(context, c, Device::cpu()));
  ASSERT_EQ(got.size(), exact.size());
  for (std::size_t i = 0; i < got.size(); ++i) {
    ASSERT_LE(support::error_of(got[i], exact[i], f32), 16)
        << "method " << context.last_method() << ": entry " << i << " is " << got[i].real()
        << ", but should be " << exact[i].value.real();
  }
}

// Only the pages that are touched take memory on the host.
Array reserve(Context& context, Index elements) {
  if (context.device().is_cuda()) return {context, f32, {elements}};
  const std::size_t bytes = elements * sizeof(float);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw MemoryError("cannot map the address space for a huge operand");
  return {View(Device::cpu(), memory, f32, {elements}),
          std::shared_ptr<void>(memory, [bytes](void* start) { munmap(start, bytes); })};
}

// A view of the arena whose one axis runs from end to end of it, and whose others have no gaps.
View stretched(Array& arena, const Extents& shape, int far_axis) {
  Extents strides = shape;
  Index packed = 1;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (axis == far_axis) continue;
    strides[axis] = packed;
    packed *= shape[axis];
  }
  strides[far_axis] = (arena.shape()[0] - packed) / (shape[far_axis] - 1) / 64 * 64;
  return {arena.device(), arena.view().data(), f32, shape, strides};
}

// A slice at a time, so that the far offsets are worked out here, not by the code under test.
void copy_slices(Context& context, const ConstView& from, const View& to, int axis) {
  for (Index i = 0; i < from.extent(axis); ++i) {
    copy(context, from.selected(axis, i), to.selected(axis, i));
  }
}

// Stretches each axis of each of a, d, b and c in turn. A gram has no a.
void check_far_axes(Context& context, Array& arena, Operation operation, const Shape& shape) {
  const auto batched = [&](const Extents& core) { return support::joined(shape.batch, core); };
  const bool is_gram = operation == Operation::gram;
  const std::array host{integers(batched({shape.m, shape.k}), 1), integers(batched({shape.k}), 2),
                        integers(batched({shape.k, shape.n}), 3),
                        integers(batched({shape.m, shape.n}), 4)};
  const auto exact = support::reference_product(
      is_gram ? host[2].view().transposed() : host[0].view(), host[1], host[2], shape.batch);
  std::vector<Array> near;
  near.reserve(host.size());
  for (const Array& operand : host) near.push_back(copy_to(context, operand, context.device()));

  for (std::size_t far = is_gram ? 1 : 0; far < host.size(); ++far) {
    for (int axis = 0; axis < host[far].shape().size(); ++axis) {
      SCOPED_TRACE(testing::Message() << (is_gram ? "gram" : "adb") << " with axis " << axis
                                      << " of " << "adbc"[far] << " stretched");
      std::array<View, 4> views{near[0], near[1], near[2], near[3]};
      views[far] = stretched(arena, host[far].shape(), axis);
      copy_slices(context, near[far], views[far], axis);
      for (const std::string_view method : methods_of(context.device())) {
        context.backend().forced_method = method;
        copy(context, host[3], near[3]);
        if (far == 3) copy_slices(context, near[3], views[3], axis);
        if (is_gram) {
          gram(context, views[2], views[1], views[3]);
        } else {
          adb(context, views[0], views[1], views[2], views[3]);
        }
        if (far == 3) copy_slices(context, views[3], near[3], axis);
        expect_product(context, near[3], exact);
        if (testing::Test::HasFailure()) return;
      }
    }
  }
}

DIATILE_ON_EACH_DEVICE(Huge);

TEST_P(Huge, Strides) {
  // Past 2³² elements if there is room, so that unsigned offsets wrap too.
  const bool roomy = !on_gpu() || first_gpu().memory > 12 * two_to_the_31;
  const Index elements = (roomy ? 2 : 1) * two_to_the_31 + two_to_the_31 / 4;
  if (on_gpu() && first_gpu().memory < 5 * elements)
    GTEST_SKIP() << "the GPU has too little memory";
  Context context(device());
  Array arena = reserve(context, elements);
  check_far_axes(context, arena, Operation::adb, {20, 24, 36});
  check_far_axes(context, arena, Operation::adb, {2, 2, 2, {2}});
  check_far_axes(context, arena, Operation::adb, {8, 12, 16, {11}});
  check_far_axes(context, arena, Operation::gram, {20, 20, 36});
}

// Operands of more than 2³¹ elements, all of them in memory. A CPU would take too long.
class HugeOnGpu : public GpuTest {
 protected:
  static constexpr Index width = 16;
  static constexpr Index period = 251;  // Prime, so an index that wraps lands on other values.

  void SetUp() override {
    GpuTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    if (first_gpu().memory < 12 * two_to_the_31) GTEST_SKIP() << "the GPU has too little memory";
    context.emplace(first_gpu().device);
  }

  // `pattern` over and over along the first axis.
  Array repeated(const ConstView& pattern, Index count) {
    Extents shape = pattern.shape();
    shape[0] = count;
    Array array(*context, f32, shape);
    const View all = array;
    copy(*context, pattern, all.sliced(0, 0, pattern.extent(0)));
    for (Index done = pattern.extent(0); done < count; done *= 2) {
      const Index more = std::min(done, count - done);
      copy(*context, all.sliced(0, 0, more), all.sliced(0, done, done + more));
    }
    return array;
  }

  // One period at the start, one across element 2³¹, and the last whole one.
  static std::array<Index, 3> period_starts(const ConstView& view) {
    const Index across = two_to_the_31 / view.stride(0);
    return {0, across / period * period, (view.extent(0) / period - 1) * period};
  }

  // c[i] = a[i]·diag(d)·b, where a[i] is a row, or a matrix of a batch.
  void check_many(const Extents& pattern_shape) {
    const Array pattern = integers(pattern_shape, 1);
    const Array d = integers({width}, 2);
    const Array b = integers({width, width}, 3);
    const Index count = (two_to_the_31 / pattern.view().stride(0) / period + 3) * period;
    const Array a = repeated(pattern, count);
    Array c = repeated(integers(pattern_shape, 4), count);
    adb(*context, a, copy_to(*context, d, a.device()), copy_to(*context, b, a.device()), c);
    const Extents batch = pattern_shape.size() == 3 ? Extents{period} : Extents{};
    const auto exact = support::reference_product(pattern, d, b, batch);
    for (const Index start : period_starts(c)) {
      SCOPED_TRACE(start);
      expect_product(*context, c.view().sliced(0, start, start + period), exact);
    }
  }

  std::optional<Context> context;
};

TEST_F(HugeOnGpu, TallProduct) { check_many({period, width}); }

TEST_F(HugeOnGpu, Batch) { check_many({period, width, width}); }

TEST_F(HugeOnGpu, LongSum) {
  const Index k = two_to_the_31 / width + 3 * period;
  const Array pattern = integers({period, width}, 1);
  const Array x = repeated(pattern, k);
  // Weights are zero but for three periods, so that the sum stays exact.
  const Array weights = integers({period}, 2);
  const float zero = 0;
  Array d = repeated(vector_view(Device::cpu(), &zero, 1), k);
  for (const Index start : period_starts(x)) {
    copy(*context, weights, d.view().sliced(0, start, start + period));
  }
  auto exact = support::reference_product(pattern.view().transposed(), weights, pattern);
  for (support::Exact& entry : exact) entry = {3.0L * entry.value, 3 * entry.magnitude};

  Array g = copy_to(*context, integers({width, width}, 3), x.device());
  gram(*context, x, d, g);
  expect_product(*context, g, exact);
  copy(*context, integers({width, width}, 3), g);
  adb(*context, x.view().transposed(), d, x, g);
  expect_product(*context, g, exact);
}

}  // namespace
}  // namespace diatile::test
