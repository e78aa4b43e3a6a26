// Streams: recording work into a CUDA graph with no warm-up, and changing stream.
#ifdef DIATILE_WITH_CUDA

#include <memory>

#include "cuda/check.hpp"
#include "harness/devices.hpp"
#include "harness/errors.hpp"
#include "harness/factors.hpp"
#include "harness/movement_checker.hpp"
#include "harness/waves.hpp"

namespace diatile::test {
namespace {

using detail::cuda::check;

void record_and_run(cudaStream_t stream, const std::function<void()>& queue) {
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "starting a capture");
  EXPECT_NO_THROW(queue());
  check(cudaStreamEndCapture(stream, &graph), "ending a capture");
  cudaGraphExec_t runnable = nullptr;
  check(cudaGraphInstantiate(&runnable, graph), "preparing a graph");
  check(cudaGraphLaunch(runnable, stream), "running a graph");
  check(cudaStreamSynchronize(stream), "waiting for a graph");
  check(cudaGraphExecDestroy(runnable), "ending a graph");
  check(cudaGraphDestroy(graph), "ending a graph");
}

using OwnedStream = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;

OwnedStream new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
  return {stream, cudaStreamDestroy};
}

class GpuGraph : public GpuTest {};

// A workspace that the streams shared would mix their partial sums.
TEST_F(GpuGraph, AContextChangesStreamWhileItsWorkIsQueued) {
  const std::array streams{new_stream(), new_stream()};
  Context context(first_gpu().device);
  const std::array values{1.0, 2.0};
  const Array x = copy_to(context, vector_view(Device::cpu(), values.data(), 2), context.device());
  Array g(context, f64, {2, 8, 8});
  constexpr Index rows = 1 << 24;
  for (int i = 0; i < 2; ++i) {
    context.set_stream(streams.at(i).get());
    const ConstView repeated(context.device(), x.data<double>() + i, f64, {rows, 8}, {0, 0});
    gram(context, repeated, {}, g.view().selected(0, i));
  }
  EXPECT_EQ(context.stream(), streams[1].get());
  check(cudaDeviceSynchronize(), "waiting for both streams");
  const Array host = copy_to(context, g, Device::cpu());
  EXPECT_EQ(host.data<double>()[63], rows);
  EXPECT_EQ(host.data<double>()[127], 4 * rows);
}

// The workspace grows from call to call within the capture.
TEST_F(GpuGraph, RecordsEveryMovement) {
  const OwnedStream owner = new_stream();
  cudaStream_t stream = owner.get();
  const Device device = first_gpu().device;
  MovementChecker checker(device,
                          {.methods = in_place_methods(device),
                           .stream = stream,
                           .around = [&](const auto& queue) { record_and_run(stream, queue); }});
  checker.add({.type = u8, .shape = {131, 267}});
  checker.add({.type = c64, .shape = {2001, 3}, .options = {.scale = 2}});
  checker.add({.call = Call::permute, .shape = {9, 40, 33}, .axes = {2, 0, 1}});
  for (const Extents& shape : {Extents{7, 5}, {100, 100}, {301, 53}, {53, 901}}) {
    checker.add({.call = Call::in_place, .type = f64, .shape = shape});
  }
  for (const Call call : {Call::ratios, Call::ratios_in_place}) {
    checker.add({.call = call, .shape = {2, 90, 70}, .transposed = Layout{}, .zeros = {{1, 40}}});
  }
  checker.expect_methods_ran({"swap", "workspace", "slabs"});
}

TEST_F(GpuGraph, RecordsEveryMethodOfAFourierPlanButNotItsMaking) {
  const OwnedStream stream = new_stream();
  Context context(first_gpu().device, stream.get());
  support::Random random(3);
  const Scene scene{scatter(random, {{1, 9}, {0, 9}}, 3000), lattice({{0, 1}, {0, 1}}, {40, 50}),
                    true};
  const Staged staged(context, scene);
  const Numbers weights = random_numbers(random, 3000);
  const Array in = upload(context, weights, {3000});
  for (const auto method :
       {FourierMethod::direct, FourierMethod::separable, FourierMethod::nufft}) {
    Array field(context, c128, {40, 50});
    Array back(context, c128, {3000});
    FourierPlan plan(context, staged.positions(), staged.directions(), c128, {1e-4, method});
    record_and_run(stream.get(), [&] {
      DIATILE_EXPECT_ERROR(
          ValueError, "make a FourierPlan before",
          fourier_sum(context, staged.positions(), in, staged.directions(), field));
      plan.sum(context, in, field);
      plan.adjoint(context, field, back);
    });
    const Numbers values = download(context, field);
    EXPECT_LE(scene.error(weights, values, false), 1e-4) << plan.description();
    EXPECT_LE(scene.error(values, download(context, back), true), 1e-4) << plan.description();
  }
}

TEST_F(GpuGraph, RecordsAFactorisationAndItsSolve) {
  const OwnedStream stream = new_stream();
  Context context(first_gpu().device, stream.get());
  support::Random random(4);
  for (const Pivoting pivoting : {Pivoting::automatic, Pivoting::none}) {
    for (const Index n : {40, 500}) {
      const SymmetricMatrix k = make_symmetric(random, Family::quasi_definite, {f64}, n);
      const Array given = stacked(context, {k});
      LdlFactor factor(context, stacked(context, {make_symmetric(random, Family::pairs, {f64}, n)}),
                       {.pivoting = pivoting});
      Array x(context, f64, {1, n});
      record_and_run(stream.get(), [&] {
        factor.refactor(context, given);
        factor.solve(context, given.view().selected(1, 0), x);
      });
      EXPECT_LT(solution_error(k, std::span(k.entries).first(n), download(context, x)), 1e-15);
      expect_right_factor(context, factor, {k});
    }
  }
}

}  // namespace
}  // namespace diatile::test

#endif
