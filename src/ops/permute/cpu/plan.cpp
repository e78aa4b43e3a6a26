#include "ops/permute/cpu/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace diatile::detail::cpu::tiles {

int Limits::workers_for(Index bytes) const {
  return static_cast<int>(std::clamp<Index>(bytes / bytes_for_thread, 1, threads));
}

Plan make_plan(const Permutation& permutation, const Limits& limits, std::string_view forced) {
  // In the time that plain loops take for one element, measured on a Zen 3.
  constexpr Index cost_of_tables = 4096;
  constexpr Index cost_of_row = 32;
  const Index size = permutation.element_bytes;
  const Index elements = permutation.elements();
  const Axis inner = permutation.axes()[0];
  const bool copies_long_rows =
      inner.from == size && inner.to == size && inner.extent * size >= 8 * line_bytes;
  const bool is_brief = elements + elements / inner.extent * cost_of_row < cost_of_tables;
  const bool is_plain = (copies_long_rows || is_brief) && elements * size < limits.streamed_bytes;
  return make_plan(permutation.axes(), permutation.element_bytes,
                   is_plain ? Method::elements : Method::tiles, limits, forced);
}

Plan make_plan(std::span<const Axis> axes, int element_bytes, Method preferred,
               const Limits& limits, std::string_view forced) {
  Index bytes = element_bytes;
  for (const Axis& axis : axes) bytes *= axis.extent;
  Plan plan{.method = preferred, .workers = limits.workers_for(bytes)};
  for (const Method method : {Method::elements, Method::tiles}) {
    if (forced == name_of(method)) plan.method = method;
  }
  if (plan.method == Method::tiles) {
    plan.streams = bytes >= limits.streamed_bytes;
    plan.grid = Grid(axes, element_bytes, plan.streams);
    plan.workers = static_cast<int>(std::min<Index>(plan.workers, plan.grid.count()));
  }
  return plan;
}

std::string to_string(const Plan& plan) {
  std::string text = fmt::format("{}: {} worker{}", name_of(plan.method), plan.workers,
                                 plan.workers == 1 ? "" : "s");
  if (plan.method == Method::elements) return text;
  std::string shape;
  for (const Index piece : plan.grid.pieces()) {
    if (piece > 1) shape += fmt::format("{}{}", shape.empty() ? "" : "×", piece);
  }
  return fmt::format("{}, {} tiles, {} across a panel{}", text, shape.empty() ? "1" : shape,
                     plan.grid.panel(), plan.streams ? ", streamed" : "");
}

}  // namespace diatile::detail::cpu::tiles
