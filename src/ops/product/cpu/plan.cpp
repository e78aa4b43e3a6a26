// The constants here were measured on an AMD EPYC (Zen 3, AVX2, 512 KiB of L2) with OpenBLAS
// 0.3.21.
#include "ops/product/cpu/plan.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "core/fail.hpp"
#include "cpu/blas.hpp"
#include "ops/product/cpu/kernels.hpp"

namespace diatile::detail::cpu {
namespace {

// Real terms summed in one register. 128 positive ones stay within 16 roundoffs.
constexpr Index block_terms = 128;
constexpr Index blocks_in_run = 32;
constexpr Index blas_run_terms = 8192;
constexpr Index packed_row_bytes = 2 * kib;  // So that a block of b fills half of L2.
constexpr Index least_worker_bytes = 128 * kib;
constexpr double least_worker_cycles = 30'000;  // Several times the cost of waking a thread.
constexpr Index tasks_per_worker = 4;
constexpr Index alignment = 256;

Index parts(const Product& p) { return p.type.is_complex() ? 2 : 1; }

double real(Index count) { return static_cast<double>(count); }

// Roughly what one member costs the fused method.
double fused_cycles(const Product& p, const Limits& limits) {
  const double vectors = real(ceil_div(p.n * p.type.size, limits.vector_bytes));
  const double terms = real(p.k * parts(p));
  const bool packs_vectors = p.b.outer_stride == 1 || p.b.k_stride == 1;
  const double packing = terms * (packs_vectors ? 2 * vectors : 2 * real(p.n));
  const double storing = real(p.m) * (p.c.column_stride == 1 ? vectors : 3 * real(p.n));
  const double stores = p.k * parts(p) > block_terms * blocks_in_run ? 1 : 1 + terms / block_terms;
  return 100 + packing + real(p.m) * vectors * terms / 2 + storing * stores;
}

bool blas_takes_a(const Product& p) { return blas_takes(p.m, p.k, p.a.outer_stride, p.a.k_stride); }

// Whether BLAS can do the problem, and if so whether transposed. It is b that is copied and scaled.
std::optional<bool> blas_orientation(const Product& p) {
  if (p.k == 0 || !blas_takes(p.m, p.n, p.c.row_stride, p.c.column_stride)) return std::nullopt;
  const bool straight = blas_takes_a(p);
  const bool transposed = blas_takes_a(p.transposed());
  if (straight && transposed) return p.m < p.n;
  return straight || transposed ? std::optional(transposed) : std::nullopt;
}

bool prefers_blas(const Product& p, const Limits& limits) {
  const Index side = std::min(p.m, p.n);
  if (limits.vector_bytes < 16) return side >= 8 && p.k >= 8;
  return side >= 512 && p.k >= 128 && limits.threads <= limits.blas_callers &&
         limits.workspace / limits.threads >= 2 * mib;
}

// Sizes everything that follows from the tiles and slabs.
void lay_out(Plan& plan, const Product& p, const Limits& limits) {
  const Index size = p.type.size;
  const bool blas = plan.method == Method::blas;
  const Index block = block_terms / parts(p);
  const Index run = blas ? blas_run_terms : block * blocks_in_run;
  plan.slab_terms = plan.slabs == 1 ? p.k : round_up(ceil_div(p.k, plan.slabs), block);
  plan.slabs = plan.slabs == 1 ? 1 : ceil_div(p.k, plan.slab_terms);
  plan.run_terms = plan.slabs > 1 || p.k > run ? run : 0;
  plan.packed_terms = p.k <= block ? p.k : plan.run_terms > 0 ? block : even_piece(p.k, block, 4);

  const Index strip = Index{strip_vectors} * limits.vector_bytes / size;
  plan.packed_columns = round_up(plan.tile_columns, strip);
  if (blas) {
    plan.packed_columns = std::min(plan.packed_columns, packed_row_bytes / size);
    plan.copies_panel = p.d.data != nullptr || !blas_takes_a(p.transposed());
    plan.panel_terms =
        plan.copies_panel ? even_piece(p.k, std::min<Index>(1024, 4 * plan.tile_columns), 64) : run;
    plan.panel_terms = std::min(plan.panel_terms, p.k);
  }
  // Terms far apart would each take a cache line, and often all in the same few sets.
  const bool packs_a = p.k > 8 && std::abs(p.a.k_stride) * size > 256;
  plan.packed_rows =
      packs_a ? std::min(round_up(plan.tile_rows, kernel_rows), 384 / size * parts(p)) : 0;

  Index used = 0;
  const auto take = [&](Index entries) {
    return std::exchange(used, used + round_up(entries * size, alignment));
  };
  const Index tile = plan.run_terms > 0 ? plan.tile_rows * plan.tile_columns : 0;
  take(plan.packed_terms * parts(p) * plan.packed_columns);
  plan.scratch.packed_a = take(plan.packed_terms * (plan.packed_rows + kernel_rows));
  plan.scratch.panel = take(plan.copies_panel ? plan.panel_terms * plan.tile_columns : 0);
  plan.scratch.run = take(tile);
  plan.scratch.total = take(plan.slabs == 1 ? tile : 0);
  plan.scratch.size = used;
  plan.tile_bytes = round_up(tile * size, alignment);
  plan.workspace = plan.workers * used;
  if (plan.slabs > 1) {
    plan.workspace += plan.slabs * p.batch * ceil_div(p.m, plan.tile_rows) *
                      ceil_div(p.n, plan.tile_columns) * plan.tile_bytes;
  }
}

// Whether the tasks can be shared out with little idle time.
bool is_balanced(Index tasks, const Plan& plan, const Product& p) {
  if (plan.workers == 1) return true;
  if (p.part != Part::full && p.batch * plan.slabs < plan.workers) {
    return tasks >= 2 * tasks_per_worker * plan.workers;
  }
  return real(tasks) >= 0.9 * real(round_up(tasks, plan.workers));
}

// Cuts the work into tasks that fit the caches and the workspace, and keep the workers busy.
void cut(Plan& plan, const Product& p, const Limits& limits) {
  const bool blas = plan.method == Method::blas;
  const Index column_step = std::max<Index>(strip_vectors * limits.vector_bytes / p.type.size, 4);
  const Index row_step = blas ? column_step : kernel_rows;
  const auto set_tiles = [&](Index rows, Index columns) {
    plan.tile_rows = rows >= p.m ? p.m : std::min(p.m, even_piece(p.m, rows, row_step));
    plan.tile_columns = columns >= p.n ? p.n : std::min(p.n, even_piece(p.n, columns, column_step));
  };
  const auto tiles = [&] {
    return p.batch * ceil_div(p.m, plan.tile_rows) * ceil_div(p.n, plan.tile_columns);
  };
  // The fused method packs b again for each tile of rows, but reads a in place or nearly so.
  const auto shrink = [&](Index least) {
    const bool rows = plan.tile_rows > std::max(least, row_step);
    const bool columns = plan.tile_columns > std::max(least, column_step);
    if (rows && (!columns || plan.tile_rows >= plan.tile_columns)) {
      set_tiles(plan.tile_rows - 1 - plan.tile_rows / 16, plan.tile_columns);
    } else if (columns) {
      set_tiles(plan.tile_rows, plan.tile_columns - 1 - plan.tile_columns / 16);
    }
    return rows || columns;
  };
  if (blas) {
    const Index side = p.k > blas_run_terms ? 2048 : 4096;
    set_tiles(side, side);
  } else {
    set_tiles(p.k * parts(p) <= block_terms ? 4096 : 1024, packed_row_bytes / p.type.size);
  }

  // Slabs of a long k share the work out without reading anything twice.
  const Index wanted = plan.workers == 1 ? 1 : tasks_per_worker * plan.workers;
  if (tiles() < wanted && p.k >= 8 * std::max(p.m, p.n)) {
    const Index longest = p.k / (4 * std::max({p.m, p.n, block_terms / 2}));
    plan.slabs = std::clamp<Index>(longest, 1, ceil_div(wanted, tiles()));
  }
  while (!is_balanced(tiles() * plan.slabs, plan, p) && shrink(32)) {
  }

  for (lay_out(plan, p, limits); plan.workspace > limits.workspace; lay_out(plan, p, limits)) {
    if (plan.slabs > 1 && plan.workers * plan.scratch.size <= limits.workspace / 2) {
      plan.slabs /= 2;
    } else if (!shrink(16)) {
      plan.workers = ceil_div(plan.workers, 2);
    }
  }
}

}  // namespace

Plan make_plan(const Product& product, const Limits& limits, std::string_view forced) {
  Plan plan;
  const double straight = fused_cycles(product, limits);
  const double transposed = fused_cycles(product.transposed(), limits);
  plan.transposed = transposed < straight;
  Index workers = std::min<Index>(limits.threads, limits.workspace / least_worker_bytes);

  if (forced == name_of(Method::blas) ||
      (forced != name_of(Method::fused) && prefers_blas(product, limits))) {
    if (const auto orientation = blas_orientation(product)) {
      plan.method = Method::blas;
      plan.transposed = *orientation;
      workers = std::min<Index>(workers, limits.blas_callers);
    }
  }

  const double cycles = std::min(straight, transposed);
  plan.workers = static_cast<int>(
      std::clamp(cycles * real(product.batch) / least_worker_cycles, 1.0, real(workers)));
  cut(plan, plan.transposed ? product.transposed() : product, limits);
  if (plan.slabs == 1) {
    plan.members = ceil_div(product.batch, plan.workers == 1 ? 1 : 16 * plan.workers);
  }
  return plan;
}

std::string to_string(const Plan& plan) {
  std::string text = fmt::format("{}{}: {} worker{}, {}×{} tiles", name_of(plan.method),
                                 plan.transposed ? ", transposed" : "", plan.workers,
                                 plan.workers == 1 ? "" : "s", plan.tile_rows, plan.tile_columns);
  if (plan.members > 1) text += fmt::format(", {} members a task", plan.members);
  if (plan.slabs > 1) text += fmt::format(", {} slabs of {} terms", plan.slabs, plan.slab_terms);
  return text + ", " + describe_bytes(real(plan.workspace));
}

}  // namespace diatile::detail::cpu
