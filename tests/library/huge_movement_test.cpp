// Movements too large to mirror on the host. The input repeats a pattern, and the result is
// sampled.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/backend.hpp"
#include "harness/allocator.hpp"
#include "harness/devices.hpp"
#include "harness/movement_checker.hpp"

namespace diatile::test {
namespace {

using detail::mib;

struct Matrix {
  DType type;
  Index rows, columns;

  [[nodiscard]] Matrix transposed() const { return {type, columns, rows}; }
  [[nodiscard]] Index size() const { return rows * columns; }
  [[nodiscard]] View on(Array& memory) const {
    return {memory.device(), memory.view().data(), type, {rows, columns}};
  }
};

/// Plain copies spread it and fetch the samples, so that no code under test has a part in either.
class Pattern {
 public:
  Pattern(Context& context, const Movement& movement)
      : context_(context), size_(movement.type.size), bytes_(period * size_) {
    const View view(Device::cpu(), bytes_.data(), movement.type, {1, period});
    fill_input(random_, movement, bytes_, view);
  }

  [[nodiscard]] const std::byte* at(Index element) const {
    return &bytes_[element % period * size_];
  }

  void fill(const View& view) const {
    auto* memory = static_cast<std::byte*>(view.data());
    const Index total = view.size() * size_;
    context_.backend().transfer(bytes_.data(), memory, std::ssize(bytes_));
    for (Index done = std::ssize(bytes_); done < total; done *= 2) {
      context_.backend().transfer(memory, memory + done, std::min(done, total - done));
    }
  }

  /// `is_right(row, column, element)` judges runs at both ends, across 2³¹ and 2³², and at random.
  void expect(const View& result,
              const std::function<bool(Index, Index, const std::byte*)>& is_right) {
    constexpr Index run = 600;
    const Index last = result.size() - run;
    const Index columns = result.extent(1);
    std::vector<Index> starts{0, last, columns - run / 2, (Index{1} << 31U) - run / 2,
                              (Index{1} << 32U) - run / 2};
    while (starts.size() < 60) starts.push_back(random_.between(0, last));
    std::vector<std::byte> got(run * size_);
    for (const Index start : starts) {
      if (start < 0 || start > last) continue;
      context_.backend().transfer(static_cast<std::byte*>(result.data()) + start * size_,
                                  got.data(), run * size_);
      context_.synchronize();
      for (Index i = start; i < start + run; ++i) {
        if (is_right(i / columns, i % columns, &got[(i - start) * size_])) continue;
        FAIL() << fmt::format(
            "method {} (forced: \"{}\"): entry ({}, {}) of a {} {} result is wrong",
            context_.last_method(), context_.backend().forced_method, i / columns, i % columns,
            to_string(result.shape()), to_string(result.dtype()));
      }
    }
  }

  void expect_transposed(const View& result) {
    const Index columns = result.extent(0);
    expect(result, [&](Index j, Index i, const std::byte* got) {
      return std::memcmp(got, at(i * columns + j), size_) == 0;
    });
  }

 private:
  static constexpr Index period = 100'003;  // Prime, so an index that wraps lands on other values.

