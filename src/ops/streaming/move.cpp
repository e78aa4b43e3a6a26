#include "core/operation.hpp"
#include "ops/streaming/operations.hpp"
#include "ops/streaming/tiles.hpp"

namespace diatile::detail::streaming {
namespace {

template <class Void>
BasicView<Void> within(BasicView<Void> view, const Tile& tile) {
  for (int axis = 0; axis < view.rank(); ++axis) {
    view = view.sliced(axis, tile.first[axis], tile.end[axis]);
  }
  return view;
}

// The axis whose halving leaves the longest runs in both arrays.
int axis_to_halve(const ConstView& a, const ConstView& out, const Sizes& steps) {
  int best = -1;
  Index longest = -1;
  for (int axis = 0; axis < a.rank(); ++axis) {
    const Index run = steps[axis] * std::min(std::abs(a.stride(axis)), std::abs(out.stride(axis)));
    if (steps[axis] > 1 && run > longest) std::tie(best, longest) = std::pair{axis, run};
  }
  return best;
}

}  // namespace

void move(Context& context, const ConstView& a, const View& out, const TransposeOptions& options,
          const Slabs& slabs) {
  const Operation operation(context.backend());
  context.backend().last_method = "none";
  if (out.size() == 0) return;
  const DType type = out.dtype();
  const Sizes whole(out.shape().begin(), out.shape().end());
  Sizes steps = whole;
  const auto tile_bytes = [&] {
    return packed_bytes(within(out, {Sizes(whole.size()), steps}), type);
  };
  const Index limit = slabs.bytes_on(context), copies = Index{2} * Ferry::sets_on(context);
  while (tile_bytes() > std::min(ample_step_bytes, limit / copies)) {
    const int axis = axis_to_halve(a, out, steps);
    if (axis < 0) fail_for_room("transpose", copies * tile_bytes(), limit);
    steps[axis] = halved(steps[axis]);
  }

  const std::shared_ptr<void> memory = context.backend().allocate(tile_bytes());
  Ferry ferry(context, slabs.access, tile_bytes(), tile_bytes());
  Extents unchanged;
  for (int axis = 0; axis < out.rank(); ++axis) unchanged.push_back(axis);
  const View stored = out.is_conjugated() ? out.conjugated() : out;
  for_each_tile(whole, steps, [&](const Tile& tile) {
    ferry.next_step();
    const View part = within(stored, tile);
    const View moved = packed_like(part, type, context.device(), memory.get());
    diatile::permute(context, ferry.bring(within(a, tile), type), unchanged,
                     out.is_conjugated() ? moved.conjugated() : moved, options);
    ferry.send_back(moved, part);
  });
  ferry.finish();
}

}  // namespace diatile::detail::streaming
