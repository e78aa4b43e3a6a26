// Verdicts on launches, and the limits behind them.
#include "inspect/fit.hpp"

#include "samples.hpp"

#ifdef DIATILE_WITH_CUDA
#include <cuda_occupancy.h>
#endif

namespace diatile::test {
namespace {

using inspect::Entry;

Entry entry_with(int registers, std::int64_t shared_bytes = 0) {
  Entry kernel;
  kernel.registers = registers;
  kernel.shared_bytes = shared_bytes;
  return kernel;
}

KernelLaunch verdict_on(const Entry& kernel, const KernelsOptions& options, int gpu = 90) {
  std::vector<std::string> notes;
  return inspect::judge(kernel, gpu, options, notes);
}

#ifdef DIATILE_WITH_CUDA

// The header takes a multiprocessor's threads as given. These are where ptxas starts to refuse
// __launch_bounds__. Its shared memory is the largest size that the header accepts.
cudaOccDeviceProp properties_of(int gpu) {
  cudaOccDeviceProp properties;
  properties.computeMajor = gpu / 10;
  properties.computeMinor = gpu % 10;
  const bool is_large = gpu == 80 || gpu == 90 || gpu == 100 || gpu == 103;
  properties.maxThreadsPerMultiprocessor = is_large ? 2048 : gpu == 75 ? 1024 : 1536;
  properties.maxThreadsPerBlock = 1024;
  properties.regsPerBlock = properties.regsPerMultiprocessor = 65'536;
  properties.warpSize = 32;
  properties.numSms = 1;
  properties.sharedMemPerBlock = 48 * 1024;
  properties.reservedSharedMemPerBlock = gpu >= 80 ? 1024 : 0;
  for (std::size_t size = 1; cudaOccAlignUpShmemSizeVoltaPlus(&size, &properties) == 0; ++size) {
    properties.sharedMemPerMultiprocessor = size;
  }
  properties.sharedMemPerBlockOptin =
      properties.sharedMemPerMultiprocessor - properties.reservedSharedMemPerBlock;
  return properties;
}

testing::AssertionResult agrees_with_cuda(int gpu, const Entry& kernel, int threads,
                                          std::int64_t dynamic, bool opt_in) {
  const cudaOccDeviceProp properties = properties_of(gpu);
  cudaOccFuncAttributes attributes;
  attributes.maxThreadsPerBlock = INT_MAX;
  attributes.numRegs = *kernel.registers;
  attributes.sharedSizeBytes = *kernel.shared_bytes;
  attributes.numBlockBarriers = kernel.barriers.value_or(0);
  attributes.shmemLimitConfig = opt_in ? FUNC_SHMEM_LIMIT_OPTIN : FUNC_SHMEM_LIMIT_DEFAULT;
  attributes.maxDynamicSharedSizeBytes = dynamic;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  const cudaOccError status = cudaOccMaxActiveBlocksPerMultiprocessor(
      &result, &properties, &attributes, &state, threads, dynamic);
  const int blocks = result.activeBlocksPerMultiprocessor;

  const KernelLaunch launch =
      verdict_on(kernel, {.block = Dim3{threads}, .shared = dynamic, .opt_in = opt_in}, gpu);
  const std::map<std::string, unsigned> factors{{"warps", OCC_LIMIT_WARPS},
                                                {"blocks", OCC_LIMIT_BLOCKS},
                                                {"registers", OCC_LIMIT_REGISTERS},
                                                {"shared_memory", OCC_LIMIT_SHARED_MEMORY},
                                                {"barriers", OCC_LIMIT_BARRIERS}};
  if (status == CUDA_OCC_SUCCESS && launch.fits == (blocks > 0) &&
      launch.blocks_per_multiprocessor.value_or(0) == blocks &&
      (blocks == 0 || (result.limitingFactors & factors.at(launch.limited_by)) != 0)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "sm_" << gpu << ", " << threads << " threads, " << *kernel.registers << " registers, "
         << *kernel.shared_bytes << " + " << dynamic << " bytes: CUDA gives status " << status
         << " and " << blocks << " blocks, not " << launch.blocks_per_multiprocessor.value_or(0)
         << " by " << launch.limited_by;
}

constexpr std::array every_gpu{75, 80, 86, 87, 88, 89, 90, 100, 101, 103, 110, 120, 121};

TEST(Fit, RegistersAndBarriersAgreeWithCudaOccupancy) {
  for (const int gpu : every_gpu) {
    for (int registers = 1; registers <= 255; ++registers) {
      Entry kernel = entry_with(registers);
      kernel.barriers = registers % 17;
      const int most = inspect::max_threads(kernel, gpu);
      for (const int threads : {1, 32, 33, 96, 121, 144, 257, 384, 640, 1024, most, most + 1}) {
        ASSERT_TRUE(agrees_with_cuda(gpu, kernel, threads, 0, false));
      }
      ASSERT_EQ(verdict_on(kernel, {.block = Dim3{most}}, gpu).fits, true);
      ASSERT_EQ(verdict_on(kernel, {.block = Dim3{most + 1}}, gpu).fits, false);
    }
  }
}

TEST(Fit, SharedMemoryAgreesWithCudaOccupancy) {
  for (const int gpu : every_gpu) {
    for (const std::int64_t declared : {0, 4000}) {
      const Entry kernel = entry_with(16, declared);
      // Every limit is a multiple of 128 bytes.
      for (std::int64_t total = 4096; total < 240'000; total += total < 20'000 ? 128 : 1024) {
        for (const std::int64_t dynamic : {total - declared, total - declared + 1}) {
          ASSERT_TRUE(agrees_with_cuda(gpu, kernel, 64, dynamic, false));
          ASSERT_TRUE(agrees_with_cuda(gpu, kernel, 64, dynamic, true));
        }
      }
    }
  }
}

#endif

TEST(Fit, TooManyRegistersGetBothRemedies) {
  const KernelLaunch launch = verdict_on(entry_with(200), {.block = Dim3{18, 18}});
  EXPECT_EQ(launch.fits, false);
  EXPECT_THAT(launch.exhausted, ElementsAre("registers"));
  EXPECT_EQ(launch.problem,
            "18×18 threads × 200 registers do not fit one multiprocessor; at most 256 threads do");
  // 324 threads take three warps of each quarter, and 16384 / 3 / 32 is 170.
  EXPECT_EQ(launch.remedy,
            "launch 16×16 threads, or declare the kernel __launch_bounds__(324), which holds it to "
            "168 registers and may make it spill");
  EXPECT_EQ(launch.largest_block, (Dim3{16, 16}));
  EXPECT_EQ(launch.occupancy, std::nullopt);
}

TEST(Fit, OccupancyCountsWholeWarps) {
  const KernelLaunch launch = verdict_on(entry_with(200), {.block = Dim3{11, 11}});
  EXPECT_EQ(launch.blocks_per_multiprocessor, 2);
  EXPECT_EQ(launch.occupancy, 8.0 / 64);
  EXPECT_EQ(launch.limited_by, "registers");
}

TEST(Fit, LaunchBoundsLimitTheProductOfTheSides) {
  Entry kernel = entry_with(32);
  kernel.launch_bounds = 128;
  EXPECT_EQ(verdict_on(kernel, {.block = Dim3{11, 11}}).fits, true);
  EXPECT_EQ(verdict_on(kernel, {.block = Dim3{1, 128}}).fits, true);
  const KernelLaunch launch = verdict_on(kernel, {.block = Dim3{12, 12}});
  EXPECT_THAT(launch.exhausted, ElementsAre("launch_bounds"));
  EXPECT_EQ(launch.remedy, "launch 11×11 threads, or declare the kernel __launch_bounds__(144)");
}

TEST(Fit, EachSideHasItsLimit) {
  const auto exhausted = [](Dim3 block, Dim3 grid) {
    return verdict_on(entry_with(16), {.block = block, .grid = grid}).exhausted;
  };
  EXPECT_THAT(exhausted({1, 16, 64}, {2'147'483'647, 65'535, 65'535}), IsEmpty());
  EXPECT_THAT(exhausted({1, 1, 65}, {}), ElementsAre("block"));
  EXPECT_THAT(exhausted({32, 33}, {}), ElementsAre("threads"));
  EXPECT_THAT(exhausted({INT64_MAX, INT64_MAX, 2}, {}), ElementsAre("threads"));
  EXPECT_THAT(exhausted({}, {2'147'483'648}), ElementsAre("grid"));
  EXPECT_THAT(exhausted({}, {1, 65'536}), ElementsAre("grid"));
  EXPECT_THAT(exhausted({1025}, {1, 1, 65'536}), ElementsAre("threads", "grid"));
  EXPECT_EQ(verdict_on(entry_with(16), {.block = Dim3{2, 1, 100}}).largest_block, (Dim3{2, 1, 64}));
}

TEST(Fit, SharedMemoryPast48KibNeedsTheOptIn) {
  const Entry kernel = entry_with(16, 4000);
  const auto with = [&](std::int64_t shared, bool opt_in, int gpu) {
    return verdict_on(kernel, {.block = Dim3{64}, .shared = shared, .opt_in = opt_in}, gpu);
  };
  EXPECT_EQ(with(45'152, false, 90).fits, true);
  EXPECT_THAT(with(45'153, false, 90).remedy,
              HasSubstr("cudaFuncAttributeMaxDynamicSharedMemorySize, 45153)"));
  EXPECT_EQ(with(228'448, true, 90).fits, true);
  EXPECT_THAT(with(228'449, true, 90).exhausted, ElementsAre("shared_memory"));
  EXPECT_THAT(with(100'000, false, 86).remedy, HasSubstr("no opt-in gives a block over 101376"));
  EXPECT_EQ(with(INT64_MAX, true, 90).fits, false);
  EXPECT_EQ(with(60'000, true, 130).fits, std::nullopt);
}

TEST(Fit, RequiredBlocksAndClusters) {
  Entry kernel = entry_with(16);
  kernel.required_block = Dim3{16, 4};
  kernel.cluster = Dim3{2, 2};
  const auto with = [&](Dim3 block, Dim3 grid, bool opt_in = false) {
    return verdict_on(kernel, {.block = block, .grid = grid, .opt_in = opt_in});
  };
  EXPECT_EQ(with({16, 4}, {6, 2}).fits, true);
  EXPECT_THAT(with({64}, {6, 2}).exhausted, ElementsAre("required_block"));
  EXPECT_THAT(with({16, 4}, {6, 3}).exhausted, ElementsAre("cluster"));
  kernel.cluster = Dim3{16};
  EXPECT_THAT(with({16, 4}, {16}).remedy, HasSubstr("NonPortableClusterSizeAllowed"));
  EXPECT_EQ(with({16, 4}, {16}, true).fits, std::nullopt);
  kernel.cluster = Dim3{32};
  EXPECT_EQ(with({16, 4}, {32}, true).fits, false);
}

TEST(Fit, AStackHasALimit) {
  Entry kernel = entry_with(16);
  kernel.stack_bytes = 600'000;
  EXPECT_THAT(verdict_on(kernel, {.block = Dim3{}}).exhausted, ElementsAre("stack"));
}

class PtxFit : public InScratchFolder {};

TEST_F(PtxFit, NeverFitsWithoutSayingThatRegistersAreUnknown) {
  put("k.ptx", ptx_with("sm_75", {"free", "bounded .maxntid 512, 1, 1", "held .maxnreg 64"}));
  const auto with = [](const char* name, int threads) {
    const KernelInfo kernel = only_kernel("k.ptx", name, {.block = Dim3{threads}, .arch = "sm_90"});
    EXPECT_EQ(kernel.registers, std::nullopt);
    EXPECT_EQ(kernel.launch->occupancy, std::nullopt);
    EXPECT_THAT(kernel.notes[0], HasSubstr("registers are unknown"));
    return kernel.launch->fits;
  };
  EXPECT_EQ(with("free", 256), true);
  EXPECT_EQ(with("free", 257), std::nullopt);
  EXPECT_EQ(with("free", 1025), false);
  EXPECT_EQ(with("bounded", 512), true);
  EXPECT_EQ(with("bounded", 513), false);
  EXPECT_EQ(with("held", 1024), true);
  EXPECT_EQ(only_kernel("k.ptx", "free").max_threads, std::nullopt);

  const KernelReport report = kernels("k.ptx", {.kernel = "free", .block = Dim3{512}});
  EXPECT_TRUE(report.ok);
  EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("cannot tell whether the launch fits")));
}

TEST_F(PtxFit, SharedVariablesAreAddedUpOrUnknown) {
  const std::string kernel = R"(.entry k(.param .u64 .ptr .shared .align 4 p) .pragma "nounroll"; {
    .shared .b8 a[3]; /* .shared .b8 no[100]; } */
    .shared .align 16 .v4 .f32 b[2][5];
    .shared .u16 c, d[0x10];
    ld.shared.v2.u32 {%r1, %r2}, [b];
  })";
  put("k.ptx", ptx_with("sm_80", {}) + ".extern .entry declared();\n" + kernel);
  EXPECT_THAT(rows_of(kernels("k.ptx")), ElementsAre("k compute_80"));
  EXPECT_EQ(only_kernel("k.ptx", "k").shared_bytes, 16 + 160 + 34);

  put("k.ptx", ptx_with("sm_80", {}) + ".shared .f32 outside[9000];\n" + kernel);
  const KernelInfo unsure = only_kernel("k.ptx", "k", {.block = Dim3{32}, .shared = 20'000});
  EXPECT_EQ(unsure.shared_bytes, std::nullopt);
  EXPECT_EQ(unsure.launch->fits, std::nullopt);
}

}  // namespace
}  // namespace diatile::test
