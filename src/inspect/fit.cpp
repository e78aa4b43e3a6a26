#include "inspect/fit.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "diatile/cuda/detail/misfit.hpp"

namespace diatile::inspect {
namespace {

namespace launches = detail::launches;
using launches::Sides;

constexpr int warp = 32;
constexpr int portable_cluster = 8;
constexpr int largest_cluster = 16;
constexpr std::int64_t largest_stack = 512 * 1024;

Sides sides_of(const Dim3& sides) { return {sides.x, sides.y, sides.z}; }

int threads_allowed_by(int registers, int gpu) {
  return launches::threads_that_registers_allow({.registers = registers,
                                                 .max_threads = 0,
                                                 .static_shared_bytes = 0,
                                                 .registers_per_block = registers_per_block(gpu),
                                                 .shared_per_block = 0});
}

int registers_that_fit(std::int64_t threads, int gpu) {
  int registers = most_registers;
  while (threads_allowed_by(registers, gpu) < threads) --registers;
  return registers;
}

// Shortens the longest side first, which keeps a square block nearly square.
Dim3 shrunk(const Dim3& block, int threads) {
  Sides sides = sides_of(block);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    sides[axis] = std::min(sides[axis], launches::largest_block[axis]);
  }
  // From the back, so that a tie leaves x, along which warps run, the longer.
  while (sides[0] * sides[1] * sides[2] > threads)
    --*std::max_element(sides.rbegin(), sides.rend());
  return {sides[0], sides[1], sides[2]};
}

class Judge {
 public:
  Judge(const Entry& kernel, int gpu, const KernelsOptions& options,
        std::vector<std::string>& notes)
      : kernel_(kernel),
        gpu_(gpu),
        limits_(limits_of(gpu)),
        options_(options),
        // A kernel with __block_size__ is launched with a placeholder.
        block_(kernel.grid_counts_clusters && kernel.required_block && options.block == Dim3{}
                   ? *kernel.required_block
                   : *options.block),
        threads_(volume(block_)),
        static_shared_(kernel.shared_bytes.value_or(0)),
        notes_(notes) {}

  KernelLaunch verdict() {
    kernel_.required_block ? check_required_block() : check_block();
    check_grid();
    check_cluster();
    check_shared();
    if (kernel_.stack_bytes > largest_stack) {
      refuse("stack",
             fmt::format("a stack of {} bytes does not fit one thread; at most {} do",
                         *kernel_.stack_bytes, largest_stack),
             "move its large local arrays to global memory");
    }
    if (!launch_.exhausted.empty()) {
      launch_.fits = false;
    } else if (doubts_.empty()) {
      launch_.fits = true;
      if (limits_ != nullptr && !kernel_.registers_may_grow) find_occupancy();
    } else {
      notes_.insert(notes_.end(), doubts_.begin(), doubts_.end());
    }
    return launch_;
  }

 private:
  void refuse(const char* resource, const std::string& problem, const std::string& remedy) {
    launch_.exhausted.emplace_back(resource);
    launch_.problem += (launch_.problem.empty() ? "" : ". Also, ") + problem;
    launch_.remedy += (launch_.remedy.empty() ? "" : ". Also, ") + remedy;
  }

  [[nodiscard]] launches::Resources resources() const {
    return {kernel_.registers.value_or(0), max_threads(kernel_, gpu_),
            static_cast<std::size_t>(static_shared_), registers_per_block(gpu_),
            static_cast<std::size_t>(std::max<std::int64_t>(
                limits_ != nullptr ? limits_->opt_in_bytes() : 0, static_shared_))};
  }

  void check_required_block() {
    if (block_ == *kernel_.required_block) return;
    const std::string required = to_string(*kernel_.required_block);
    launch_.largest_block = kernel_.required_block;
    refuse("required_block",
           fmt::format("the kernel takes blocks of exactly {} threads, not {}", required,
                       to_string(block_)),
           fmt::format("launch {} threads, or change its __block_size__ or .reqntid", required));
  }

