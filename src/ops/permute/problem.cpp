#include "ops/permute/problem.hpp"

#include <numeric>
#include <utility>

#include "core/backend.hpp"
#include "core/dispatch.hpp"
#include "core/fail.hpp"

namespace diatile::detail {
namespace {

using Axis = Permutation::Axis;

// Unused axes have one element.
std::array<Axis, max_rank> axes_of(const ConstView& from, const ConstView& to) {
  std::array<Axis, max_rank> axes{};
  axes.fill({1, 0, 0});
  const Index size = from.dtype().size;
  for (int axis = 0; axis < from.rank(); ++axis) {
    if (from.shape()[axis] == 1) continue;
    axes[axis] = {from.shape()[axis], from.strides()[axis] * size, to.strides()[axis] * size};
  }
  return axes;
}

}  // namespace

Scaling scaling_between(const ConstView& from, const ConstView& to) {
  const Scaling scaling{from.dtype(), from.is_conjugated() != to.is_conjugated()};
  if (scaling.conjugate && !is_floating(scaling.type)) {
    fail<TypeError>("cannot conjugate {}; only c64 and c128 can be", to_string(scaling.type));
  }
  return scaling;
}

Permutation::Permutation(const std::byte* first_from, std::byte* first_to, int size,
                         std::span<const Axis> any_axes, const Scaling& change)
    : from(first_from), to(first_to), element_bytes(std::gcd(size, 16)), scaling(change) {
  const auto insert = [&](Axis axis) {
    if (axis.extent == 1) return;
    if (axis.to < 0) {
      from += (axis.extent - 1) * axis.from;
      to += (axis.extent - 1) * axis.to;
      axis = {axis.extent, -axis.from, -axis.to};
    }
    for (int i = 0; i < rank; ++i) {
      if (axis.to < all_axes[i].to) std::swap(axis, all_axes[i]);
    }
    all_axes.at(rank++) = axis;
  };
  insert({size / element_bytes, element_bytes, element_bytes});
  for (const Axis& axis : any_axes) insert(axis);
  if (rank == 0) all_axes[rank++] = {1, element_bytes, element_bytes};

  int last = 0;
  for (int i = 1; i < rank; ++i) {
    Axis& inner = all_axes[last];
    const Axis next = all_axes[i];
    if (next.from == inner.from * inner.extent && next.to == inner.to * inner.extent) {
      inner.extent *= next.extent;
    } else {
      all_axes[++last] = next;
    }
  }
  rank = last + 1;
}

Permutation::Permutation(const ConstView& from_view, const View& to_view, const Scaling& change)
    : Permutation(static_cast<const std::byte*>(from_view.data()),
                  static_cast<std::byte*>(to_view.data()), from_view.dtype().size,
                  axes_of(from_view, to_view), change) {}

Index Permutation::elements() const {
  Index count = 1;
  for (const Axis& axis : axes()) count *= axis.extent;
  return count;
}

void run(Backend& backend, const Permutation& permutation) {
  if (backend.device().is_cuda()) return run_on_gpu(backend, permutation);
  run_on_cpu(backend, permutation);
}

}  // namespace diatile::detail
