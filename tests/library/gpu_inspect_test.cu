// What diatile::kernels says of this very program, against what the GPU then does.
#include <cuda_runtime.h>

#include "../inspect/samples/hog.cuh"
#include "harness/devices.hpp"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define IN_PAIRS __cluster_dims__(2, 1, 1)
#else
#define IN_PAIRS
#endif

namespace diatile::test::inspected {

// Each sets *ran. The rest gives it the resources that it is named for.
template <int Values>
__global__ void with_registers(int* ran, float* scratch) {
  hog<Values>(scratch);
  *ran = 1;
}

__global__ void __launch_bounds__(128) with_bounds(int* ran, float*) { *ran = 1; }

// An opt-in lasts, so the tests with and without one have a kernel each.
template <bool OptsIn>
__global__ void with_shared(int* ran, float* scratch) {
  __shared__ volatile float tile[1024];
  tile[threadIdx.x] = *scratch;
  __syncthreads();
  *ran = tile[0] == 0 ? 1 : 2;
}

__global__ void with_barriers(int* ran, float*) {
  asm volatile("bar.sync 5;");
  *ran = 1;
}

__global__ void IN_PAIRS with_cluster(int* ran, float*) { *ran = 1; }

struct Subject {
  const char* name;
  void (*function)(int*, float*);
};

class InspectOnGpu : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    if (!judged({"with_bounds", with_bounds}, {}).registers) {
      GTEST_SKIP() << "this GPU runs the tests from PTX";
    }
    ASSERT_EQ(cudaSetDevice(first_gpu().device.index()), cudaSuccess);
    ASSERT_EQ(cudaMalloc(&memory_, scratch_bytes), cudaSuccess);
  }
  void TearDown() override {
    if (memory_ != nullptr) cudaFree(memory_);
  }

  static KernelInfo judged(const Subject& kernel, KernelsOptions options) {
    options.arch = first_gpu().architecture;
    options.expect = {std::string("inspected::") + kernel.name};
    return kernels("/proc/self/exe", options).kernels.at(0);
  }

  bool runs(const Subject& kernel, const KernelsOptions& launch) {
    const auto narrow = [](const Dim3& sides) {
      return dim3(static_cast<unsigned>(sides.x), static_cast<unsigned>(sides.y),
                  static_cast<unsigned>(sides.z));
    };
    EXPECT_EQ(cudaMemset(memory_, 0, scratch_bytes), cudaSuccess);
    auto* ran = static_cast<int*>(memory_);
    float* scratch = static_cast<float*>(memory_) + 1;
    void* arguments[] = {&ran, &scratch};
    const auto* const function = reinterpret_cast<const void*>(kernel.function);
    cudaError_t status = cudaSuccess;
    if (launch.opt_in) {
      status = cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(launch.shared));
    }
    if (status == cudaSuccess) {
      status =
          cudaLaunchKernel(function, narrow(launch.grid.value_or(Dim3{})), narrow(*launch.block),
                           arguments, static_cast<std::size_t>(launch.shared), nullptr);
    }
    cudaGetLastError();
    int result = 0;
    EXPECT_EQ(cudaMemcpy(&result, ran, sizeof result, cudaMemcpyDeviceToHost), cudaSuccess);
    EXPECT_EQ(result, status == cudaSuccess ? 1 : 0) << cudaGetErrorName(status);
    return result == 1;
  }

  /// Gives the verdict, after holding it against a real launch and against CUDA's occupancy.
  bool fits(const Subject& kernel, const KernelsOptions& launch) {
    const Dim3 block = *launch.block;
    SCOPED_TRACE(testing::Message() << kernel.name << ", " << block.x << "x" << block.y << "x"
                                    << block.z << " threads, " << launch.shared << " bytes");
    const KernelInfo info = judged(kernel, launch);
    const bool ran = runs(kernel, launch);
    EXPECT_EQ(info.launch->fits, std::optional<bool>(ran)) << info.launch->problem;
    if (ran && !info.cluster) {
      int blocks = 0;
      EXPECT_EQ(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                    &blocks, reinterpret_cast<const void*>(kernel.function),
                    static_cast<int>(block.x * block.y * block.z),
                    static_cast<std::size_t>(launch.shared)),
                cudaSuccess);
      EXPECT_EQ(info.launch->blocks_per_multiprocessor.value_or(0), blocks);
    }
    return info.launch->fits.value_or(false);
  }

  static KernelsOptions launch_of(Dim3 block, std::int64_t shared = 0, bool opt_in = false) {
    KernelsOptions options;
    options.block = block;
    options.shared = shared;
    options.opt_in = opt_in;
    return options;
  }

  /// Holds the kernel's figures against CUDA's, and gives its largest block.
  static int checked_max_threads(const Subject& kernel) {
    cudaFuncAttributes attributes{};
    EXPECT_EQ(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernel.function)),
              cudaSuccess);
    const KernelInfo info = judged(kernel, {});
    EXPECT_EQ(info.registers.value_or(-1), attributes.numRegs) << kernel.name;
    EXPECT_EQ(info.shared_bytes.value_or(-1),
              static_cast<std::int64_t>(attributes.sharedSizeBytes));
    EXPECT_EQ(info.stack_bytes.value_or(-1), static_cast<std::int64_t>(attributes.localSizeBytes));
    EXPECT_EQ(info.max_threads.value_or(-1), attributes.maxThreadsPerBlock) << kernel.name;
    return attributes.maxThreadsPerBlock;
  }

 private:
  static constexpr std::size_t scratch_bytes = 4096;
  void* memory_ = nullptr;
};

