#include "cuda/check.hpp"

#include "core/fail.hpp"

namespace diatile::detail::cuda {

std::string consume(cudaError_t status) {
  discard(status);
  const char* const hint = status == cudaErrorInitializationError
                               ? "; a child that is forked after its parent used CUDA cannot use it"
                               : "";
  return fmt::format("{} ({}){}", cudaGetErrorString(status), cudaGetErrorName(status), hint);
}

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  if (status == cudaErrorMemoryAllocation) fail<MemoryError>("{}: {}", action, consume(status));
  fail<DeviceError>("{}: {}", action, consume(status));
}

DeviceScope::DeviceScope(int device) : device_(device) {
  check(cudaGetDevice(&outer_), "reading the current GPU");
  if (outer_ != device_) check(cudaSetDevice(device_), "selecting the context's GPU");
}

DeviceScope::~DeviceScope() {
  if (outer_ != device_) discard(cudaSetDevice(outer_));
}

SetupScope::SetupScope(std::string_view action) {
  check(cudaThreadExchangeStreamCaptureMode(&mode_), action);
}

SetupScope::~SetupScope() { discard(cudaThreadExchangeStreamCaptureMode(&mode_)); }

}  // namespace diatile::detail::cuda