  void check_block() {
    const int most = max_threads(kernel_, gpu_);
    const std::string too_many = launches::explain_threads(sides_of(block_), resources());
    const std::string too_long =
        launches::explain_side("block", "threads", sides_of(block_), 1, launches::largest_block);
    if (too_many.empty() && too_long.empty()) {
      check_unknown_registers();
      return;
    }
    launch_.largest_block = shrunk(block_, most);
    const std::string smaller = fmt::format("launch {} threads", to_string(*launch_.largest_block));
    if (too_many.empty()) {
      refuse("block", too_long, smaller + ", or exchange the axes");
    } else if (threads_ > launches::most_threads) {
      refuse("threads", too_many,
             smaller + " in more blocks, since no GPU takes over 1024 threads in one");
    } else {
      const bool is_bounded = kernel_.launch_bounds && threads_ > *kernel_.launch_bounds;
      refuse(is_bounded ? "launch_bounds" : "registers", too_many, smaller + ", or " + bounds());
    }
  }

  [[nodiscard]] std::string bounds() const {
    const int registers = registers_that_fit(threads_, gpu_);
    const bool has_limit = !kernel_.launch_bounds && kernel_.register_limit < most_registers;
    std::string words = fmt::format("declare the kernel __launch_bounds__({}){}", threads_,
                                    has_limit ? " in place of any __maxnreg__" : "");
    if (kernel_.registers.value_or(0) <= registers) return words;
    words += fmt::format(", which holds it to {} registers and may make it spill", registers);
    // Bounds alone would end in a compiler's error about the callee's "regcount".
    if (!kernel_.calls_functions) return words;
    return fmt::format("{}; with -rdc, also compile what it calls with -maxrregcount={}", words,
                       registers);
  }

  // The compiler and the linker both keep to launch bounds and to a limit on registers.
  void check_unknown_registers() {
    if (!kernel_.registers_may_grow) return;
    if (kernel_.launch_bounds) {
      notes_.emplace_back("its registers are not yet known, but its launch bounds make them fit");
    } else if (threads_ <= threads_allowed_by(kernel_.register_limit, gpu_)) {
      notes_.push_back(fmt::format("its registers are not yet known, but even {} would fit",
                                   kernel_.register_limit));
    } else {
      doubts_.push_back(
          fmt::format("the block fits only if the kernel ends up with at most {} registers; "
                      "__launch_bounds__({}) would make sure",
                      registers_that_fit(threads_, gpu_), threads_));
    }
  }

  void check_grid() {
    if (!options_.grid) return;
    const std::string problem = launches::explain_side("grid", "blocks", sides_of(*options_.grid),
                                                       1, launches::largest_grid);
    if (problem.empty()) return;
    refuse("grid", problem,
           options_.grid->x > launches::largest_grid[0]
               ? "let each block loop over several pieces of the work"
               : "put the long side along x, or let each block loop over several pieces");
  }

  void check_cluster() {
    if (!kernel_.cluster) return;
    const Dim3& cluster = *kernel_.cluster;
    const std::int64_t blocks = volume(cluster);
    if (blocks > largest_cluster) {
      refuse("cluster", fmt::format("{} blocks do not fit one cluster", blocks),
             fmt::format("use clusters of at most {} blocks", portable_cluster));
    } else if (blocks > portable_cluster && !options_.opt_in) {
      refuse(
          "cluster", fmt::format("clusters of over {} blocks need an opt-in", portable_cluster),
          "call cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1)");
    } else if (blocks > portable_cluster) {
      doubts_.push_back(fmt::format("only some GPUs take clusters of {} blocks", blocks));
    }
    if (!options_.grid || kernel_.grid_counts_clusters) return;
    const Dim3& grid = *options_.grid;
    if (grid.x % cluster.x == 0 && grid.y % cluster.y == 0 && grid.z % cluster.z == 0) return;
    refuse("cluster",
           fmt::format("a grid of {} blocks is not made of whole clusters of {}", to_string(grid),
                       to_string(cluster)),
           "round each side of the grid up to a multiple of the cluster's");
  }

