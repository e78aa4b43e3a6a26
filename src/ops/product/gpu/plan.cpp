// Each method that can do the problem makes a plan with an estimated time, and the least wins.
// Rates and overheads were fitted to diatile-bench on an H100 80GB HBM3.
#include "ops/product/gpu/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "core/fail.hpp"
#include "ops/product/gpu/split_layout.hpp"

namespace diatile::detail::gpu {
namespace {

constexpr double launch_seconds = 3e-6;
// For each multiprocessor: bytes, and FP64 tensor-core multiply-adds, a second.
constexpr double memory_rate = 2.9e12 / 132;
constexpr double tensor_rate = 59e12 / 2 / 132;

int tune(const char* name, int value) { const char* t = std::getenv(name); return t ? std::atoi(t) : value; } // TUNE

double real(Index count) { return static_cast<double>(count); }

// How fast a kernel gets through its items.
struct Pace {
  int resident;       // Items that a multiprocessor works on at once.
  double efficiency;  // Share of tensor_rate when it is full.
  int depth;          // Terms in one step along k.
  double overhead;    // Of an item, as a number of terms.
  double bandwidth;   // Share of memory_rate.
  double alone = 1;   // An item with a multiprocessor to itself runs this many times faster.
};

int shared_per_small_block(const cuda::Limits& limits) {
  return (limits.shared_per_block - 1024) / 2;
}

Schedule real_tiles(const Product& p, int rows, int columns) {
  return {p, rows / parts_of(p.type), columns / parts_of(p.type)};
}

class Planner {
 public:
  Planner(const Product& product, const Environment& environment)
      : p_(product), environment_(environment), limits_(environment.limits) {}

  [[nodiscard]] std::optional<Plan> plan(Method method) const {
    if (method == Method::portable) return portable();
    if (p_.k == 0) return std::nullopt;
    if (method == Method::cublas) return cublas();
    if (limits_.architecture != 90) return std::nullopt;
    if (method == Method::warp_16) return tiled(method, real_tiles(p_, 16, 16), {24, 0.25, warp_depth, 16, 0.95, 4});
    if (method == Method::warp_32) return tiled(method, real_tiles(p_, 32, 32), {12, 0.45, warp_depth, 16, 0.85, 2});
    if (!can_stage(p_)) return std::nullopt;
    if (method == Method::gram_slabs) return gram_slabs();
    if (method == Method::gram_stairs) return gram_stairs();
    if (method == Method::split_fp16) return split_fp16();
    return block_tiles(method);
  }

 private:
  [[nodiscard]] double memory_seconds(double bytes) const {
    return bytes / (memory_rate * limits_.multiprocessors);
  }

  [[nodiscard]] double operand_bytes() const {
    const auto members = [&](const Factor& f) { return f.batch_stride == 0 ? 1 : p_.batch; };
    const Index lines = members(p_.a) * p_.m + (p_.is_gram() ? 0 : members(p_.b) * p_.n);
    return real(lines) * real(p_.k) * p_.type.size;
  }

  [[nodiscard]] double output_bytes() const {
    return real(p_.batch * p_.m * p_.n) * p_.type.size * (p_.beta == 0.0 ? 1 : 2);
  }

  [[nodiscard]] double summing_seconds(const Product& p, const Schedule& schedule,
                                       const Pace& pace) const {
    const int parts = parts_of(p.type);
    const double terms = real(ceil_div(ceil_div(p.k, pace.depth), schedule.slabs) * pace.depth);
    const double item = (terms + pace.overhead) * schedule.tile_rows * schedule.tile_columns *
                        parts * parts / (tensor_rate * pace.efficiency);
    const double turns = std::max(real(ceil_div(schedule.items, limits_.multiprocessors)),
                                  pace.resident / pace.alone);
    return turns * item;
  }

  [[nodiscard]] double slab_seconds(const Product& p, Index slabs) const {
    return slabs == 1 ? 0 : launch_seconds + memory_seconds(real(partial_sum_bytes(p, slabs)) * 1.5);
  }

