#include "cli/launcher.hpp"

#include <dlfcn.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "core/fail.hpp"

namespace diatile::cli {
namespace {

std::optional<int> number_in(const char* variable) {
  const char* const value = std::getenv(variable);
  const std::string_view text = value == nullptr ? "" : value;
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return {};
  return number;
}

[[noreturn]] void refuse_launch(std::string_view cause) {
  detail::fail(
      "this is one of several ranks, but {}; start one process, or set DIATILE_ALONE=1 if each has "
      "a job of its own",
      cause);
}

// Beside the program, as in a build, or where it is installed.
std::filesystem::path plugin_path() {
  std::error_code ignored;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const char* const place : {".", DIATILE_PLUGIN_FOLDER}) {
    auto path = folder / place / "diatile-mpi.so";
    if (std::filesystem::exists(path, ignored)) return path;
  }
  refuse_launch("diatile was built without MPI (there is no diatile-mpi.so)");
}

}  // namespace

std::optional<Launch> find_launch() {
  if (number_in("DIATILE_ALONE").value_or(0) != 0) return {};
  // Slurm's come last, since under mpirun they are of its daemons. Only srun sets those of a step.
  constexpr std::array<std::array<const char*, 2>, 3> launchers{
      {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
       {"PMI_RANK", "PMI_SIZE"},
       {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}};
  for (const auto& [rank_variable, size_variable] : launchers) {
    const std::optional<int> rank = number_in(rank_variable);
    const std::optional<int> size = number_in(size_variable);
    if (rank && size) return *size > 1 ? std::optional(Launch{*rank, size}) : std::nullopt;
  }
  if (const std::optional<int> rank = number_in("PMIX_RANK")) return Launch{*rank, {}};
  return {};
}

std::unique_ptr<World> start_world(const Launch& launch, const std::function<void()>& poll) {
  // Global, since MPI's own plugins expect to find its symbols.
  void* const plugin = dlopen(plugin_path().c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* const entry = plugin == nullptr ? nullptr : dlsym(plugin, "diatile_start_world");
  if (entry == nullptr) refuse_launch(fmt::format("MPI cannot be loaded ({})", dlerror()));
  std::unique_ptr<World> world(reinterpret_cast<decltype(&diatile_start_world)>(entry)(poll));
  // Under another MPI's launcher, each rank believes that it is the only one.
  const int size = world->team().size();
  if (size == launch.size.value_or(size) && launch.rank < size) return world;
  refuse_launch(fmt::format(
      "the MPI that diatile was built with finds {}, so this launcher is not its own", size));
}

}  // namespace diatile::cli
