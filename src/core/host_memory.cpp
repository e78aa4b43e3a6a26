#include "core/host_memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <string>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"

namespace diatile::detail {
namespace {

constexpr Index unlimited = std::numeric_limits<Index>::max();

Index limit_in_file(const std::string& path) {
  Index limit = 0;
  return std::ifstream(path) >> limit ? limit : unlimited;
}

// The tightest limit of the process's control group and its ancestors, in version 1 or 2.
Index control_group_limit() {
  Index limit = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    std::string group = line.substr(line.find(':', line.find(':') + 1) + 1) + "/";
    while (group.find('/') != std::string::npos) {
      group.resize(group.rfind('/'));
      limit = std::min(limit, limit_in_file(unified ? "/sys/fs/cgroup" + group + "/memory.max"
                                                    : "/sys/fs/cgroup/memory" + group +
                                                          "/memory.limit_in_bytes"));
    }
  }
  return limit;
}

// That of `ulimit -v`.
Index address_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0) return unlimited;
  return static_cast<Index>(std::min<rlim_t>(limit.rlim_cur, unlimited));
}

}  // namespace

Index host_memory_limit() {
  static const Index own_limit = std::min(control_group_limit(), address_limit());
  // Read afresh, because a virtual machine's memory can grow.
  struct sysinfo machine{};
  if (sysinfo(&machine) != 0) return own_limit;
  return std::min(own_limit,
                  static_cast<Index>((machine.totalram + machine.totalswap) * machine.mem_unit));
}

Index free_host_memory() {
  std::ifstream figures("/proc/meminfo");
  for (std::string word; figures >> word;) {
    Index available = 0;
    if (word == "MemAvailable:" && figures >> available) {
      return std::min(available * kib, host_memory_limit());
    }
  }
  return host_memory_limit();
}

std::shared_ptr<void> allocate_host(Index bytes) {
  if (bytes == 0) return nullptr;
  constexpr Index huge_page = 2 * mib;
  const bool large = bytes >= 2 * huge_page;
  void* memory = nullptr;
  if ((large && bytes > host_memory_limit()) ||
      posix_memalign(&memory, large ? huge_page : 256, static_cast<std::size_t>(bytes)) != 0) {
    fail<MemoryError>("cannot allocate {} of host memory; this process can have {} in all",
                      describe_bytes(static_cast<double>(bytes)),
                      describe_bytes(static_cast<double>(host_memory_limit())));
  }
  // Only advice: without huge pages the memory works all the same.
  if (large) madvise(memory, static_cast<std::size_t>(bytes), MADV_HUGEPAGE);
  return {memory, std::free};
}

}  // namespace diatile::detail
