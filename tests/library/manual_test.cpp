// The C++ examples of the README and the manual, which quote this file.
#include <gmock/gmock.h>

#include <diatile/diatile.hpp>
#include <iostream>

#include "harness/checker.hpp"
#include "harness/devices.hpp"
#include "harness/movement_checker.hpp"

namespace diatile::test {
namespace {

using testing::ElementsAre;

Array example_input(Context& context, const Extents& shape, const std::vector<float>& values) {
  return copy_to(context, ConstView(Device::cpu(), values.data(), f32, shape), context.device());
}

std::vector<float> example_output(Context& context, const ConstView& view) {
  std::vector<float> values(view.size());
  copy(context, view, View(Device::cpu(), values.data(), f32, view.shape()));
  return values;
}

class ManualOnGpu : public GpuTest {
 protected:
  Stream stream = nullptr;
};

TEST_F(ManualOnGpu, ProductOfPointers) {
  constexpr Index m = 1;
  constexpr Index k = 2;
  constexpr Index n = 2;
  Context owner(Device::cuda(0));
  Array memory = example_input(owner, {10}, {1, 2, 10, 100, 1, 2, 3, 4, 0, 0});
  const float* a = memory.data<float>();
  const float* d = a + 2;
  const float* b = a + 4;
  float* c = memory.data<float>() + 8;

  const auto device = diatile::Device::cuda(0);
  diatile::Context gpu{device, stream};
  diatile::adb(gpu, diatile::matrix_view(device, a, m, k), diatile::vector_view(device, d, k),
               diatile::matrix_view(device, b, k, n), diatile::matrix_view(device, c, m, n));

  EXPECT_THAT(example_output(gpu, vector_view(device, c, 2)), ElementsAre(610, 820));
}

TEST_F(ManualOnGpu, GramMatrix) {
  constexpr Index rows = 3;
  constexpr Index columns = 2;
  Context owner(Device::cuda(0));
  const Array memory = example_input(owner, {9}, {1, 2, 3, 4, 5, 6, 1, 10, 100});
  const float* x_pointer = memory.data<float>();
  const float* d_pointer = x_pointer + 6;

  const auto device = diatile::Device::cuda(0);
  diatile::Context gpu{device, stream};

  const auto x = diatile::matrix_view(device, x_pointer, rows, columns);
  const auto d = diatile::vector_view(device, d_pointer, rows);
  diatile::Array g{gpu, diatile::f32, {columns, columns}};

  diatile::gram(gpu, x, d, g);
  const auto host = diatile::copy_to(gpu, g, diatile::Device::cpu());

  EXPECT_THAT(example_output(gpu, host), ElementsAre(2591, 3122, 3122, 3764));
}

TEST_F(ManualOnGpu, ContextOptions) {
  diatile::Context cpu{diatile::Device::cpu(), {.threads = 8}};
  diatile::Context gpu{diatile::Device::cuda(0), stream, {.workspace_limit = 64 << 20}};

  EXPECT_EQ(cpu.threads(), 8);
  EXPECT_EQ(gpu.device(), Device::cuda(0));
}

DIATILE_ON_EACH_DEVICE(Manual);

TEST_P(Manual, UpdateOfATrailingBlock) {
  constexpr Index j = 1;
  constexpr Index n = 3;
  Context gpu(device());
  Array memory = example_input(gpu, {n, n}, {2, 0, 0, 3, 20, 0, 4, 30, 40});
  const View k = memory;

  const auto panel = k.sliced(0, j, n).sliced(1, 0, j);
  const auto rest = k.sliced(0, j, n).sliced(1, j, n);
  diatile::adb(gpu, panel, k.diagonal().sliced(0, 0, j), panel.adjoint(), rest,
               {.alpha = -1, .beta = 1, .triangle = diatile::Triangle::lower});

  EXPECT_THAT(example_output(gpu, k), ElementsAre(2, 0, 0, 3, 2, 0, 4, 6, 8));
}

TEST_P(Manual, Movements) {
  Context gpu(device());
  const Array images = example_input(gpu, {1, 1, 2, 2}, {0, 255, 510, 1020});
  Array planes(gpu, f32, {1, 2, 1, 2});
  Array tall = example_input(gpu, {3, 2}, {1, 2, 3, 4, 5, 6});

  diatile::permute(gpu, images, {0, 3, 1, 2}, planes, {.scale = 1 / 255.0});
  const diatile::View wide = diatile::transpose_in_place(gpu, tall);

  EXPECT_THAT(example_output(gpu, planes), testing::Pointwise(testing::FloatEq(), {0, 2, 1, 4}));
  EXPECT_THAT(example_output(gpu, wide), ElementsAre(1, 3, 5, 2, 4, 6));
}

TEST_P(Manual, ZeroOnTheDiagonal) {
  Context gpu(device());
  const Array a = example_input(gpu, {3, 2}, {2, 5, 4, 0, 6, 1});
  Array l(gpu, f32, {3, 2});
  Array lt(gpu, f32, {2, 3});
  testing::internal::CaptureStderr();

  const diatile::RatiosStatus status = diatile::ratios(gpu, a, l, {.transposed = lt});
  if (const auto zero = status.first_zero(gpu)) {
    std::cerr << "matrix " << zero->matrix << " has a zero at " << zero->index << '\n';
  }

  EXPECT_EQ(testing::internal::GetCapturedStderr(), "matrix 0 has a zero at 1\n");
  EXPECT_THAT(example_output(gpu, lt.view().selected(0, 0)), ElementsAre(1, 2, 3));
}

DIATILE_ON_EACH_DEVICE(Skinny);

TEST_P(Skinny, OneColumn) {
  support::Random random = test_random();
  Checker(device()).check(varied_case(random, {.m = 1000, .n = 1, .k = 70}));
}

TEST_P(Manual, CheckedMovement) {
  MovementChecker checker(device());
  checker.add({.type = f16, .shape = {131, 67}, .a = {.offset = 1}, .out = {.padding = 3}});
}

TEST(ManualOnCpu, FourierSums) {
  Context context;
  const Array positions = example_input(context, {2, 2}, {0, 0, 0.25, 0.5});
  const Array weights = example_input(context, {2}, {1, 2});
  const Array directions = example_input(context, {1, 2}, {1, 0});
  const Array u = example_input(context, {2}, {0, 1});
  const Array v = example_input(context, {1}, {1});
  Array field(c128, {1});
  Array pattern(c128, {2, 1});
  Array back(c128, {2});

  diatile::fourier_sum(context, positions, weights, directions, field, {.tolerance = 1e-9});

  diatile::FourierPlan plan(context, positions, diatile::Directions::grid({u, v}), diatile::c128);
  plan.sum(context, weights, pattern);
  plan.adjoint(context, pattern, back);

  using Number = std::complex<double>;
  EXPECT_LT(abs(field.data<Number>()[0] - Number(1, 2)), 3e-9);
  EXPECT_LT(abs(pattern.data<Number>()[1] - Number(1, -2)), 3e-6);
  EXPECT_LT(abs(back.data<Number>()[1] - Number(3, 1)), 1e-5);
}

}  // namespace
}  // namespace diatile::test
