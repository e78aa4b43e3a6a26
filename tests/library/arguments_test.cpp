// What adb and gram accept and refuse, and what they say.
#include <array>
#include <limits>

#include "harness/devices.hpp"
#include "harness/errors.hpp"
#include "support/elements.hpp"

namespace diatile::test {
namespace {

using support::Number;
using Values = std::vector<Number>;

class Arguments : public testing::Test {
 protected:
  // A refused call reads nothing, so the values do not matter.
  View make(const Extents& shape, DType type = f64) { return arrays_.emplace_back(type, shape); }

 private:
  std::vector<Array> arrays_;

 protected:
  Context context;
  View a = make({4, 3});
  View d = make({3});
  View b = make({3, 5});
  View c = make({4, 5});
};

TEST_F(Arguments, ShapesOfAdb) {
  DIATILE_EXPECT_ERROR(ValueError, "adb: d has 2 entries, but a has 3 columns (a is 4×3, b is 3×5)",
                       adb(context, a, make({2}), b, c));
  DIATILE_EXPECT_ERROR(ValueError, "b has 2 rows, but a has 3 columns",
                       adb(context, a, d, make({2, 5}), c));
  DIATILE_EXPECT_ERROR(ValueError, "c is 5×4, but the product is 4×5",
                       adb(context, a, d, b, c.transposed()));
  DIATILE_EXPECT_ERROR(ValueError, "a must be a matrix", adb(context, d, d, b, c));
  DIATILE_EXPECT_ERROR(ValueError, "d must be a vector", adb(context, a, make({}), b, c));
  DIATILE_EXPECT_ERROR(ValueError, "(a is 2×4×3, c is 3×4×5)",
                       adb(context, make({2, 4, 3}), d, b, make({3, 4, 5})));
  DIATILE_EXPECT_ERROR(ValueError, "d must be a vector, but its shape is 3×3; use vector_view",
                       adb(context, a, make({3, 3}), b, c));
  DIATILE_EXPECT_ERROR(ValueError, "batch axes of d do not broadcast",
                       adb(context, a, make({3, 3}), b, make({2, 4, 5})));
}

TEST_F(Arguments, ShapesOfGram) {
  DIATILE_EXPECT_ERROR(ValueError, "gram: d has 3 entries, but x has 4 rows (x is 4×3)",
                       gram(context, a, d, make({3, 3})));
  DIATILE_EXPECT_ERROR(ValueError, "g is 4×5, but the product is 5×5", gram(context, b, d, c));
}

TEST_F(Arguments, Types) {
  DIATILE_EXPECT_ERROR(TypeError, "a is f32, but c is f64",
                       adb(context, make({4, 3}, f32), d, b, c));
  DIATILE_EXPECT_ERROR(TypeError, "d is c128, but c is f64",
                       adb(context, a, make({3}, c128), b, c));
  DIATILE_EXPECT_ERROR(TypeError, "a is f64, but c is c128",
                       adb(context, a, d, b, make({4, 5}, c128)));
  DIATILE_EXPECT_ERROR(TypeError, "b is i32, but must be f32, f64, c64 or c128",
                       adb(context, a, d, make({3, 5}, dtype_of<int>), c));
  DIATILE_EXPECT_ERROR(TypeError, "Hermitian product needs real weights",
                       gram(context, make({3, 2}, c64), make({3}, c64), make({2, 2}, c64)));
}

TEST_F(Arguments, Scalars) {
  const Number i(0, 1);
  DIATILE_EXPECT_ERROR(TypeError, "alpha is 0+1i, but must be real",
                       adb(context, a, d, b, c, {.alpha = i}));
  DIATILE_EXPECT_ERROR(TypeError, "beta is 0+1i, but must be real, since g is Hermitian",
                       gram(context, make({3, 2}, c128), d, make({2, 2}, c128), {.beta = i}));
  for (const double alpha : {1e-60, 1e60}) {
    DIATILE_EXPECT_ERROR(
        ValueError, "outside the range of f32",
        gram(context, make({3, 2}, f32), std::nullopt, make({2, 2}, f32), {.alpha = alpha}));
  }
}

TEST_F(Arguments, Outputs) {
  const View square = make({3, 3});
  DIATILE_EXPECT_ERROR(ValueError, "the output c overlaps a", adb(context, a, d, square, a));
  DIATILE_EXPECT_ERROR(ValueError, "the output c overlaps b", adb(context, square, d, b, b));
  DIATILE_EXPECT_ERROR(ValueError, "the output g overlaps d",
                       gram(context, make({3, 3}), square.diagonal(), square));
  DIATILE_EXPECT_ERROR(
      ValueError, "several of its entries in one place",
      adb(context, a, d, b, View(c.device(), c.data(), f64, {4, 5}, Extents{4, 1})));
  DIATILE_EXPECT_ERROR(ValueError, "g is a conjugated view",
                       gram(context, make({3, 2}, c128), d, make({2, 2}, c128).conjugated()));
}

TEST_F(Arguments, Placement) {
  DIATILE_EXPECT_ERROR(ValueError, "b is on cuda:0, but the context is on cpu",
                       adb(context, a, d, View(Device::cuda(), b.data(), f64, b.shape()), c));
}

DIATILE_ON_EACH_DEVICE(WorkedExample);

// One step of LDLᵀ, where every operand is a part of one matrix.
TEST_P(WorkedExample, UpdateOfATrailingBlock) {
  const std::array<double, 9> start{2, 7, 7, 3, 10, 7, -1, 20, 30};
  Context context(device());
  Array matrix = copy_to(context, matrix_view(Device::cpu(), start.data(), 3, 3), device());
  const View below = matrix.view().sliced(0, 1, 3);
  const View panel = below.sliced(1, 0, 1);
  adb(context, panel, matrix.view().diagonal().sliced(0, 0, 1), panel.transposed(),
      below.sliced(1, 1, 3), {.alpha = -1, .beta = 1, .triangle = Triangle::lower});
  EXPECT_EQ(support::values_of(copy_to(context, matrix, Device::cpu())),
            (Values{2, 7, 7, 3, -8, 7, -1, 26, 28}));
}

TEST_P(WorkedExample, HermitianAndSymmetricGram) {
  const std::array<Number, 4> entries{{{1, 1}, 2, {0, 1}, {0, -3}}};
  const std::array<double, 2> weights{2, -1};
  Context context(device());
  const Array x = copy_to(context, matrix_view(Device::cpu(), entries.data(), 2, 2), device());
  const Array d = copy_to(context, vector_view(Device::cpu(), weights.data(), 2), device());
  Array g(context, c128, {2, 2});
  gram(context, x, d, g);
  EXPECT_EQ(support::values_of(copy_to(context, g, Device::cpu())),
            (Values{3, {7, -4}, {7, 4}, -1}));
  gram(context, x, d, g, {.conjugate = false});
  EXPECT_EQ(support::values_of(copy_to(context, g, Device::cpu())),
            (Values{{1, 4}, {1, 4}, {1, 4}, 17}));
}

TEST_P(WorkedExample, EmptySumWithInfiniteAlpha) {
  const std::array<float, 2> start{1, 2};
  Context context(device());
  Array c = copy_to(context, matrix_view(Device::cpu(), start.data(), 1, 2), device());
  adb(context, Array(context, f32, {1, 0}), std::nullopt, Array(context, f32, {0, 2}), c,
      {.alpha = std::numeric_limits<float>::infinity(), .beta = 3});
  EXPECT_EQ(support::values_of(copy_to(context, c, Device::cpu())), (Values{3, 6}));
}

}  // namespace
}  // namespace diatile::test
