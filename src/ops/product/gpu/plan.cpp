// Each method that can do the problem makes a plan, and the one with the least estimate wins.
#include "ops/product/gpu/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/fail.hpp"
#include "ops/product/gpu/cost.hpp"
#include "ops/product/gpu/split_layout.hpp"

// NOLINTBEGIN(misc-no-recursion): a triangle's estimate is the sum of its smaller parts'.
namespace diatile::detail::gpu {
namespace {

using MaybePlan = std::optional<Plan>;

// It has not been timed past here, where storing is a small part of the work.
constexpr Index longest_short_sum = 512;

// Each panel costs two launches and rounds c once more. GEMM cuts it again, so a few suffice.
constexpr Index most_panels_for_accuracy = 8;

int shared_per_small_block(const cuda::Limits& limits) {
  return (limits.shared_per_block - 1024) / 2;
}

// The items that the whole GPU works on at once.
Index resident_on(const cuda::Limits& limits, Method method) {
  return Index{limits.multiprocessors} * resident_items(method);
}

// Tiles of that many real numbers each way.
Schedule real_tiles(const Product& p, int rows, int columns) {
  return {p, rows / parts_of(p.type), columns / parts_of(p.type)};
}

MaybePlan faster(const MaybePlan& first, const MaybePlan& second) {
  return !first || (second && second->seconds < first->seconds) ? second : first;
}

class Planner {
 public:
  Planner(const Product& product, const Environment& environment, Method method)
      : p_(product), environment_(environment), method_(method), cost_(product, method, limits()) {}

  [[nodiscard]] MaybePlan plan() const {
    if (method_ == Method::portable) {
      const int large = portable_tile(p_.type.is_complex());
      return faster(tiled({p_, large, large}, portable_depth), tiled({p_, 16, 16}, portable_depth));
    }
    if (p_.k == 0) return std::nullopt;
    if (method_ == Method::cublas) return cublas();
    if (!limits().runs_hopper_kernels()) return std::nullopt;
    if (method_ == Method::warp_16) return tiled(real_tiles(p_, 16, 16), warp_depth);
    if (method_ == Method::warp_32) return tiled(real_tiles(p_, 32, 32), warp_depth);
    if (method_ == Method::short_sums) return short_sums();
    if (!can_stage(p_)) return std::nullopt;
    if (method_ == Method::gram_slabs) return gram_slabs();
    if (method_ == Method::gram_stairs) return gram_stairs();
    if (method_ == Method::split_fp16)
      return faster(split_fp16(2 * unit_lines), split_fp16(unit_lines));
    return block_tiles();
  }

 private:
  [[nodiscard]] const cuda::Limits& limits() const { return environment_.limits; }

  // How many times c would fit into the tiles that cuBLAS's GEMM works on at once.
  [[nodiscard]] double vendor_room() const {
    const Index parts = parts_of(p_.type);
    return limits().multiprocessors * 192.0 * 128 /
           static_cast<double>(p_.batch * p_.m * p_.n * parts * parts);
  }

  // A sum of k positive terms in s slabs is off by up to 1.2·√k / s roundoffs. To stay within twice
  // GEMM's error, it is cut at least half as finely as there, or else until that is under 16.
  // GEMM cuts short sums only for a small c, and long ones also to even out its waves of tiles.
  // The limits come from its errors on 3500 random shapes, with CUDA 13.0 on an H200.
  [[nodiscard]] Index slabs_to_match_gemm() const {
    const Index terms = p_.k * parts_of(p_.type);
    const double room = vendor_room();
    if (room < (terms < 640 ? 8 : 0.25)) return 1;
    const Index filling = std::max<Index>(static_cast<Index>(room), 1);
    const auto ample = 1 + static_cast<Index>(1.2 * std::sqrt(static_cast<double>(terms)) / 16);
    return std::min(filling + std::min(terms / 2048, filling + 4), ample);
  }

  [[nodiscard]] Index slabs_for_accuracy(const Schedule& tiles) const {
    if (p_.type.real_part() == f32) return 1;
    const Index slabs = slabs_to_match_gemm();
    if (method_ != Method::gram_slabs) return slabs;
    // Its teams share each slab, which cuts it again.
    return ceil_div(slabs, gram_teams(tiles.tile_columns * parts_of(p_.type) / 8));
  }