TEST_F(InspectOnGpu, RegistersLimitTheBlock) {
  for (const Subject& kernel : {Subject{"with_registers<80>", with_registers<80>},
                                Subject{"with_registers<190>", with_registers<190>}}) {
    const int most = checked_max_threads(kernel);
    EXPECT_LT(most, 1024);
    for (const int threads : {32, 100, most}) EXPECT_TRUE(fits(kernel, launch_of({threads})));
    EXPECT_FALSE(fits(kernel, launch_of({most + 1})));
  }
}

TEST_F(InspectOnGpu, LaunchBoundsLimitTheBlock) {
  const Subject kernel{"with_bounds", with_bounds};
  EXPECT_EQ(checked_max_threads(kernel), 128);
  EXPECT_TRUE(fits(kernel, launch_of({11, 11})));
  EXPECT_TRUE(fits(kernel, launch_of({128})));
  EXPECT_FALSE(fits(kernel, launch_of({129})));
  EXPECT_FALSE(fits(kernel, launch_of({12, 12})));
}

TEST_F(InspectOnGpu, SharedMemoryHasTwoLimits) {
  const Subject plain{"with_shared<false>", with_shared<false>};
  checked_max_threads(plain);
  for (const int bytes : {0, 10'000, 48 * 1024 - 4096}) {
    EXPECT_TRUE(fits(plain, launch_of({64}, bytes)));
  }
  EXPECT_FALSE(fits(plain, launch_of({64}, 48 * 1024 - 4096 + 1)));

  int most = 0;
  ASSERT_EQ(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                   first_gpu().device.index()),
            cudaSuccess);
  const Subject opted{"with_shared<true>", with_shared<true>};
  for (const int bytes : {50'000, most - 4096})
    EXPECT_TRUE(fits(opted, launch_of({64}, bytes, true)));
  EXPECT_FALSE(fits(opted, launch_of({64}, most - 4096 + 1, true)));
}

TEST_F(InspectOnGpu, SidesHaveLimits) {
  const Subject kernel{"with_bounds", with_bounds};
  EXPECT_TRUE(fits(kernel, launch_of({1, 1, 64})));
  EXPECT_FALSE(fits(kernel, launch_of({1, 1, 65})));
  KernelsOptions launch = launch_of({32});
  launch.grid = Dim3{1, 65'535};
  EXPECT_TRUE(fits(kernel, launch));
  launch.grid = Dim3{1, 65'536};
  EXPECT_FALSE(fits(kernel, launch));
}

TEST_F(InspectOnGpu, BarriersCountInOccupancy) {
  EXPECT_TRUE(fits({"with_barriers", with_barriers}, launch_of({32})));
}

TEST_F(InspectOnGpu, AGridIsMadeOfWholeClusters) {
  const Subject kernel{"with_cluster", with_cluster};
  KernelsOptions launch = launch_of({32});
  launch.grid = Dim3{4};
  EXPECT_TRUE(fits(kernel, launch));
  launch.grid = Dim3{3};
  EXPECT_EQ(fits(kernel, launch), !judged(kernel, {}).cluster);
}

}  // namespace diatile::test::inspected
