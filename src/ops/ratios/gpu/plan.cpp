#include "ops/ratios/gpu/plan.hpp"

#include <algorithm>

namespace diatile::detail::gpu {
namespace {

constexpr int half_warp = 16;
constexpr int window_bytes = sizeof(RatiosPlan::Window);

}  // namespace

RatiosPlan plan_ratios(const Ratios& ratios, const cuda::Limits& limits, BoxRules rules) {
  Traffic traffic{ratios.type.size, 3, {ratios.batch, ratios.rows, ratios.columns}, 0, {}};
  for (const Ratios::Matrices& array : {ratios.a, ratios.out, ratios.twin}) {
    if (array.data == nullptr) continue;
    traffic.arrays[traffic.array_count++] = {
        array.data, {array.batch_stride, array.row_stride, array.column_stride}};
  }
  rules.in_place = ratios.is_in_place();
  rules.favours_input = true;
  // Each divisor costs a sector of its own, which the box's rows share. On an H100, f32 runs at
  // 29% of a copy with one row, 77% with 4, 89% with 16 and 78% with 64.
  rules.deep_axis = RatiosPlan::row_axis;
  rules.least_depth = 16;
  rules.has_small_teams = ratios.type.size < 16;
  // With no margins, larger boxes write fewer sectors in part. For f32 they save margins.
  if (rules.in_place || ratios.type.size == 4) rules.least_box *= 2;
  // The divisors are at most as many as the elements.
  rules.shared_limit = (limits.shared_per_block - window_bytes) / 2;

  const BoxPlan boxes = plan_boxes(traffic, rules);
  const Box::Axis& rows = boxes.box.axes[RatiosPlan::row_axis];
  const Box::Axis& columns = boxes.box.axes[RatiosPlan::column_axis];
  const auto divided = static_cast<int>(std::min<Index>(columns.span, ratios.diagonal()));
  const int divisors = boxes.box.axes[RatiosPlan::member_axis].span * divided;
  const bool goes_down = rows.shared < columns.shared;
  const int column_lanes =
      std::min(rows.span, std::max(boxes.threads / divisors, goes_down ? half_warp : 1));
  return {boxes,
          SmallDivisor(divided),
          column_lanes,
          goes_down,
          SmallDivisor(goes_down ? column_lanes : divisors),
          ratios.is_in_place() && rows.count > 1,
          boxes.shared_bytes() + window_bytes + divisors * ratios.type.size};
}

}  // namespace diatile::detail::gpu