  // These tiles, with k cut into as many slabs of `depth` or more as pays.
  [[nodiscard]] MaybePlan tiled(const Schedule& tiles, int depth, int workspace_share = 1) const {
    if (tiles.items > std::numeric_limits<int>::max()) return std::nullopt;
    const Index room = environment_.workspace_limit / workspace_share / partial_sum_bytes(p_, 1);
    const Index most = std::max<Index>(std::min(ceil_div(p_.k, depth), room), 1);
    const Index least = std::clamp<Index>(slabs_for_accuracy(tiles), 1, most);
    const Index resident = resident_on(limits(), method_);
    Plan plan{.method = method_, .seconds = std::numeric_limits<double>::infinity()};
    Index tried = 0;
    for (const Index eighths : {0, 1, 2, 4, 8, 16, 24, 32, 48, 64}) {
      const Index slabs = std::clamp(resident * eighths / 8 / tiles.items, least, most);
      if (std::exchange(tried, slabs) == slabs) continue;
      const Schedule schedule = tiles.with_slabs(slabs);
      if (const double seconds = cost_.of_tiles(schedule); seconds < plan.seconds) {
        plan.schedule = schedule;
        plan.workspace = slabs == 1 ? 0 : partial_sum_bytes(p_, slabs);
        plan.seconds = seconds;
      }
    }
    return plan;
  }

  // It never cuts k, and moves each entry of c whole.
  [[nodiscard]] MaybePlan short_sums() const {
    const Schedule tiles = real_tiles(p_, short_sums_tile, short_sums_tile);
    const bool is_aligned = reinterpret_cast<std::uintptr_t>(p_.c.data) % p_.type.size == 0;
    if (!is_aligned || p_.k > longest_short_sum || slabs_for_accuracy(tiles) > 1 ||
        tiles.items > std::numeric_limits<int>::max()) {
      return std::nullopt;
    }
    // A block waits for c before it sums, which the other kernels overlap.
    const double waiting = p_.beta == 0.0 ? 1 : 1.5;
    return Plan{.method = method_, .schedule = tiles, .seconds = waiting * cost_.of_tiles(tiles)};
  }

  [[nodiscard]] Schedule small_block_tiles() const {
    const Schedule squares = real_tiles(p_, 64, 64);
    if (p_.part != Part::full) return squares;
    // A square reads the least for its sums, so another shape has to save a good share of them.
    for (const Schedule& oblongs : {real_tiles(p_, 128, 32), real_tiles(p_, 32, 128)}) {
      if (4 * oblongs.tiles < 3 * squares.tiles) return oblongs;
    }
    return squares;
  }

  [[nodiscard]] MaybePlan block_tiles() const {
    constexpr int best_depth = 32;
    const bool large = method_ == Method::block_128;
    auto plan = tiled(large ? real_tiles(p_, 128, 128) : small_block_tiles(), best_depth);
    if (!plan) return plan;
    const Schedule& schedule = plan->schedule;
    const int shared = large ? limits().shared_per_block : shared_per_small_block(limits());
    plan->staging = plan_staging(p_, schedule, best_depth, shared);
    if (plan->staging.stages < 3 || p_.k <= block_granule) {
      plan->staging = plan_staging(p_, schedule, block_granule, shared);
    }

    // Multiprocessors get unequal shares of the bandwidth. Where that is the limit, short-lived
    // blocks let the GPU even out the work, which gains a tenth over blocks that stay.
    const Index item_bytes = (Index{schedule.tile_rows + schedule.tile_columns} * p_.k +
                              Index{schedule.tile_rows} * schedule.tile_columns) *
                             p_.type.size;
    plan->blocks = plan->wave = std::min(schedule.items, resident_on(limits(), method_));
    if (!large && cost_.is_memory_bound(schedule)) {
      // Each block loads a resident operand anew, so it should then live longer.
      const bool has_resident = plan->staging.a.resident || plan->staging.b.resident;
      const Index items = ceil_div((has_resident ? 384 : 192) * kib, item_bytes);
      plan->blocks = round_up(ceil_div(schedule.items, items), plan->wave);
    }
    return plan;
  }

