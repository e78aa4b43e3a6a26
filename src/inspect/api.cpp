#include <algorithm>

#include "diatile/kernels.hpp"
#include "inspect/containers.hpp"
#include "inspect/fit.hpp"
#include "inspect/report.hpp"

namespace diatile {
namespace {

using detail::fail;

void check_sides(std::string_view name, const std::optional<Dim3>& sides) {
  if (sides && std::min({sides->x, sides->y, sides->z}) < 1) {
    fail("kernels: {} is {}, but each side must be at least 1", name, inspect::to_string(*sides));
  }
}

void check(const KernelsOptions& options) {
  check_sides("block", options.block);
  check_sides("grid", options.grid);
  if (options.shared < 0) fail("kernels: shared is {}, but cannot be negative", options.shared);
  if (!options.block && (options.grid || options.shared != 0 || options.opt_in)) {
    fail("kernels: a grid, shared memory or an opt-in is part of a launch; give its block too");
  }
  if (options.exact && options.expect.empty()) fail("kernels: exact needs a name to expect");
  if (std::ranges::count(options.expect, "") > 0) fail("kernels: a name to expect is empty");
  if (!options.arch.empty()) inspect::parse_gpu(options.arch);
}

}  // namespace

KernelReport kernels(const std::string& path, const KernelsOptions& options) {
  check(options);
  std::vector<inspect::Source> sources;
  sources.reserve(options.source.size());
  for (const std::string& source : options.source) {
    sources.push_back(inspect::read_source(source, path));
  }
  return inspect::report_on(inspect::open_file(path), sources, options);
}

}  // namespace diatile
