#include "ops/ldl/gpu/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/arithmetic.hpp"

namespace diatile::detail::ldl {

std::optional<TrianglePlan> plan_triangle(const cuda::Limits& limits, int element_bytes,
                                          Index rows) {
  const Index bytes = rows * (rows + 1) / 2 * element_bytes +
                      rows * (TrianglePlan::spare_bytes(element_bytes) + 2 * Index{sizeof(int)});
  if (rows > TrianglePlan::most_rows || bytes + kib > limits.shared_per_block) return std::nullopt;
  return TrianglePlan{static_cast<int>(bytes)};
}

PanelPlan plan_panel(const cuda::Limits& limits, int element_bytes, Index count, Index rows) {
  // Measured on an H100. Up to here, one block is quicker than several that must tell each other.
  constexpr Index most_alone = 512;
  constexpr Index usual_rows = 128;
  // From here on, moving the rest of the matrix costs more than the longer sums of a deep panel.
  constexpr Index deep_from = 5000;
  constexpr int shallow = 64;
  constexpr Index static_bytes = 4 * kib;

  PanelPlan plan;
  const Index most_blocks = std::max<Index>(limits.multiprocessors / count, 1);
  const Index blocks = rows <= most_alone ? 1 : std::min(ceil_div(rows, usual_rows), most_blocks);
  plan.rows = static_cast<int>(ceil_div(rows, blocks));
  plan.blocks = static_cast<int>(ceil_div(rows, plan.rows));
  plan.threads =
      std::clamp(round_up(plan.rows, 32), PanelPlan::most_depth, PanelPlan::most_threads);

  const auto fits = [&] {
    return plan.elements() * element_bytes + static_bytes <= limits.shared_per_block;
  };
  const bool is_crowded = count > limits.multiprocessors;
  plan.depth = rows >= deep_from ? PanelPlan::most_depth : is_crowded ? 32 : shallow;
  while (plan.depth > 32 && !fits()) plan.depth /= 2;
  plan.is_in_shared = fits();
  return plan;
}

std::string to_string(const PanelPlan& plan) {
  return fmt::format("{} columns, {} blocks of {} rows and {} threads, in {} memory", plan.width(),
                     plan.blocks, plan.rows, plan.threads, plan.is_in_shared ? "shared" : "global");
}

}  // namespace diatile::detail::ldl
