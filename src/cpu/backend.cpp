#include "core/backend.hpp"

#include <omp.h>

#include "core/host_memory.hpp"

namespace diatile::detail {
namespace {

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const ContextOptions& options) : Backend(Device::cpu(), nullptr, options) {}

 private:
  std::shared_ptr<void> allocate_default(Index bytes) override { return allocate_host(bytes); }
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const ContextOptions& options) {
  return std::make_unique<CpuBackend>(options);
}

int default_thread_count() { return omp_get_max_threads(); }

DeviceInfo describe_cpu() {
  return {Device::cpu(), "CPU", "", default_thread_count(), host_memory_limit()};
}

}  // namespace diatile::detail
