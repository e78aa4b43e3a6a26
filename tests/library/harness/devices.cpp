#include "harness/devices.hpp"

#include <cstdlib>

#include "ops/product/cpu/methods.hpp"
#include "ops/product/gpu/methods.hpp"

namespace diatile {

void PrintTo(const Device& device, std::ostream* out) { *out << to_string(device); }
void PrintTo(const Extents& extents, std::ostream* out) { *out << to_string(extents); }

namespace test {
namespace {

const DeviceList& device_list() {
  static const DeviceList list = devices();
  return list;
}

}  // namespace

void require_gpu() {
  if (device_list().usable.size() > 1) return;
  const char* required = std::getenv("DIATILE_REQUIRE_GPU");
  if (required != nullptr && std::string_view(required) == "1") {
    FAIL() << "DIATILE_REQUIRE_GPU is 1, but no GPU is usable: " << device_list().gpu_problem;
  }
  GTEST_SKIP() << device_list().gpu_problem;
}

const DeviceInfo& first_gpu() { return device_list().usable.at(1); }

static bool is_ptx_forced() {
  const char* forced = std::getenv("CUDA_FORCE_PTX_JIT");  // NOLINT(concurrency-mt-unsafe)
  return forced != nullptr && *forced == '1';
}

bool runs_hopper_kernels() { return first_gpu().architecture == "sm_90" && !is_ptx_forced(); }

std::vector<std::string_view> methods_of(Device device) {
  namespace cpu = detail::cpu;
  namespace gpu = detail::gpu;
  if (!device.is_cuda()) return {cpu::method_names.begin(), cpu::method_names.end()};
  if (is_ptx_forced()) return {"portable"};
  if (!runs_hopper_kernels()) return {"portable", "cublas"};
  return {gpu::method_names.begin(), gpu::method_names.end()};
}

}  // namespace test
}  // namespace diatile
