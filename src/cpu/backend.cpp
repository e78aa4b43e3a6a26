#include "core/backend.hpp"

#include <omp.h>

#include <fstream>
#include <string>

#include "core/host_memory.hpp"
#include "cpu/simd.hpp"

namespace diatile::detail {
namespace {

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const ContextOptions& options) : Backend(Device::cpu(), options) {}

  Memory memory() override { return {free_host_memory(), host_memory_limit()}; }

 private:
  std::shared_ptr<void> allocate_default(Index bytes) override { return allocate_host(bytes); }
};

std::string model_name() {
  std::ifstream processors("/proc/cpuinfo");
  for (std::string line; std::getline(processors, line);) {
    const auto separator = line.find(": ");
    if (line.starts_with("model name") && separator != std::string::npos) {
      return line.substr(separator + 2, line.find_last_not_of(' ') - separator - 1);
    }
  }
  return "CPU";
}

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const ContextOptions& options) {
  return std::make_unique<CpuBackend>(options);
}

int default_thread_count() { return omp_get_max_threads(); }

DeviceInfo describe_cpu() {
  return {Device::cpu(), model_name(), std::string(cpu::simd_name()), default_thread_count(),
          host_memory_limit()};
}

}  // namespace diatile::detail
