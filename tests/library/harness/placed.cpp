#include "harness/placed.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/arithmetic.hpp"
#include "diatile/copy.hpp"

namespace diatile::test {
namespace {

constexpr DType byte_type = dtype_of<std::uint8_t>;

Extents strides_for(const Extents& shape, int core_rank, const Layout& layout) {
  const int rank = shape.size();
  std::vector<int> fastest_first(rank);
  for (int i = 0; i < rank; ++i) fastest_first[i] = rank - 1 - i;
  if (layout.column_major && core_rank == 2) std::swap(fastest_first[0], fastest_first[1]);
  if (layout.batch_innermost) std::ranges::rotate(fastest_first, fastest_first.begin() + core_rank);

  Extents strides = shape;
  Index stride = layout.step;
  for (const int axis : fastest_first) {
    const unsigned bit = 1U << static_cast<unsigned>(rank - 1 - axis);
    if (axis == rank - 1 - core_rank) stride += layout.batch_gap;
    strides[axis] = 0;
    if ((layout.repeated & bit) != 0) continue;
    strides[axis] = (layout.reversed & bit) != 0 ? -stride : stride;
    stride = detail::round_up(stride * std::max<Index>(shape[axis], 1) + layout.padding,
                              layout.multiple);
  }
  return strides;
}

// How many elements the axes reach from element 0, upwards (1) or downwards (-1).
Index reach(const Extents& shape, const Extents& strides, Index direction) {
  Index total = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    total += std::max<Index>(strides[axis] * direction, 0) * std::max<Index>(shape[axis] - 1, 0);
  }
  return total;
}

}  // namespace

Layout random_layout(support::Random& random, bool is_input) {
  Layout layout;
  layout.column_major = random.chance(0.5);
  layout.conjugated = is_input && random.chance(0.3);
  layout.guarded = !is_input || random.chance(0.6);
  if (random.chance(0.5)) return layout;
  if (random.chance(0.4)) {
    layout.multiple = random.one_of<Index>({2, 4, 16});
    layout.padding = random.between(0, 1);
    return layout;
  }
  if (random.chance(0.5)) layout.padding = random.between(1, 5);
  if (random.chance(0.5)) layout.offset = random.between(1, 7);
  if (random.chance(0.25)) layout.step = random.between(2, 3);
  if (random.chance(0.25)) layout.reversed = static_cast<unsigned>(random.between(1, 15));
  if (is_input && random.chance(0.15)) layout.repeated = random.one_of({1U, 2U, 4U});
  layout.batch_innermost = random.chance(0.15);
  return layout;
}

Footprint::Footprint(DType type, const Extents& shape, int core_rank, const Layout& layout,
                     Index guard)
    : type_(type), shape_(shape), layout_(layout), strides_(strides_for(shape, core_rank, layout)) {
  if (!layout.guarded) guard = 0;
  origin_ = guard + layout.offset * type.real_part().size + reach(shape, strides_, -1) * type.size;
  bytes_ = origin_ + (reach(shape, strides_, 1) + 1) * type.size + guard;
}

std::string Footprint::describe() const {
  std::string strides;
  for (const Index stride : strides_) strides += fmt::format(" {}", stride);
  return fmt::format("{} {}, strides{}, {} bytes past alignment{}{}", to_string(type_),
                     to_string(shape_), strides, origin_ % 256,
                     layout_.conjugated && type_.is_complex() ? ", conjugated" : "",
                     layout_.guarded ? "" : ", no guard bands");
}

View Footprint::view_at(Device device, void* block) const {
  const View view(device, static_cast<std::byte*>(block) + origin_, type_, shape_, strides_);
  return layout_.conjugated ? view.conjugated() : view;
}

Placed::Placed(Context& context, DType type, const Extents& shape, int core_rank,
               const Layout& layout, std::byte filler)
    : context_(&context),
      footprint_(type, shape, core_rank, layout, 4096),
      image_(footprint_.bytes(), filler),
      memory_(context, byte_type, {footprint_.bytes()}) {}

void Placed::upload() {
  copy(*context_, ConstView(Device::cpu(), image_.data(), byte_type, memory_.shape()), memory_);
}

std::vector<std::byte> Placed::download() const {
  std::vector<std::byte> image(image_.size());
  copy(*context_, memory_, View(Device::cpu(), image.data(), byte_type, memory_.shape()));
  return image;
}

}  // namespace diatile::test
