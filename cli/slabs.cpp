#include "cli/slabs.hpp"

#include <fstream>

#include "cli/options.hpp"
#include "core/arithmetic.hpp"

namespace diatile::cli {

Option memory_option(std::optional<std::string>& target) {
  return {"--memory", "SIZE", "Work through .npy files in slabs, within this much, as in 4G",
          &target};
}

Settings with_memory(Settings settings, const std::optional<std::string>& text) {
  settings.memory_limit = parse_bytes("--memory", text, "512M or 4G");
  if (text && settings.memory_limit < 32 * detail::mib) {
    io::fail("--memory is {}, but must be at least 32M", io::excerpt(*text));
  }
  return settings;
}

std::size_t workspace_within(Index memory_limit) {
  const std::size_t usual = ContextOptions{}.workspace_limit;
  return memory_limit == 0 ? usual : std::min<std::size_t>(usual, memory_limit / 8);
}

double resident_bytes() {
  double pages = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE));
}

Index bytes_for_whole_arrays(Index memory_limit, double taken) {
  // The rest is for the workspace and the slabs.
  return static_cast<Index>(std::max(0.0, 0.75 * static_cast<double>(memory_limit) - taken));
}

Index bytes_for_slabs(Index memory_limit, double taken) {
  if (memory_limit == 0) return 0;
  const auto limit = static_cast<double>(memory_limit);
  taken += static_cast<double>(workspace_within(memory_limit));
  // The rest is for the code, and the buffers of BLAS, that the work has yet to touch.
  const double left = 0.6 * (limit - taken);
  if (left >= 2 * detail::mib) return static_cast<Index>(left);
  io::fail<MemoryError>("--memory is {}, but the job holds {} before its first slab",
                        detail::describe_bytes(limit), detail::describe_bytes(taken));
}

}  // namespace diatile::cli
