#include "ops/mp/elementwise.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "ops/mp/api.hpp"
#include "ops/mp/run.hpp"

namespace diatile::detail::big {

void assign(Context& context, const Grid& to, const Grid& from, Band band, const Grid& where) {
  run(context, Convert{.to = to, .from = from, .band = band, .where = where});
}

void fill(Context& context, const Grid& to, double value, const Grid& where) {
  run(context, Convert{.to = to, .constant = value, .where = where});
}

void set_identity(Context& context, const Grid& to) {
  fill(context, to, 0);
  fill(context, to.diagonal(), 1);
}

void mirror(Context& context, const Grid& square) {
  assign(context, square.transposed(), square, below_diagonal);
}

std::optional<Place> first_misfit(Context& context, const Grid& from, DType type, Band band) {
  const Owned found = uploaded(context, std::vector{from.size()}, 1, 1, 1);
  Grid to = from;
  to.type = type;
  run(context, Convert{.to = to, .from = from, .band = band, .misfit = found.at<Index>({})});
  const Index item = downloaded<Index>(context, found)[0];
  return item < from.size() ? std::optional(from.place_of(item)) : std::nullopt;
}

void combine(Context& context, const Grid& out, const Grid& a, Operator operation, const Grid& b,
             Band band) {
  run(context, Combine{out, a, operation, b, band});
}

Owned exact_floats(Context& context, const Grid& from) {
  const Grid distinct = from.distinct();
  Owned floats(context, floats_of(from.type.is_mp() ? from.limbs() : 1), distinct);
  assign(context, floats, distinct);
  floats.count = from.count;
  return floats;
}

Owned exact_floats(Context& context, const Scalar& value) {
  const std::span<const Limb> exact = value.exact();
  Owned floats(context, floats_of(exact.empty() ? 1 : std::ssize(exact) - 1), 1, 1, 1);
  if (exact.empty()) {
    fill(context, floats, value.to_complex().real());
  } else {
    upload(context, exact.data(), floats);
  }
  return floats;
}

std::vector<Size> sizes_of(Context& context, const Grid& floats) {
  const Owned sizes(context, f64, 1, floats.size(), sizeof(Size) / sizeof(double));
  run(context, Measure{floats, sizes.at<Size>({})});
  return downloaded<Size>(context, sizes);
}

std::vector<Extremes> extremes_of(Context& context, const Grid& floats) {
  const Owned extremes(context, dtype_of<Index>, floats.count, floats.rows,
                       sizeof(Extremes) / sizeof(Index));
  run(context, FindExtremes{{floats}, extremes.at<Extremes>({})});
  return downloaded<Extremes>(context, extremes);
}

std::string describe_entry(const Extents& shape, Index first, const Place& place) {
  Extents index = shape;
  const int rank = shape.size();
  if (rank >= 1) index[rank - 1] = place.column;
  if (rank >= 2) index[rank - 2] = place.row;
  Index member = first + place.member;
  for (int axis = rank - 3; axis >= 0; member /= shape[axis--]) index[axis] = member % shape[axis];
  return fmt::format("[{}]", fmt::join(index, ", "));
}

void scale_all(Context& context, const View& view, const Scalar& factor) {
  check_can_wait(context, "transpose");
  ConstView matrices = view;
  while (matrices.rank() < 2) matrices = with_unit_axis(matrices, true);
  const Owned floats = exact_floats(context, factor);
  for_each_batch(std::array{matrices}, [&](std::span<const Grid> grids, Index /*first*/) {
    combine(context, grids[0], grids[0], Operator::multiply, floats);
  });
  context.synchronize();
}

}  // namespace diatile::detail::big
