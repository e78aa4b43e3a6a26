// generate_sum from a file that nvcc does not compile.
#ifdef DIATILE_WITH_CUDA

#include "diatile/cuda/generate_sum.cuh"
#include "harness/devices.hpp"
#include "harness/errors.hpp"

namespace diatile::test {
namespace {

DIATILE_ON_EACH_DEVICE(GenerateSumWithoutNvcc);

TEST_P(GenerateSumWithoutNvcc, RunsOnTheCpuAlone) {
  Context context(device());
  const std::vector<double> x(on_gpu() ? 0 : 3, 2);
  std::vector<double> out(x.size());
  const auto run = [&] { generate_sum(context, std::multiplies<>{}, x, x, x, out); };
  if (on_gpu()) {
    DIATILE_EXPECT_ERROR(DeviceError, "not compiled by nvcc", run());
  } else {
    run();
    EXPECT_EQ(out, std::vector<double>(3, 24));
  }
}

}  // namespace
}  // namespace diatile::test

#else
#include "generate_sum_cases.hpp"
#endif
