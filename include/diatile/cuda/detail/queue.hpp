// The checked launch behind launch.cuh, and behind the library's own kernels.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "diatile/cuda/detail/misfit.hpp"
#include "diatile/error.hpp"

namespace diatile::detail::launches {

/// Whether the status comes from a kernel that ran, after which every call to CUDA returns it.
inline bool is_sticky(cudaError_t status) {
  switch (status) {
    case cudaErrorAssert:
    case cudaErrorContained:
    case cudaErrorECCUncorrectable:
    case cudaErrorExternalDevice:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalAddress:
    case cudaErrorIllegalInstruction:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
    case cudaErrorLaunchTimeout:
    case cudaErrorMisalignedAddress:
    case cudaErrorMpsClientTerminated:
    case cudaErrorNvlinkUncorrectable:
    case cudaErrorTensorMemoryLeak:
      return true;
    default:
      return false;
  }
}

/// What is known of a launch that failed.
struct Failure {
  Shape shape;
  cudaError_t status;
  int architecture = 0;  ///< 90 for sm_90.
  std::optional<Resources> resources = {};
  bool waits_for_kernels = false;  ///< CUDA_LAUNCH_BLOCKING is set.
};

inline std::string explain(const Failure& failure) {
  const cudaError_t status = failure.status;
  const std::string words =
      std::string(cudaGetErrorString(status)) + " (" + cudaGetErrorName(status) + ")";
  if (is_sticky(status) && failure.waits_for_kernels) {
    return "this kernel or earlier work failed on the GPU: " + words;
  }
  if (is_sticky(status) || status == cudaErrorStreamCaptureInvalidated) {
    return "not started, because earlier work failed: " + words;
  }
  if (status == cudaErrorInsufficientDriver) {
    return "no NVIDIA driver is installed, or it is too old for this program: " + words;
  }
  // CUDA has both statuses for a missing architecture.
  if (status == cudaErrorNoKernelImageForDevice ||
      (status == cudaErrorInvalidDeviceFunction && failure.architecture != 0)) {
    const std::string number = std::to_string(failure.architecture);
    return "it has no code for this sm_" + number + " GPU; give nvcc -gencode arch=compute_" +
           number + ",code=sm_" + number + ", or add " + number + " to CMAKE_CUDA_ARCHITECTURES";
  }
  const std::string misfit =
      explain_misfit(failure.shape, failure.resources ? &*failure.resources : nullptr);
  return misfit.empty() ? words : misfit;
}

// nvcc gives each unnamed namespace a long name of its own.
inline std::string without_unnamed_namespaces(std::string name) {
  for (std::size_t at = 0; (at = name.find("_GLOBAL__N_")) != std::string::npos;) {
    name.erase(at, name.find("::", at) + 2 - at);
  }
  return name;
}

inline cudaError_t read_limit(int& value, cudaDeviceAttr which) {
  int device = 0;
  if (const cudaError_t status = cudaGetDevice(&device)) return status;
  return cudaDeviceGetAttribute(&value, which, device);
}

inline cudaError_t read_resources(Resources& resources, const void* kernel) {
  cudaFuncAttributes attributes{};
  int registers = 0;
  int shared = 0;
  if (const auto status = cudaFuncGetAttributes(&attributes, kernel)) return status;
  if (const auto status = read_limit(registers, cudaDevAttrMaxRegistersPerBlock)) return status;
  if (const auto status = read_limit(shared, cudaDevAttrMaxSharedMemoryPerBlockOptin))
    return status;
  resources = {attributes.numRegs, attributes.maxThreadsPerBlock, attributes.sharedSizeBytes,
               registers, static_cast<std::size_t>(shared)};
  return cudaSuccess;
}

// Always the most, since the setting is shared with other threads' launches.
inline cudaError_t opt_in(const void* kernel) {
  Resources resources{};
  if (const cudaError_t status = read_resources(resources, kernel)) return status;
  const std::size_t room = resources.shared_per_block - resources.static_shared_bytes;
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              static_cast<int>(room));
}

[[noreturn]] inline void refuse(std::string_view name, const void* kernel, const Shape& shape,
                                cudaError_t status) {
  Failure failure{shape, status};
  int major = 0;
  int minor = 0;
  if (read_limit(major, cudaDevAttrComputeCapabilityMajor) == cudaSuccess &&
      read_limit(minor, cudaDevAttrComputeCapabilityMinor) == cudaSuccess) {
    failure.architecture = 10 * major + minor;
  }
  if (Resources resources{}; read_resources(resources, kernel) == cudaSuccess) {
    failure.resources = resources;
  }
  const char* blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
  failure.waits_for_kernels = blocking != nullptr && std::string_view(blocking) != "0";
  // The exception reports it, so the caller's next check must not.
  cudaGetLastError();

  const std::string message =
      "launch of " + without_unnamed_namespaces(std::string(name)) + ": " + explain(failure);
  if (status == cudaErrorMemoryAllocation) throw MemoryError(message);
  throw DeviceError(message);
}

/// Queues a kernel on the current GPU, or throws. The caller keeps `is_opted_in` for each kernel
/// and GPU. It is static because nvcc's --default-stream changes what cudaLaunchKernel means.
static inline void queue(std::string_view name, const void* kernel, const Shape& shape,
                         cudaStream_t stream, void** arguments, bool& is_opted_in,
                         bool is_cooperative = false) {
  // CUDA would cut these to 32 bits.
  if (!has_legal_sides(shape) || shape.shared_bytes > INT32_MAX) {
    refuse(name, kernel, shape, cudaErrorInvalidConfiguration);
  }
  if (shape.grid[0] == 0 || shape.grid[1] == 0 || shape.grid[2] == 0) return;

  const auto narrow = [](const Sides& sides) {
    return dim3(static_cast<unsigned>(sides[0]), static_cast<unsigned>(sides[1]),
                static_cast<unsigned>(sides[2]));
  };
  const auto attempt = [&](bool opts_in) {
    if (const cudaError_t status = opts_in ? opt_in(kernel) : cudaSuccess) return status;
    is_opted_in |= opts_in;
    if (is_cooperative) {
      return cudaLaunchCooperativeKernel(kernel, narrow(shape.grid), narrow(shape.block), arguments,
                                         shape.shared_bytes, stream);
    }
    return cudaLaunchKernel(kernel, narrow(shape.grid), narrow(shape.block), arguments,
                            shape.shared_bytes, stream);
  };
  // Any dynamic amount can need the opt-in, since the kernel may declare the first 48 KiB itself.
  const bool is_dynamic = shape.shared_bytes != 0;
  const bool was_opted_in = is_opted_in;
  const cudaError_t status = attempt(is_dynamic && !was_opted_in);
  if (status == cudaSuccess) return;
  if (is_dynamic && was_opted_in && !is_sticky(status)) {
    // A reset of the GPU undoes the opt-in.
    cudaGetLastError();
    if (attempt(true) == cudaSuccess) return;
  }
  refuse(name, kernel, shape, status);
}

}  // namespace diatile::detail::launches
