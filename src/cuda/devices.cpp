// Finds GPUs, and says why there are none.
#include "cuda/devices.hpp"

#include <cstdlib>

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "cuda/check.hpp"

namespace diatile::detail {
namespace cuda {
namespace {

constexpr int oldest_architecture = 75;

std::string explain_no_gpu(cudaError_t status) {
  const std::string words = consume(status);
  int driver = 0;
  discard(cudaDriverGetVersion(&driver));
  if (driver == 0) return "no NVIDIA driver is installed (libcuda.so.1 was not found)";
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format("the NVIDIA driver supports CUDA {}.{}, but this build needs {}; update it",
                       driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
  }
  if (status != cudaErrorNoDevice) return "CUDA did not start: " + words;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the library never changes the environment.
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible == nullptr
             ? "the NVIDIA driver sees no GPU"
             : fmt::format("the NVIDIA driver sees no GPU (CUDA_VISIBLE_DEVICES is \"{}\")",
                           visible);
}

// The number of GPUs; if there are none, `problem` says why.
int count_gpus(std::string& problem) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return count;
  problem = explain_no_gpu(status == cudaSuccess ? cudaErrorNoDevice : status);
  return 0;
}

bool is_ptx_forced() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the library never changes the environment.
  const char* value = std::getenv("CUDA_FORCE_PTX_JIT");
  return value != nullptr && std::string_view(value) == "1";
}

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device), "reading a GPU's limits");
  return value;
}

}  // namespace

Limits usable_limits(int device) {
  std::string problem;
  const int count = count_gpus(problem);
  if (count == 0) fail<DeviceError>("cuda:{} cannot be used: {}", device, problem);
  if (device < 0 || device >= count) {
    fail<DeviceError>("cuda:{} does not exist; the last GPU is cuda:{}", device, count - 1);
  }
  const Limits limits{10 * attribute(cudaDevAttrComputeCapabilityMajor, device) +
                          attribute(cudaDevAttrComputeCapabilityMinor, device),
                      attribute(cudaDevAttrMultiProcessorCount, device),
                      attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device), is_ptx_forced()};
  if (limits.architecture < oldest_architecture) {
    fail<DeviceError>("cuda:{} is an sm_{} GPU, but CUDA 13 needs sm_{} or later", device,
                      limits.architecture, oldest_architecture);
  }
  return limits;
}

}  // namespace cuda

DeviceList list_gpus() {
  DeviceList list;
  const int count = cuda::count_gpus(list.gpu_problem);
  for (int device = 0; device < count; ++device) {
    try {
      const cuda::Limits limits = cuda::usable_limits(device);
      cudaDeviceProp properties{};
      cuda::check(cudaGetDeviceProperties(&properties, device), "reading a GPU's properties");
      list.usable.push_back({Device::cuda(device), properties.name,
                             fmt::format("sm_{}", limits.architecture), limits.multiprocessors,
                             static_cast<Index>(properties.totalGlobalMem)});
    } catch (const Error& error) {
      list.gpu_problem += (list.gpu_problem.empty() ? "" : "; ") + std::string(error.what());
    }
  }
  return list;
}

}  // namespace diatile::detail