  // Cuts k into as many slabs as pays, within the workspace.
  [[nodiscard]] Schedule with_best_slabs(const Product& p, const Schedule& tiles, const Pace& pace,
                                         Index workspace) const {
    const Index resident = Index{limits_.multiprocessors} * pace.resident;
    const Index most = std::min(ceil_div(p.k, pace.depth), workspace / partial_sum_bytes(p, 1));
    Schedule best = tiles;
    double least = summing_seconds(p, tiles, pace);
    for (const double waves : {0.125, 0.25, 0.5, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0}) {
      const Index slabs = std::min(static_cast<Index>(waves * real(resident)) / tiles.items, most);
      if (slabs < 2) continue;
      const double seconds = summing_seconds(p, tiles.with_slabs(slabs), pace) + slab_seconds(p, slabs);
      if (seconds < least) {
        best = tiles.with_slabs(slabs);
        least = seconds;
      }
    }
    return best;
  }

  [[nodiscard]] std::optional<Plan> tiled(Method method, const Schedule& tiles,
                                          const Pace& pace) const {
    if (tiles.items > std::numeric_limits<int>::max()) return std::nullopt;
    Plan plan;
    plan.method = method;
    plan.schedule = with_best_slabs(p_, tiles, pace, environment_.workspace_limit);
    const Index slabs = plan.schedule.slabs;
    plan.workspace = slabs == 1 ? 0 : partial_sum_bytes(p_, slabs);
    const double moving = memory_seconds(operand_bytes() + output_bytes()) / pace.bandwidth;
    plan.seconds = launch_seconds + std::max(moving, summing_seconds(p_, plan.schedule, pace)) +
                   slab_seconds(p_, slabs);
    return plan;
  }

  static std::optional<Plan> faster(const std::optional<Plan>& first,
                                    const std::optional<Plan>& second) {
    return !first || (second && second->seconds < first->seconds) ? second : first;
  }

  [[nodiscard]] std::optional<Plan> portable() const {
    const int large = portable_tile(p_.type.is_complex());
    return faster(tiled(Method::portable, {p_, large, large}, {3, 0.25, portable_depth, 32, 0.5}),
                  tiled(Method::portable, {p_, 16, 16}, {12, 0.08, portable_depth, 16, 0.5, 2}));
  }

  [[nodiscard]] std::optional<Plan> block_tiles(Method method) const {
    const bool large = method == Method::block_128;
    const auto shaped = [&](int rows, int columns) {
      const Schedule tiles = real_tiles(p_, rows, columns);
      auto plan = tiled(method, tiles, large ? Pace{1, 0.92, 32, 48, 0.8} : Pace{2, 0.8, 32, 16, 0.95, 1.5});
      if (!plan) return plan;
      // Lines of 256 bytes along k keep memory at full speed, but three stages matter more.
      const int shared = large ? limits_.shared_per_block : shared_per_small_block(limits_);
      const Index slab = ceil_div(p_.k, plan->schedule.slabs);
      int depth = slab > 64 && slab < 512 ? 32 : tune("DEPTH", 256) / p_.type.real_part().size;
      depth = static_cast<int>(std::min<Index>(depth, round_up(slab, block_granule)));
      plan->staging = plan_staging(p_, plan->schedule, depth, shared);
      while (plan->staging.stages < 3 && depth > block_granule) {
        depth = round_up(depth / 2, block_granule);
        plan->staging = plan_staging(p_, plan->schedule, depth, shared);
      }
      return plan;
    };
    if (large) return shaped(128, 128);
    if (p_.part != Part::full) return shaped(64, 64);
    // A square reads the least for its sums, so another shape has to save a good share of them.
    const auto saves = [&](int rows, int columns) {
      return 4 * real_tiles(p_, rows, columns).tiles < 3 * real_tiles(p_, 64, 64).tiles;
    };
    if (saves(128, 32)) return shaped(128, 32);
    return saves(32, 128) ? shaped(32, 128) : shaped(64, 64);
  }