  Context& context_;
  Index size_;
  support::Random random_ = test_random();
  std::vector<std::byte> bytes_;
};

std::vector<Matrix> both_ways(std::initializer_list<Matrix> matrices) {
  std::vector<Matrix> all;
  for (const Matrix& matrix : matrices) {
    all.push_back(matrix);
    if (matrix.rows != matrix.columns) all.push_back(matrix.transposed());
  }
  return all;
}

Array room_for(Context& context, const std::vector<Matrix>& matrices) {
  Index bytes = 0;
  for (const Matrix& matrix : matrices) bytes = std::max(bytes, matrix.size() * matrix.type.size);
  return {context, u8, {bytes}};
}

void check_transposes(Device device, const std::vector<Matrix>& matrices) {
  Context context(device);
  Array input = room_for(context, matrices);
  Array output = room_for(context, matrices);
  for (const Matrix& matrix : matrices) {
    Pattern pattern(context, {.type = matrix.type});
    pattern.fill(matrix.on(input));
    const View out = matrix.transposed().on(output);
    for (const std::string& method : permute_methods(device)) {
      context.backend().fill_bytes(out.data(), out.size() * matrix.type.size, 0);
      context.backend().forced_method = method;
      transpose(context, matrix.on(input), out);
      pattern.expect_transposed(out);
      if (testing::Test::HasFailure()) return;
    }
  }
}

void check_in_place(Context& context, Array& memory, const Matrix& matrix) {
  Pattern pattern(context, {.type = matrix.type});
  pattern.fill(matrix.on(memory));
  const View result = transpose_in_place(context, matrix.on(memory));
  ASSERT_EQ(result.shape(), (Extents{matrix.columns, matrix.rows}));
  pattern.expect_transposed(result);
}

DIATILE_ON_EACH_DEVICE(LargeMovement);

TEST_P(LargeMovement, MoreThan65535TilesOf256) {
  check_transposes(device(), both_ways({{u8, 16'800'001, 2}}));
}

TEST_P(LargeMovement, InPlaceKeepsToItsWorkspace) {
  // The last is large enough for 5% to be more than 16 MiB.
  std::vector<Matrix> matrices =
      both_ways({{f64, 2003, 1999}, {f32, 2'000'003, 3}, {f64, 2003, 2003}});
  matrices.push_back({c128, 7001, 3203});
  Context owner(device());
  Array memory = room_for(owner, matrices);
  for (const Matrix& matrix : matrices) {
    const auto allocator = std::make_shared<CountingAllocator>(device());
    Context context(device(), {.allocator = allocator});
    check_in_place(context, memory, matrix);
    EXPECT_LE(allocator->peak_bytes, std::max(matrix.size() * matrix.type.size / 20, 16 * mib))
        << matrix.rows << "×" << matrix.columns;
    if (HasFailure()) return;
  }
}

class HugeMovementOnGpu : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    if (first_gpu().memory < 24'000 * mib) GTEST_SKIP() << "the GPU has too little memory";
  }
};

// The bytes number more than 2³². All but the first have more than 65,535 tiles along one axis.
TEST_F(HugeMovementOnGpu, Transpose) {
  check_transposes(first_gpu().device, both_ways({{u8, 66'001, 66'047},
                                                  {u8, 16'800'001, 259},
                                                  {u8, 2'200'000'001, 2},
                                                  {f32, 16'800'001, 65}}));
}

TEST_F(HugeMovementOnGpu, InPlace) {
  const auto matrices =
      both_ways({{u8, 66'001, 66'001}, {u8, 66'001, 66'047}, {u8, 2'200'000'001, 2}});
  Context context(first_gpu().device);
  Array memory = room_for(context, matrices);
  for (const Matrix& matrix : matrices) {
    check_in_place(context, memory, matrix);
    if (HasFailure()) return;
  }
}

// More than 2³¹ entries, and more than 65,535 tiles along each axis in turn.
TEST_F(HugeMovementOnGpu, Ratios) {
  const auto matrices = both_ways({{f32, 16'800'001, 129}});
  Context context(first_gpu().device);
  Array memory = room_for(context, matrices);
  Array second = room_for(context, matrices);
  Pattern pattern(context, {.call = Call::ratios, .type = f32});
  for (const Matrix& matrix : matrices) {
    const View a = matrix.on(memory);
    const View transposed = matrix.transposed().on(second);
    pattern.fill(a);
    EXPECT_FALSE(ratios(context, a, a, {.transposed = transposed}).first_zero(context).has_value());

    const auto entry = [&](Index i, Index j) {
      return *reinterpret_cast<const float*>(pattern.at(i * matrix.columns + j));
    };
    const auto is_right = [&](Index i, Index j, const std::byte* got) {
      return *reinterpret_cast<const float*>(got) ==
             (i >= j ? entry(i, j) / entry(j, j) : entry(i, j));
    };
    pattern.expect(a, is_right);
    pattern.expect(transposed,
                   [&](Index j, Index i, const std::byte* got) { return is_right(i, j, got); });
    if (HasFailure()) return;
  }
}

}  // namespace
}  // namespace diatile::test
