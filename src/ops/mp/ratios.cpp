// ratios for mp::real. A division costs so much more than a move that nothing is fused.
#include <algorithm>
#include <array>

#include "core/backend.hpp"
#include "ops/mp/api.hpp"
#include "ops/mp/elementwise.hpp"

namespace diatile::detail::big {
namespace {

Band divided_band(Triangle triangle) {
  if (triangle == Triangle::both) return {};
  return triangle == Triangle::lower ? lower_band : Band{.most = 0};
}

}  // namespace

void divide_by_diagonal(Context& context, const ConstView& a, const View& out,
                        const RatiosOptions& options, const std::optional<View>& first_zeros) {
  check_can_wait(context, "ratios");
  const std::array<ConstView, 3> views{out, a,
                                       options.transposed ? options.transposed->transposed() : out};
  for_each_batch(views, [&](std::span<const Grid> grids, Index first) {
    const Owned divisors = exact_floats(context, grids[1].diagonal());
    const Index columns = divisors.columns;
    if (grids[0] != grids[1]) assign(context, grids[0], grids[1]);
    const Grid divided = grids[0].column_range(0, columns);
    combine(context, divided, divided, Operator::divide, divisors, divided_band(options.triangle));
    if (options.transposed) assign(context, grids[2], grids[0]);
    if (!first_zeros) return;

    const std::vector<Size> sizes = sizes_of(context, divisors);
    std::vector<Index> zeros(divisors.count, -1);
    for (Index i = std::ssize(sizes) - 1; i >= 0; --i) {
      if (sizes[i].log == -HUGE_VAL) zeros[i / columns] = i % columns;
    }
    upload(context, zeros.data(),
           dense_grid(static_cast<Index*>(first_zeros->data()) + first, dtype_of<Index>, 1, 1,
                      divisors.count));
  });
  context.synchronize();
  context.backend().last_method = "mp-elements";
}

}  // namespace diatile::detail::big
