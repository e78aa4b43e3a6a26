#include "cuda/launch.hpp"

#include <limits>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "cuda/check.hpp"

namespace diatile::detail::cuda {
namespace {

// Shared memory up to this needs no opt-in, whatever the kernel declares statically.
constexpr int modest_shared_bytes = 16 * kib;

// Always the most, since the setting is shared with other threads' launches.
cudaError_t opt_in(const Limits& limits, const void* kernel) {
  cudaFuncAttributes attributes{};
  if (const auto status = cudaFuncGetAttributes(&attributes, kernel)) return status;
  return cudaFuncSetAttribute(
      kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
      limits.shared_per_block - static_cast<int>(attributes.sharedSizeBytes));
}

std::string explain(cudaError_t status, const Limits& limits, const Launch& launch,
                    const void* kernel) {
  std::string words = consume(status);
  if (status == cudaErrorNoKernelImageForDevice) {
    return fmt::format(
        "this build has no code for an sm_{0} GPU; add {0} to CMAKE_CUDA_ARCHITECTURES",
        limits.architecture);
  }
  cudaFuncAttributes attributes{};
  if (const auto unread = cudaFuncGetAttributes(&attributes, kernel)) {
    discard(unread);
    return words;
  }
  const Index threads = Index{launch.threads.x} * launch.threads.y * launch.threads.z;
  if (threads > attributes.maxThreadsPerBlock) {
    return fmt::format("{} threads × {} registers do not fit one block; at most {} threads do",
                       threads, attributes.numRegs, attributes.maxThreadsPerBlock);
  }
  const Index shared = launch.shared_bytes + static_cast<Index>(attributes.sharedSizeBytes);
  if (shared > limits.shared_per_block) {
    return fmt::format("{} bytes of shared memory do not fit one block; at most {} do", shared,
                       limits.shared_per_block);
  }
  return words;
}

}  // namespace

void launch_untyped(Gpu& gpu, const Launch& launch, const void* kernel, void** arguments) {
  if (launch.blocks == 0) return;
  if (launch.blocks < 0 || launch.blocks > std::numeric_limits<int>::max()) {
    fail<DeviceError>("launch of {}: {} blocks do not fit one grid; at most {} do", launch.name,
                      launch.blocks, std::numeric_limits<int>::max());
  }
  cudaError_t status = cudaSuccess;
  if (launch.shared_bytes > modest_shared_bytes && !gpu.opted_in.contains(kernel)) {
    status = opt_in(gpu.limits(), kernel);
    if (status == cudaSuccess) gpu.opted_in.insert(kernel);
  }
  if (status == cudaSuccess) {
    status =
        cudaLaunchKernel(kernel, dim3(static_cast<unsigned>(launch.blocks)), launch.threads,
                         arguments, static_cast<std::size_t>(launch.shared_bytes), gpu.stream());
  }
  if (status != cudaSuccess) {
    fail<DeviceError>("launch of {}: {}", launch.name,
                      explain(status, gpu.limits(), launch, kernel));
  }
}

}  // namespace diatile::detail::cuda
