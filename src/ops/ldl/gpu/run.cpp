// A factorisation as a series of launches, none of which the host waits for.
#include <algorithm>
#include <utility>
#include <vector>

#include "core/arena.hpp"
#include "cuda/check.hpp"
#include "diatile/adb.hpp"
#include "ops/ldl/gpu/kernels.hpp"

namespace diatile::detail::ldl {
namespace {

// Rows from `first` on and the columns up to `end`, of what is not yet eliminated.
template <class T>
View rest_of(Device device, const Factors<T>& f, Index first, Index end) {
  return f.block(device, first, end, first, f.n).transposed();
}

// Halving leaves nearly all of the work to deep products.
template <class T>
// NOLINTNEXTLINE(misc-no-recursion): as deep as log₂ n.
void factor_unpivoted(Context& context, const Factors<T>& f, Index first, Index end) {
  constexpr Index leaf = register_columns(sizeof(T));
  if (end - first <= leaf) return eliminate_columns(cuda::Gpu::of(context.backend()), f, first);
  const Device device = context.device();
  const Index middle = first + round_up((end - first) / 2, leaf);
  factor_unpivoted(context, f, first, middle);
  const ConstView l = f.block(device, middle, f.n, first, middle);
  const ConstView top = l.sliced(1, 0, end - middle);
  const ConstView d(device, f.diagonal + first, dtype_of<T>, {f.count, middle - first}, {f.n, 1});
  adb(context, l, d, f.is_hermitian ? top.adjoint() : top.transposed(),
      rest_of(device, f, middle, end), {.alpha = -1, .beta = 1, .triangle = Triangle::lower});
  factor_unpivoted(context, f, middle, end);
}

template <class T>
void subtract_panel(Context& context, const Panel<T>& panel) {
  const Factors<T>& f = panel.factors;
  const Index next = panel.start + panel.plan.width();
  if (next >= f.n) return;
  // A few dead rows more do no harm, and keep the product aligned.
  const Index first = next / 16 * 16;
  const auto columns = [&](const T* data) {
    return ConstView(context.device(), data + first, dtype_of<T>,
                     {f.count, f.n - first, panel.plan.depth},
                     {panel.stride * panel.plan.depth, 1, panel.stride});
  };
  adb(context, columns(panel.l), std::nullopt, columns(panel.w).transposed(),
      rest_of(context.device(), f, first, f.n),
      {.alpha = -1, .beta = 1, .triangle = Triangle::lower});
}

template <class T>
void factor_pivoted(Context& context, const Factors<T>& f) {
  cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  cuda::Limits limits = gpu.limits();
  if (gpu.forced_method == "spill") limits.shared_per_block = 0;
  std::vector<PanelPlan> plans;
  Index depth = 0;
  Index spill = 0;
  Index mail = 0;
  for (Index start = 0; start < f.n; start += plans.back().width()) {
    const PanelPlan& plan = plans.emplace_back(plan_panel(limits, sizeof(T), f.count, f.n - start));
    depth = std::max<Index>(depth, plan.depth);
    if (!plan.is_in_shared) spill = std::max(spill, plan.blocks * plan.elements());
    if (plan.blocks > 1)
      mail = std::max<Index>(mail, round_up(2 * f.count * (plan.blocks + 1), 16));
  }

  Panel<T> panel{};
  panel.factors = f;
  panel.stride = round_up(f.n, 32) | 32;
  ScalingMemory scaling{};
  Index cleared = 0;
  const auto memory = scratch(context, [&](Arena& arena) {
    panel.l = arena.take<T>(f.count * panel.stride * depth);
    panel.w = arena.take<T>(f.count * panel.stride * depth);
    panel.recent = arena.take<T>(f.count * panel.stride * Panel<T>::recent_columns);
    panel.ends = arena.take<int>(f.count * (std::ssize(plans) + 1));
    panel.mail = arena.take<Word>(mail * std::ssize(plans));
    cleared = arena.bytes();
    panel.spill = arena.take<T>(f.count * spill);
    panel.sources = arena.take<int>(f.count * f.n);
    scaling = {arena.take<int>(f.count * f.n), arena.take<MatchedLine<int>>(f.count * f.n),
               arena.take<int>(f.count), arena.take<ExponentRange>(f.count)};
  });
  gpu.clear(memory.get(), cleared);
  scale_matrices(gpu, f, scaling);
  for (const PanelPlan& plan : plans) {
    panel.plan = plan;
    panel.begins = std::exchange(panel.ends, panel.ends + f.count);
    eliminate_panel(gpu, panel);
    subtract_panel(context, panel);
    panel.start += plan.width();
    panel.mail += mail;
  }
}

// Returns the method's name.
template <class T>
std::string_view factor_part(Context& context, const Source<T>& source, const Factors<T>& f,
                             const std::optional<TrianglePlan>& triangle) {
  cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  if (f.n <= register_columns(sizeof(T))) {
    factor_small(gpu, source, f);
    return "registers";
  }
  if (triangle) {
    factor_in_shared(gpu, source, f, *triangle);
    return "shared";
  }
  load_matrices(gpu, source, f);
  f.pivots ? factor_pivoted(context, f) : factor_unpivoted(context, f, 0, f.n);
  return f.pivots ? "panels" : "halves";
}

}  // namespace

template <class T>
void factor_on_gpu(Context& context, const Source<T>& source, const Factors<T>& factors) {
  cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  const cuda::DeviceScope on_device(gpu.device().index());
  const bool wants_panels = gpu.forced_method == "panels" || gpu.forced_method == "spill";
  const auto triangle = factors.pivots && !wants_panels
                            ? plan_triangle(gpu.limits(), sizeof(T), factors.n)
                            : std::nullopt;
  // This bounds both a launch's blocks and the panels' scratch memory.
  const Index most = triangle || factors.n <= register_columns(sizeof(T))
                         ? Index{1} << 30
                         : std::max<Index>((Index{1} << 21) / factors.n / Index{sizeof(T)} * 2, 1);
  for (Index first = 0; first < factors.count; first += most) {
    Factors<T> part = factors.from(first);
    part.count = std::min(part.count, most);
    Source<T> given = source;
    given.data += first * source.matrix_stride;
    gpu.last_method = factor_part(context, given, part, triangle);
  }
}

#define DIATILE_INSTANTIATE(T) \
  template void factor_on_gpu(Context&, const Source<T>&, const Factors<T>&);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)
#undef DIATILE_INSTANTIATE

}  // namespace diatile::detail::ldl
