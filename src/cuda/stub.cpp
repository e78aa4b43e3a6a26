// Stands in for the CUDA back end in a CPU-only build.
#include "core/backend.hpp"
#include "core/copy_queue.hpp"
#include "core/fail.hpp"

namespace diatile::detail {

DeviceList list_gpus() {
  return {{}, "this build of diatile is CPU-only; put CUDA 13's nvcc on PATH and build again"};
}

std::unique_ptr<Backend> make_cuda_backend(Device device, const ContextOptions& /*options*/) {
  fail<DeviceError>("{} cannot be used: {}", to_string(device), list_gpus().gpu_problem);
}

std::unique_ptr<CopyQueue> make_copy_queue(Backend& /*gpu*/, int /*marks*/) { fail_without_cuda(); }

}  // namespace diatile::detail