  void check_shared() {
    const std::int64_t dynamic = options_.shared;
    if (dynamic == 0) return;
    if (kernel_.shared_may_grow) {
      doubts_.emplace_back("shared variables outside the kernel may leave too little room");
    }
    const std::int64_t room = std::max<std::int64_t>(default_shared_bytes - static_shared_, 0);
    if (dynamic <= room) return;
    const std::string too_much =
        limits_ != nullptr ? launches::explain_shared(dynamic, resources()) : "";
    if (!too_much.empty()) {
      refuse("shared_memory", too_much,
             fmt::format("use smaller tiles, since no opt-in gives a block over {} bytes on sm_{}",
                         limits_->opt_in_bytes(), gpu_));
    } else if (!options_.opt_in) {
      refuse("shared_memory",
             fmt::format(
                 "{} bytes of dynamic shared memory{} need an opt-in; without it at most "
                 "{} fit",
                 dynamic,
                 static_shared_ == 0 ? "" : fmt::format(" beside {} static", static_shared_), room),
             fmt::format("call cudaFuncSetAttribute(kernel, "
                         "cudaFuncAttributeMaxDynamicSharedMemorySize, {}) before the launch",
                         dynamic));
    } else if (limits_ == nullptr) {
      doubts_.push_back(fmt::format("the shared memory of sm_{} is not known", gpu_));
    }
  }

  void find_occupancy() {
    const int warps = static_cast<int>((std::min<std::int64_t>(threads_, 1024) + warp - 1) / warp);
    const std::int64_t granule = limits_->shared_granule();
    const std::int64_t shared =
        (static_shared_ + options_.shared + limits_->reserved_bytes() + granule - 1) / granule *
        granule;
    const int barriers = limits_->barriers == 0 ? 0 : kernel_.barriers.value_or(0);
    struct Bound {
      std::int64_t blocks;
      const char* name;
    };
    const std::array<Bound, 5> bounds{{
        {limits_->threads / warp / warps, "warps"},
        {limits_->blocks, "blocks"},
        {threads_allowed_by(kernel_.registers.value_or(0), gpu_) / warp / warps, "registers"},
        {shared == 0 ? INT_MAX : limits_->shared_kib * 1024 / shared, "shared_memory"},
        {barriers == 0 ? INT_MAX : limits_->barriers / barriers, "barriers"},
    }};
    const Bound tightest = std::ranges::min(bounds, {}, &Bound::blocks);
    launch_.blocks_per_multiprocessor = static_cast<int>(tightest.blocks);
    launch_.occupancy = static_cast<double>(tightest.blocks * warps * warp) / limits_->threads;
    launch_.limited_by = tightest.name;
  }

  const Entry& kernel_;
  int gpu_;
  const Limits* limits_;
  const KernelsOptions& options_;
  Dim3 block_;
  std::int64_t threads_, static_shared_;
  std::vector<std::string>& notes_;
  std::vector<std::string> doubts_;
  KernelLaunch launch_;
};

}  // namespace

int max_threads(const Entry& kernel, int gpu) {
  return static_cast<int>(std::min<std::int64_t>(
      {launches::most_threads, threads_allowed_by(kernel.registers.value_or(0), gpu),
       kernel.launch_bounds.value_or(INT_MAX),
       kernel.required_block ? volume(*kernel.required_block) : INT_MAX}));
}

KernelLaunch judge(const Entry& kernel, int gpu, const KernelsOptions& options,
                   std::vector<std::string>& notes) {
  return Judge(kernel, gpu, options, notes).verdict();
}

std::string to_string(const Dim3& sides) { return launches::describe_sides(sides_of(sides)); }

}  // namespace diatile::inspect
