#include "ops/permute/gpu/plan.hpp"

#include <fmt/format.h>

#include <numeric>
#include <optional>

#include "core/arithmetic.hpp"

namespace diatile::detail::gpu {
namespace {

using Axis = Permutation::Axis;

Index address(const std::byte* pointer) { return reinterpret_cast<Index>(pointer); }

// Bytes that stay together and unchanged move in the widest words that their alignment allows.
Traffic in_widest_words(const Permutation& permutation) {
  const int size = permutation.element_bytes;
  std::span<const Axis> axes = permutation.axes();
  Index together = size;
  int word = size;
  if (permutation.scaling.is_identity()) {
    if (axes[0].from == size && axes[0].to == size) {
      together *= axes[0].extent;
      axes = axes.subspan(1);
    }
    Index bits = together | address(permutation.from) | address(permutation.to);
    for (const Axis& axis : axes) bits |= axis.from | axis.to;
    word = static_cast<int>(std::gcd(bits, 16));
  }

  Traffic traffic{word, 0, {}, 2, {}};
  traffic.arrays[0].data = const_cast<std::byte*>(permutation.from);
  traffic.arrays[1].data = permutation.to;
  const auto add = [&](const Axis& axis) {
    traffic.extents.at(traffic.rank) = axis.extent;
    traffic.arrays[0].strides[traffic.rank] = axis.from;
    traffic.arrays[1].strides[traffic.rank++] = axis.to;
  };
  if (together > word || axes.empty()) add({together / word, word, word});
  for (const Axis& axis : axes) add(axis);
  return traffic;
}

std::optional<Matrices> as_matrices(const Traffic& traffic) {
  const int size = traffic.element_bytes;
  const auto& [from, to, unused] = traffic.arrays;
  if (size < 4 || traffic.rank < 2 || traffic.rank > 3 || to.strides[0] != size) return {};
  const int across = from.strides[1] == size ? 1 : 2;
  const int batch = 3 - across;
  Index bits = address(from.data) | address(to.data);
  for (int axis = 0; axis < traffic.rank; ++axis) bits |= from.strides[axis] | to.strides[axis];
  if (across == traffic.rank || from.strides[across] != size || bits % size != 0) return {};
  return Matrices{from.data,
                  to.data,
                  size,
                  traffic.extents[0],
                  traffic.extents[across],
                  from.strides[0] / size,
                  to.strides[across] / size,
                  {batch < traffic.rank ? traffic.extents[batch] : 1, from.strides[batch] / size,
                   to.strides[batch] / size}};
}

// Tiles need less arithmetic than boxes, but must be nearly full and aligned. Or else they must be
// so few that they are done in the time that the host would take to plan boxes.
bool suits_tiles(const Matrices& a, const BoxRules& rules) {
  const TileShape shape = tile_shape(a.element_bytes);
  const Index covered = round_up(a.rows, shape.rows) * round_up(a.columns, shape.columns);
  const Index few_bytes = 4 * a.rows * a.columns >= 3 * covered ? 32 * mib : 10 * mib;
  if (covered * a.batch.extent <= few_bytes / a.element_bytes) return true;
  const Index bits = address(a.from) | address(a.to) |
                     (a.from_stride | a.to_stride | a.batch.from | a.batch.to) * a.element_bytes;
  const Index down = ceil_div(a.rows, shape.rows);
  return 8 * a.rows * a.columns >= 7 * covered && bits % (2 * sector_bytes) == 0 &&
         (down <= rules.nearby_boxes || down <= ceil_div(a.columns, shape.columns) ||
          a.columns == shape.columns);
}

}  // namespace

MovePlan plan_move(const Permutation& permutation, const cuda::Limits& limits,
                   std::string_view forced, BoxRules rules) {
  const Traffic traffic = in_widest_words(permutation);
  const int size = traffic.element_bytes;
  if (forced != "runs") {
    if (traffic.rank == 1 && traffic.arrays[0].strides[0] == size &&
        traffic.arrays[1].strides[0] == size && permutation.scaling.is_identity()) {
      return PlainCopy{traffic.extents[0] * size};
    }
    const std::optional<Matrices> matrices = as_matrices(traffic);
    if (matrices && (forced == "tiles" || suits_tiles(*matrices, rules))) return *matrices;
  }
  rules.shared_limit = limits.shared_per_block;
  // The least box would hold their runs to 256 bytes, or to 32 elements.
  if (size == 4 || size == 16) rules.least_box *= 2;
  return plan_boxes(traffic, rules);
}

BoxPlan plan_swap(const Squares& squares, const cuda::Limits& limits, BoxRules rules) {
  const Index along = squares.short_stride;
  const Index across = squares.long_stride;
  rules.in_place = rules.mirrored = true;
  rules.has_small_teams = squares.element_bytes == 4;
  // Room for a pair of 128×128, whose runs are whole lines of the cache.
  if (squares.element_bytes == 2) rules.most_box *= 2;
  rules.shared_limit = limits.shared_per_block;
  return plan_boxes({squares.element_bytes,
                     3,
                     {squares.size, squares.size, squares.batch},
                     2,
                     {{{squares.data, {across, along, squares.batch_stride}},
                       {squares.data, {along, across, squares.batch_stride}}}}},
                    rules);
}

std::string_view method_name(const MovePlan& plan) {
  constexpr std::array<std::string_view, 3> names{"copy", "tiles", "runs"};
  return names.at(plan.index());
}

std::string to_string(const MovePlan& plan) {
  if (const auto* const boxes = std::get_if<BoxPlan>(&plan)) return "runs: " + to_string(*boxes);
  if (const auto* const a = std::get_if<Matrices>(&plan)) {
    return fmt::format("tiles: {} of {}×{}, {} bytes an element", a->batch.extent, a->rows,
                       a->columns, a->element_bytes);
  }
  return fmt::format("copy: {} bytes", std::get<PlainCopy>(plan).bytes);
}

}  // namespace diatile::detail::gpu
