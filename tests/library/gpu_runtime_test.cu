// Launches, streams and graphs.
#include <gmock/gmock.h>

#include <vector>

#include "cuda/check.hpp"
#include "cuda/launch.hpp"
#include "harness/devices.hpp"

namespace diatile::detail::cuda {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class GpuRuntime : public test::GpuTest {
 protected:
  void SetUp() override {
    test::GpuTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
  }
  void TearDown() override {
    if (stream != nullptr) check(cudaStreamDestroy(stream), "ending a stream");
  }

  cudaStream_t stream = nullptr;
};

__global__ void __launch_bounds__(256) fill(float* values, Index count, float value, Index delay) {
  for (const Index start = clock64(); clock64() - start < delay;) {
  }
  for (Index i = threadIdx.x; i < count; i += blockDim.x) values[i] = value;
}

void queue_fill(Context& context, Array& array, float value, Index delay = 0) {
  launch(Gpu::of(context.backend()), {"fill", 1, 256}, fill, array.data<float>(),
         array.view().size(), value, delay);
}

std::vector<float> fetch(Context& context, const Array& array) {
  const Array host = copy_to(context, array, Device::cpu());
  return {host.data<float>(), host.data<float>() + host.view().size()};
}

TEST_F(GpuRuntime, ALaunchThatCannotRunSaysWhy) {
  Context context(Device::cuda(0), stream);
  const auto trying = [&](Launch shape) {
    return [=, &context] { launch(Gpu::of(context.backend()), shape, fill, nullptr, 0, 0, 0); };
  };
  EXPECT_THAT(trying({"fill", 1, 512}),
              ThrowsMessage<DeviceError>(testing::AllOf(HasSubstr("launch of fill: 512 threads"),
                                                        HasSubstr("at most 256 threads"))));
  EXPECT_THAT(trying({"fill", 1, 32, 1 << 20}),
              ThrowsMessage<DeviceError>(HasSubstr("1048576 bytes of shared memory")));
  EXPECT_THAT(trying({"fill", Index{1} << 31, 32}),
              ThrowsMessage<DeviceError>(HasSubstr("2147483648 blocks")));
  // None of those is left for the caller's own checks to find.
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  trying({"fill", 1, 32, 60 << 10})();
  context.synchronize();
}

TEST_F(GpuRuntime, HostMemoryInADeviceViewIsRefused) {
  Context context(Device::cuda(0), stream);
  std::vector<float> host(6);
  Array g(context, f32, {2, 2});
  EXPECT_THAT([&] { gram(context, matrix_view(Device::cuda(0), host.data(), 3, 2), {}, g); },
              ThrowsMessage<ValueError>(HasSubstr("gram: the view of x says cuda:0")));
}

TEST_F(GpuRuntime, EveryMethodIsOrderedOnTheStream) {
  Context context(Device::cuda(0), stream);
  Array x(context, f32, {3000, 300});
  float value = 0;
  for (const std::string_view method : test::methods_of(context.device())) {
    context.backend().forced_method = method;
    const Index n = method == "gram-slabs" ? 100 : 300;
    Array g(context, f32, {n, n});
    // The second time, nothing has to be loaded or allocated, which might hide a missing order.
    for (int repeat = 0; repeat < 2; ++repeat) {
      queue_fill(context, x, ++value, 5'000'000);
      gram(context, x.view().sliced(1, 0, n), {}, g);
      EXPECT_EQ(context.last_method(), method);
      EXPECT_THAT(fetch(context, g), testing::Each(3000 * value * value)) << method;
    }
  }
}

// A graph is recorded with no warm-up, and replayed after the workspace has had to grow.
TEST_F(GpuRuntime, AGraphKeepsItsWorkspace) {
  for (const std::string_view method : test::methods_of(Device::cuda(0))) {
    Context context(Device::cuda(0), stream);
    context.backend().forced_method = method;
    const Index n = method == "gram-slabs" ? 40 : 260;
    Array x(context, f32, {4000, n});
    Array d(context, f32, {4000});
    Array g(context, f32, {n, n});

    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "starting a capture");
    EXPECT_NO_THROW(gram(context, x, d, g)) << method;
    check(cudaStreamEndCapture(stream, &graph), "ending a capture");
    cudaGraphExec_t runnable = nullptr;
    check(cudaGraphInstantiate(&runnable, graph), "preparing a graph");

    Gpu& gpu = Gpu::of(context.backend());
    gpu.clear(gpu.workspace(gpu.workspace_limit()), gpu.workspace_limit());
    for (const float value : {2.0F, 3.0F}) {
      queue_fill(context, x, value);
      queue_fill(context, d, -1);
      check(cudaGraphLaunch(runnable, stream), "running a graph");
      EXPECT_THAT(fetch(context, g), testing::Each(-4000 * value * value)) << method;
    }
    check(cudaGraphExecDestroy(runnable), "ending a graph");
    check(cudaGraphDestroy(graph), "ending a graph");
  }
}

}  // namespace
}  // namespace diatile::detail::cuda
