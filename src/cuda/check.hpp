#pragma once

#include <cuda_runtime_api.h>

#include <exception>
#include <string>
#include <string_view>

namespace diatile::detail::cuda {

/// CUDA's own words for a status. Also clears it, so that the caller's next check does not see it.
std::string consume(cudaError_t status);

/// Throws MemoryError or DeviceError, naming `action`, unless the status is success.
void check(cudaError_t status, std::string_view action);

/// Makes a GPU the thread's current one for a scope.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  int device_;
  int outer_ = 0;
};

/// Allows, for a scope, set-up calls that CUDA forbids while any stream is being captured.
class SetupScope {
 public:
  /// As a thread's first call it starts the GPU, so it can fail for that `action`'s reasons.
  explicit SetupScope(std::string_view action = "starting the GPU");
  SetupScope(const SetupScope&) = delete;
  SetupScope& operator=(const SetupScope&) = delete;
  ~SetupScope();

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// For clean-up, which cannot throw. An error that matters is sticky, and fails the next call.
inline void discard(cudaError_t status) noexcept {
  if (status != cudaSuccess) cudaGetLastError();
}

/// Runs `body` in a SetupScope, for a destructor.
template <class Body>
void clean_up(const Body& body) noexcept {
  try {
    const SetupScope setup;
    body();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): CUDA has shut down.
  }
}

}  // namespace diatile::detail::cuda
