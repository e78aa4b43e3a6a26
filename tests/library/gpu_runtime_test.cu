// Launches, streams and graphs.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "cuda/check.hpp"
#include "cuda/launch.hpp"
#include "diatile/cuda/launch.cuh"
#include "diatile/cuda/tile.cuh"
#include "harness/devices.hpp"
#include "harness/errors.hpp"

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

constexpr int declared_floats = 10'000;

// Passes `value` through both ends of the static and the dynamic shared memory.
__global__ void relay(float* out, float value, int dynamic_floats) {
  __shared__ volatile float declared[declared_floats];
  extern __shared__ volatile float dynamic[];
  declared[0] = value;
  declared[dynamic_floats % declared_floats] = declared[0];
  dynamic[0] = declared[dynamic_floats % declared_floats];
  dynamic[dynamic_floats - 1] = dynamic[0];
  *out = dynamic[dynamic_floats - 1];
}

// The opt-in lasts as long as the process, so each test takes it back.
void undo_opt_in() {
  check(cudaFuncSetAttribute(relay, cudaFuncAttributeMaxDynamicSharedMemorySize, 1024),
        "lowering a kernel's shared memory");
}

TEST_F(GpuRuntime, DeclaredSharedMemoryCountsTowardTheOptIn) {
  Context context(Device::cuda(0), stream);
  Array out(context, f32, {1});
  undo_opt_in();
  launch(Gpu::of(context.backend()), {"relay", 1, 1, 12'000}, relay, out.data<float>(), 7, 3000);
  EXPECT_THAT(fetch(context, out), testing::ElementsAre(7));
}

TEST_F(GpuRuntime, AUsersKernelGetsAllTheSharedMemory) {
  Context context(Device::cuda(0), stream);
  Array out(context, f32, {1});
  const std::size_t room =
      Gpu::of(context.backend()).limits().shared_per_block - declared_floats * sizeof(float);
  const auto queue_relay = [&](std::size_t bytes, float value) {
    diatile::launch<relay>({.shared_bytes = bytes, .stream = stream}, out.data<float>(), value,
                           bytes / sizeof(float));
  };

  // The opt-in happens while a graph is recorded.
  undo_opt_in();
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "starting a capture");
  EXPECT_NO_THROW(queue_relay(room, 1));
  check(cudaStreamEndCapture(stream, &graph), "ending a capture");
  cudaGraphExec_t runnable = nullptr;
  check(cudaGraphInstantiate(&runnable, graph), "preparing a graph");
  check(cudaGraphLaunch(runnable, stream), "running a graph");
  EXPECT_THAT(fetch(context, out), testing::ElementsAre(1));
  check(cudaGraphExecDestroy(runnable), "ending a graph");
  check(cudaGraphDestroy(graph), "ending a graph");

  DIATILE_EXPECT_ERROR(DeviceError, "40000 that it declares; at most " + std::to_string(room),
                       queue_relay(room + 1, 2));
  undo_opt_in();
  queue_relay(room, 3);
  EXPECT_THAT(fetch(context, out), testing::ElementsAre(3));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

// Volatile accesses keep their order, so all the values are in registers at once.
template <int Count>
__global__ void heavy(volatile float* values) {
  values += threadIdx.x * Count;
  float held[Count];
#pragma unroll
  for (int i = 0; i < Count; ++i) held[i] = values[i];
#pragma unroll
  for (int i = 0; i < Count; ++i) values[i] = held[Count - 1 - i] + 1;
}

TEST_F(GpuRuntime, AKernelTooHeavyForItsBlockNamesTheLargestThatFits) {
  constexpr int count = 180;
  Context context(Device::cuda(0), stream);
  Array values(context, f32, {1024, count});
  queue_fill(context, values, 0);
  const auto queue_heavy = [&](int threads) {
    diatile::launch<heavy<count>>({.block = threads, .stream = stream}, values.data<float>());
  };
  // 169 to 255 registers leave room for two warps in each quarter of a multiprocessor.
  DIATILE_EXPECT_ERROR(DeviceError, "heavy<180>: 1024 threads × ", queue_heavy(1024));
  DIATILE_EXPECT_ERROR(DeviceError, "registers do not fit one multiprocessor; at most 256 threads",
                       queue_heavy(257));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  queue_heavy(256);
  std::vector<float> expected(1024 * count);
  std::fill_n(expected.begin(), 256 * count, 1);
  EXPECT_TRUE(fetch(context, values) == expected);
}

TEST_F(GpuRuntime, AUsersLaunchIsNotBlamedForAnUnreadError) {
  Context context(Device::cuda(0), stream);
  Array out(context, f32, {1});
  fill<<<1, 512, 0, stream>>>(nullptr, 0, 0, 0);
  const cudaError_t unread = cudaPeekAtLastError();
  EXPECT_NE(unread, cudaSuccess);
  diatile::launch<fill>({.stream = stream}, out.data<float>(), 1, 5, 0);
  EXPECT_EQ(cudaGetLastError(), unread);
  EXPECT_THAT(fetch(context, out), testing::ElementsAre(5));
  DIATILE_EXPECT_ERROR(DeviceError, "32×16 threads do not fit the kernel's __launch_bounds__",
                       diatile::launch<fill>({.block = {32, 16}}, nullptr, 0, 0, 0));
}

__global__ void copy_with_64_threads(float* values) {
  __shared__ float segment[64];
  load_segment<64>(segment, values, 0, 0);
  __syncthreads();
  store_segment<64>(segment, values, 0, 0);
}

[[noreturn]] void launch_after_a_wrong_thread_count() {
  try {
    diatile::launch<copy_with_64_threads>({.block = 32}, nullptr);
    cudaDeviceSynchronize();
    diatile::launch<fill>({}, nullptr, 0, 0, 0);
  } catch (const DeviceError& error) {
    std::fputs(error.what(), stderr);
  }
  std::_Exit(0);
}

// In a process of its own, since CUDA is of no use after a kernel has failed.
TEST_F(GpuRuntime, AUsersLaunchIsNotBlamedForAKernelThatFailed) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(launch_after_a_wrong_thread_count(), testing::ExitedWithCode(0),
              "earlier work failed");
}

// These are settled before CUDA is asked to launch, and so need no GPU.
TEST(UsersLaunch, SizesPast32BitsDoNotWrap) {
  constexpr std::size_t wraps_to_one = (std::size_t{1} << 32) + 1;
  const auto queue_heavy = [](const LaunchOptions& options) {
    diatile::launch<heavy<180>>(options, nullptr);
  };
  DIATILE_EXPECT_ERROR(DeviceError,
                       "launch of diatile::detail::cuda::heavy<180>: 4294967297 blocks along x do "
                       "not fit one grid; at most 2147483647 do",
                       queue_heavy({.grid = wraps_to_one}));
  DIATILE_EXPECT_ERROR(DeviceError, "65536 blocks along y", queue_heavy({.grid = dim3(1, 65536)}));
  DIATILE_EXPECT_ERROR(DeviceError, "4294967297 threads", queue_heavy({.block = wraps_to_one}));
  DIATILE_EXPECT_ERROR(DeviceError, "cannot have -1 blocks", queue_heavy({.grid = {1, 1, -1}}));
  EXPECT_THROW(queue_heavy({.shared_bytes = wraps_to_one}), DeviceError);
  EXPECT_NO_THROW(queue_heavy({.grid = {5, 0}}));
}

TEST(UsersLaunch, AStatusIsPutDownToItsCause) {
  using launches::explain;
  const launches::Shape fits{{1, 1, 1}, {32, 1, 1}, 0};
  const launches::Shape too_deep{{1, 1, 1}, {1, 1, 65}, 0};
  EXPECT_EQ(explain({fits, cudaErrorNoKernelImageForDevice, 89}),
            "it has no code for this sm_89 GPU; give nvcc -gencode arch=compute_89,code=sm_89, or "
            "add 89 to CMAKE_CUDA_ARCHITECTURES");
  EXPECT_THAT(explain({fits, cudaErrorInsufficientDriver}), HasSubstr("no NVIDIA driver"));
  EXPECT_THAT(explain({too_deep, cudaErrorInvalidValue, 90}), HasSubstr("65 threads along z"));
  EXPECT_THAT(explain({fits, cudaErrorInvalidValue, 90}), HasSubstr("(cudaErrorInvalidValue)"));
  for (const cudaError_t left : {cudaErrorIllegalAddress, cudaErrorStreamCaptureInvalidated}) {
    EXPECT_THAT(explain({too_deep, left, 90}), HasSubstr("not started, because earlier work"));
  }
  EXPECT_THAT(explain({.shape = fits, .status = cudaErrorAssert, .waits_for_kernels = true}),
              HasSubstr("this kernel or earlier work"));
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
    const Index k = method == "short-sums" ? 300 : 3000;
    Array g(context, f32, {n, n});
    // The second time, nothing has to be loaded or allocated, which might hide a missing order.
    for (int repeat = 0; repeat < 2; ++repeat) {
      queue_fill(context, x, ++value, 5'000'000);
      gram(context, x.view().sliced(0, 0, k).sliced(1, 0, n), {}, g);
      EXPECT_EQ(context.last_method(), method);
      EXPECT_THAT(fetch(context, g), testing::Each(k * value * value)) << method;
    }
  }
}

// A graph is recorded with no warm-up, and replayed after the workspace has had to grow.
TEST_F(GpuRuntime, AGraphKeepsItsWorkspace) {
  for (const std::string_view method : test::methods_of(Device::cuda(0))) {
    Context context(Device::cuda(0), stream);
    context.backend().forced_method = method;
    const Index n = method == "gram-slabs" ? 40 : 260;
    const Index k = method == "short-sums" ? 400 : 4000;
    Array x(context, f32, {k, n});
    Array d(context, f32, {k});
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
      EXPECT_THAT(fetch(context, g), testing::Each(-k * value * value)) << method;
    }
    check(cudaGraphExecDestroy(runnable), "ending a graph");
    check(cudaGraphDestroy(graph), "ending a graph");
  }
}

}  // namespace
}  // namespace diatile::detail::cuda