  [[nodiscard]] MaybePlan gram_slabs() const {
    const Index real_columns = p_.n * parts_of(p_.type);
    if (!p_.is_gram() || p_.d.is_complex || real_columns > Index{8} * gram_widths.back()) {
      return std::nullopt;
    }
    const int blocks = *std::ranges::lower_bound(gram_widths, ceil_div(real_columns, 8));
    const int granule = gram_granule(blocks);
    auto plan = tiled(real_tiles(p_, 8 * blocks, 8 * blocks), granule);
    if (!plan) return plan;

    constexpr Index stage_bytes = 40 * kib;
    const Index rows = std::min(stage_bytes / (Index{8} * blocks * p_.type.real_part().size),
                                ceil_div(p_.k, plan->schedule.slabs));
    plan->staging = plan_staging(p_, plan->schedule, static_cast<int>(round_up(rows, granule)),
                                 limits().shared_per_block, true);
    // The triangle is added up where the stages were.
    const int total_bytes = 8 * blocks * gram_total_pitch(blocks) * 8;
    plan->staging.barriers = std::max(plan->staging.barriers, total_bytes);
    return plan;
  }

  [[nodiscard]] MaybePlan gram_stairs() const {
    if (!p_.is_gram() || p_.batch > 1 || p_.n * parts_of(p_.type) <= 128) return std::nullopt;
    const GramStairs parts(p_);
    Product triangle = parts.stairs;
    triangle.part = Part::lower;
    auto plan = Planner(triangle, environment_, Method::block_128).plan();
    if (!plan) return plan;
    plan->method = method_;
    plan->seconds += cost_.of_mirror();
    for (const Product& blocks : {parts.diagonal, parts.corner}) {
      if (blocks.n == 0) continue;
      const auto slabs = Planner(blocks, environment_, Method::gram_slabs).gram_slabs();
      if (!slabs) return std::nullopt;
      plan->seconds += slabs->seconds;
    }
    return plan;
  }

  static double count_of(const Product& whole, const Product& panel) {
    const auto cuts = [](Index all, Index piece) {
      return static_cast<double>(ceil_div(all, piece));
    };
    const double blocks = cuts(whole.m, panel.m) * cuts(whole.n, panel.n);
    return cuts(whole.batch, panel.batch) * blocks * cuts(whole.k, panel.k);
  }

  [[nodiscard]] MaybePlan split_fp16(int rows) const {
    if (p_.type.real_part() != f32) return std::nullopt;
    auto plan = tiled(real_tiles(p_, rows, unit_lines), 4 * unit_depth, 4);
    if (!plan) return plan;
    const Index slabs = plan->schedule.slabs;
    const auto bytes = [&](const Product& panel) {
      return SplitBuffers(panel, slabs, nullptr).bytes;
    };
    const auto panels = fit_panels(p_, environment_.workspace_limit, bytes);
    if (!panels) return std::nullopt;

    const Product panel = panels->first_of(p_);
    plan->panels = *panels;
    plan->schedule = split_schedule(panel, *plan);
    plan->workspace = bytes(panel);
    plan->seconds = count_of(p_, panel) * Cost(panel, method_, limits()).of_tiles(plan->schedule) +
                    cost_.of_mirror();
    return plan;
  }

  [[nodiscard]] MaybePlan cublas() const {
    const auto whole = environment_.has_cublas ? BlasPanel::of(p_) : std::nullopt;
    if (!whole) return std::nullopt;
    if (p_.part == Part::full) return cublas_panels(*whole);

    const Index side = std::min(p_.m, p_.n);
    if (side <= largest_fused_triangle) return std::nullopt;
    // SYRKX never cuts k, so it cannot fill the GPU with a long sum and a small c.
    const bool needs_few_cuts = vendor_room() < 2 || slabs_to_match_gemm() == 1;
    MaybePlan rank_k = whole->is_rank_k() && needs_few_cuts ? cublas_panels(*whole) : std::nullopt;
    if (rank_k && rank_k->panels.rows < side) rank_k = std::nullopt;
    // Hopper's own kernels beat the halves at every size.
    if (limits().runs_hopper_kernels() && (rank_k || environment_.forced != method_)) return rank_k;

    const TriangleHalves halves(p_);
    const double seconds = choose_plan(halves.rectangle, environment_).seconds +
                           2 * choose_plan(halves.first, environment_).seconds + cost_.of_mirror();
    return faster(rank_k, Plan{.method = method_, .seconds = seconds});
  }