  [[nodiscard]] std::optional<Plan> gram_slabs() const {
    const Index real_columns = p_.n * parts_of(p_.type);
    if (!p_.is_gram() || p_.d.is_complex || real_columns > Index{8} * gram_widths.back()) {
      return std::nullopt;
    }
    const int blocks = *std::ranges::lower_bound(gram_widths, ceil_div(real_columns, 8));
    Plan plan;
    plan.method = Method::gram_slabs;
    const Schedule whole = real_tiles(p_, 8 * blocks, 8 * blocks);

    const int granule = gram_granule(blocks);
    const int row_bytes = 8 * blocks * p_.type.real_part().size;
    const int depth = static_cast<int>(
        round_up(std::min<Index>(tune("STAGE", 40) * kib / row_bytes, ceil_div(p_.k * p_.batch, limits_.multiprocessors)), granule));
    plan.staging = plan_staging(p_, whole, depth, limits_.shared_per_block, true);
    // The triangle is added up where the stages were.
    const int total_bytes = 8 * blocks * gram_total_pitch(blocks) * 8;
    plan.staging.barriers = std::max(plan.staging.barriers, total_bytes);

    const Index most = environment_.workspace_limit / partial_sum_bytes(p_, 1);
    if (most == 0) return std::nullopt;
    const int fragments = (blocks + 1) * (blocks + 1) / 4;
    const double row_seconds = std::max(fragments * 128 / tensor_rate, real(p_.n) * p_.type.size / memory_rate);
    plan.seconds = std::numeric_limits<double>::infinity();
    for (const int waves : {1, 2, 4}) {
      const Index slabs = std::clamp<Index>(Index{waves} * limits_.multiprocessors / p_.batch, 1,
                                            std::min(most, ceil_div(p_.k, depth)));
      const double block = 4e-6 + real(ceil_div(ceil_div(p_.k, depth), slabs) * depth) * row_seconds;
      const double seconds = launch_seconds + slab_seconds(p_, std::max<Index>(slabs, 2)) +
                             real(ceil_div(p_.batch * slabs, limits_.multiprocessors)) * block;
      if (seconds < plan.seconds) {
        plan.seconds = seconds;
        plan.schedule = whole.with_slabs(slabs);
      }
    }
    plan.workspace = partial_sum_bytes(p_, plan.schedule.slabs);
    return plan;
  }

  [[nodiscard]] std::optional<Plan> gram_stairs() const {
    if (!p_.is_gram() || p_.batch > 1 || p_.n * parts_of(p_.type) <= 128) return std::nullopt;
    const GramStairs parts(p_);
    Product triangle = parts.stairs;
    triangle.part = Part::lower;
    auto plan = Planner(triangle, environment_).block_tiles(Method::block_128);
    for (const Product& blocks : {parts.diagonal, parts.corner}) {
      if (blocks.n == 0) continue;
      const auto slabs = Planner(blocks, environment_).gram_slabs();
      if (!plan || !slabs) return std::nullopt;
      plan->seconds += slabs->seconds + launch_seconds;
    }
    if (plan) plan->method = Method::gram_stairs;
    return plan;
  }

  [[nodiscard]] double panel_count(const Product& panel) const {
    return real(p_.batch) / real(panel.batch) * real(p_.m) / real(panel.m) * real(p_.n) /
           real(panel.n) * real(p_.k) / real(panel.k);
  }

  [[nodiscard]] std::optional<Plan> split_fp16() const {
    if (p_.type.real_part() != f32) return std::nullopt;
    const auto shaped = [&](int rows, const Pace& pace) -> std::optional<Plan> {
      const Index limit = environment_.workspace_limit;
      const Index slabs = with_best_slabs(p_, real_tiles(p_, rows, unit_lines), pace, limit / 4).slabs;
      const auto bytes = [&](const Product& panel) { return SplitBuffers(panel, slabs, nullptr).bytes; };
      const auto panels = fit_panels(p_, limit, bytes);
      if (!panels) return std::nullopt;
      const Product panel = panels->first_of(p_);

      Plan plan;
      plan.method = Method::split_fp16;
      plan.panels = *panels;
      plan.schedule = real_tiles(panel, rows, unit_lines).with_slabs(slabs);
      plan.workspace = bytes(panel);
      const double split_bytes = real(SplitBuffers(panel, 1, nullptr).bytes);
      const double summing = std::max(summing_seconds(panel, plan.schedule, pace), memory_seconds(split_bytes));
      plan.seconds = panel_count(panel) * (8 * launch_seconds + memory_seconds(split_bytes * (p_.is_gram() ? 2.3 : 3.3)) +
                                           summing + slab_seconds(panel, slabs));
      return plan;
    };
    if (tune("ROWS", 0)) return shaped(tune("ROWS", 0), {1, 3.7, unit_depth, 256, 1}); // TUNE
    return faster(shaped(2 * unit_lines, {1, 3.7, unit_depth, 256, 1}),
                  shaped(unit_lines, {1, 3.3, unit_depth, 256, 1}));
  }

