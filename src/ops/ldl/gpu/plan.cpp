#include "ops/ldl/gpu/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.hpp"

namespace diatile::detail::ldl {
namespace {

int knob(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::atoi(text);
}

}  // namespace

PanelPlan plan_panel(const cuda::Limits& limits, int element_bytes, Index count, Index rows) {
  // Measured on an H100. Up to here, one block is quicker than several that must tell each other.
  static const Index most_alone = knob("K_ALONE", 256);
  static const Index usual_rows = knob("K_ROWS", 128);
  // From here on, moving the rest of the matrix costs more than the longer sums of a deep panel.
  static const Index deep_from = knob("K_DEEP", 5000);
  static const int shallow = knob("K_DEPTH", 64);
  constexpr Index static_bytes = 4 * kib;

  PanelPlan plan;
  const Index most_blocks = std::max<Index>(limits.multiprocessors / count, 1);
  const Index blocks = rows <= most_alone ? 1 : std::min(ceil_div(rows, usual_rows), most_blocks);
  plan.rows = static_cast<int>(ceil_div(rows, blocks));
  plan.blocks = static_cast<int>(ceil_div(rows, plan.rows));
  plan.threads = std::clamp(round_up(plan.rows, 32), PanelPlan::most_depth, PanelPlan::most_threads);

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