  [[nodiscard]] MaybePlan cublas_panels(const BlasPanel& whole) const {
    const Index reserved = cublas_workspace(environment_.workspace_limit);
    const auto bytes = [&](const Product& panel) { return whole.part(panel).bytes(); };
    // Complex GEMM has small tiles, so narrow panels cost it less than extra passes over c do.
    const Cuts cuts = p_.part != Part::full
                          ? Cuts{}
                          : Cuts{whole.a.has_value(), whole.b.has_value(),
                                 p_.type.is_complex() ? 8192 : Cuts{}.ample_terms};
    auto panels = fit_panels(whole.product, environment_.workspace_limit - reserved, bytes, cuts);
    if (!panels) return std::nullopt;
    // SYRKX does not cut k, and GEMM may cut the panels of one matrix less finely than its whole.
    if (p_.batch == 1 && (p_.part != Part::full || panels->terms < p_.k)) {
      const Index pieces = std::min(slabs_to_match_gemm(), most_panels_for_accuracy);
      panels->terms = std::min(panels->terms, round_up(ceil_div(p_.k, pieces), 64));
    }
    const Product panel = panels->first_of(whole.product);
    const double each = Cost(panel, method_, limits()).of_gemm(bytes(panel));
    return Plan{.method = method_,
                .panels = *panels,
                .workspace = reserved + bytes(panel),
                .seconds = count_of(whole.product, panel) * each + cost_.of_mirror()};
  }

  const Product& p_;
  const Environment& environment_;
  Method method_;
  Cost cost_;
};

}  // namespace

Plan choose_plan(const Product& product, const Environment& environment) {
  if (environment.forced) {
    if (const auto plan = Planner(product, environment, *environment.forced).plan()) return *plan;
  }
  MaybePlan best;
  // Quickest to start first, because planning the others can take longer than a small product.
  for (const Method method :
       {Method::warp_16, Method::warp_32, Method::short_sums, Method::block_64, Method::gram_slabs,
        Method::block_128, Method::portable, Method::cublas, Method::gram_stairs,
        Method::split_fp16}) {
    if (best && method == Method::portable) continue;  // Hopper's own kernels are quicker.
    if (best && best->seconds <= Cost(product, method, environment.limits).least()) continue;
    best = faster(best, Planner(product, environment, method).plan());
  }
  if (!best) fail("a {}×{} product has too many tiles for one GPU", product.m, product.n);
  return *best;
}

TriangleHalves::TriangleHalves(const Product& p) {
  const Index side = std::min(p.m, p.n);
  const Index half = round_up(side / 2, 128);
  first = p.block(0, half, 0, half);
  rectangle = p.block(half, p.m - half, 0, half);
  second = p.block(half, p.m - half, half, side - half);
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
  plan.blocks = plan.wave = std::min(plan.schedule.items, resident_on(limits, plan.method));
  // The same depth puts the same terms in each slab.
  plan.staging = plan_staging(panel, plan.schedule, unit_depth, shared_per_small_block(limits));
  return plan;
}

std::string to_string(const Plan& plan) {
  std::string text(method_names.at(static_cast<std::size_t>(plan.method)));
  const Schedule& s = plan.schedule;
  if (plan.panels.terms > 0) {
    text += fmt::format(", panels of {} × {}×{} × {} terms", plan.panels.members, plan.panels.rows,
                        plan.panels.columns, plan.panels.terms);
  }
  if (s.items > 0) {
    text += fmt::format(", {} tiles of {}×{} in {} slabs", s.tiles, s.tile_rows, s.tile_columns,
                        s.slabs);
  }
  if (plan.staging.stages > 0) {
    text += fmt::format(", {} stages of {} terms", plan.staging.stages, plan.staging.depth);
  }
  return fmt::format("{}, {} of workspace, about {:.3g} ms", text,
                     describe_bytes(static_cast<double>(plan.workspace)), plan.seconds * 1e3);
}

}  // namespace diatile::detail::gpu
// NOLINTEND(misc-no-recursion)