  [[nodiscard]] std::optional<Plan> cublas() const {
    const bool full = p_.part == Part::full;
    if (!environment_.has_cublas || (!full && std::min(p_.m, p_.n) <= largest_fused_triangle)) {
      return std::nullopt;
    }
    const auto whole = BlasPanel::of(p_);
    if (!whole) return std::nullopt;
    const Index reserved = cublas_workspace(environment_.workspace_limit);
    const auto bytes = [&](const Product& panel) { return whole->part(panel).bytes(); };
    const auto panels = fit_panels(whole->product, environment_.workspace_limit - reserved, bytes);
    if (!panels) return std::nullopt;
    const Product panel = panels->first_of(whole->product);

    Plan plan;
    plan.method = Method::cublas;
    plan.panels = *panels;
    plan.workspace = reserved + bytes(panel);
    const int parts = parts_of(p_.type);
    const double entries = real(p_.batch) * real(round_up(p_.m * parts, 32)) *
                           real(round_up(p_.n * parts, 32)) * (full ? 1 : 0.6);
    const double efficiency = p_.type.real_part() == f32 ? 0.86 : 1;
    const double summing = entries * real(p_.k + 32) / (tensor_rate * efficiency * limits_.multiprocessors);
    const double moving = memory_seconds(operand_bytes() + output_bytes()) / 0.75;
    const double calls = full ? 1 : 2 * real(std::min(p_.m, p_.n)) / largest_fused_triangle;
    plan.seconds = std::max(summing, moving) + 4 * launch_seconds * calls * panel_count(panel) +
                   memory_seconds(2 * real(bytes(panel)) * panel_count(panel));
    return plan;
  }

  const Product& p_;
  const Environment& environment_;
  const cuda::Limits& limits_;
};

}  // namespace

Plan choose_plan(const Product& product, const Environment& environment) {
  const Planner planner(product, environment);
  if (environment.forced) {
    if (const auto plan = planner.plan(*environment.forced)) return *plan;
  }
  std::optional<Plan> best;
  for (std::size_t method = 0; method < method_names.size(); ++method) {
    const auto plan = planner.plan(static_cast<Method>(method));
    if (plan && (!best || plan->seconds < best->seconds)) best = plan;
  }
  if (!best) fail("a {}×{} product has too many tiles for one GPU", product.m, product.n);
  return *best;
}

GramStairs::GramStairs(const Product& gram) {
  const Index side = 128 / parts_of(gram.type);
  const Index whole = gram.n / side * side;
  diagonal = gram.block(0, side, 0, side);
  diagonal.batch = gram.n / side;
  diagonal.a.batch_stride = diagonal.b.batch_stride = side * gram.b.outer_stride;
  diagonal.d.batch_stride = 0;
  diagonal.c.batch_stride = side * (gram.c.row_stride + gram.c.column_stride);
  corner = gram.block(whole, gram.n - whole, whole, gram.n - whole);
  stairs = gram.block(side, gram.n - side, 0, round_up(gram.n, side) - side);
}

Schedule split_schedule(const Product& panel, const Plan& plan) {
  return Schedule(panel, plan.schedule.tile_rows, plan.schedule.tile_columns)
      .with_slabs(std::min(plan.schedule.slabs, ceil_div(panel.k, unit_depth)));
}

Plan repair_plan(const Product& panel, Index slabs, const cuda::Limits& limits) {
  Plan plan;
  plan.method = Method::block_64;
  plan.schedule = real_tiles(panel, 64, 64).with_slabs(slabs);
  // The same depth puts the same terms in each slab.
  plan.staging = plan_staging(panel, plan.schedule, unit_depth, shared_per_small_block(limits));
  return plan;
}

std::string to_string(const Plan& plan) {
  std::string text(method_names.at(static_cast<std::size_t>(plan.method)));
  const Schedule& s = plan.schedule;
  if (plan.panels.side > 0) {
    text += fmt::format(", panels of {} × {}² × {} terms", plan.panels.members, plan.panels.side,
                        plan.panels.terms);
  }
  if (s.items > 0) {
    text += fmt::format(", {} tiles of {}×{} in {} slabs", s.tiles, s.tile_rows, s.tile_columns, s.slabs);
  }
  if (plan.staging.stages > 0) {
    text += fmt::format(", {} stages of {} terms", plan.staging.stages, plan.staging.depth);
  }
  return fmt::format("{}, {} of workspace, about {:.3g} ms", text,
                     describe_bytes(real(plan.workspace)), plan.seconds * 1e3);
}

}  // namespace diatile::detail::gpu
