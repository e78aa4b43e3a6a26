#include "core/layout.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"

namespace diatile::detail {
namespace {

// Decides whether Σ stepᵢ·xᵢ, with 0 ≤ xᵢ ≤ countᵢ, can fall in a range. Taking the longest step
// first leaves one or two candidates for each xᵢ when the strides nest, as they nearly always do.
class StepSum {
 public:
  void add(Index step, Index count) {
    if (step == 0 || count == 0) return;
    reach_ += step * count;
    Term carried{step, count};
    for (int i = 0; i < size_; ++i) {
      if (terms_[i].step == carried.step) {
        terms_[i].count += carried.count;
        return;
      }
      if (terms_[i].step < carried.step) std::swap(terms_[i], carried);
    }
    terms_.at(size_++) = carried;
  }

  bool can_reach(Index low, Index high) { return search(0, low, high, reach_); }

 private:
  struct Term {
    Index step, count;
  };

  // NOLINTNEXTLINE(misc-no-recursion): one level for each axis.
  bool search(int first, Index low, Index high, Index reach) {
    if (high < 0 || low > reach) return false;
    if (first == size_ || low <= 0 || --budget_ < 0) return true;
    Index divisor = 0;
    for (int i = first; i < size_; ++i) divisor = std::gcd(divisor, terms_[i].step);
    if (round_up(low, divisor) > high) return false;

    const auto [step, count] = terms_[first];
    const Index rest = reach - step * count;
    const Index last = std::min(count, high / step);
    for (Index x = ceil_div(std::max<Index>(low - rest, 0), step); x <= last; ++x) {
      if (search(first + 1, low - x * step, high - x * step, rest)) return true;
    }
    return false;
  }

  std::array<Term, 2 * std::size_t{max_rank}> terms_{};
  int size_ = 0;
  Index reach_ = 0;
  int budget_ = 1'000'000;
};

// Byte offsets, from data(), of the lowest and the highest element.
struct Bounds {
  Index lowest = 0, highest = 0;
};

Bounds add_axes(StepSum& sum, const ConstView& view) {
  Bounds bounds;
  for (int axis = 0; axis < view.rank(); ++axis) {
    const Index count = view.shape()[axis] - 1;
    if (count == 0) continue;
    const Index step = view.strides()[axis] * view.dtype().size;
    sum.add(std::abs(step), count);
    (step < 0 ? bounds.lowest : bounds.highest) += step * count;
  }
  return bounds;
}

}  // namespace

Index dense_bytes(DType type, const Extents& shape) {
  // Zero extents count as one, so that strides cannot overflow either.
  double bytes = type.size;
  for (const Index extent : shape) {
    if (extent < 0) fail("the shape {} has a negative extent", to_string(shape));
    bytes *= static_cast<double>(std::max<Index>(extent, 1));
  }
  if (bytes > 0x1p62) {
    fail<MemoryError>("{} elements of {} are more than any memory holds", to_string(shape),
                      to_string(type));
  }
  return std::accumulate(shape.begin(), shape.end(), Index{type.size}, std::multiplies<>());
}

Extents dense_strides(const Extents& shape, Order order) {
  Extents strides = shape;
  Index stride = 1;
  for (int i = 0; i < shape.size(); ++i) {
    const int axis = order == Order::row_major ? shape.size() - 1 - i : i;
    strides[axis] = stride;
    stride *= std::max<Index>(shape[axis], 1);
  }
  return strides;
}

ConstView broadcast_to(const ConstView& view, const Extents& shape) {
  Extents strides;
  for (int axis = view.rank() - shape.size(); axis < view.rank(); ++axis) {
    strides.push_back(axis < 0 || view.extent(axis) == 1 ? 0 : view.stride(axis));
  }
  const ConstView repeated(view.device(), view.data(), view.dtype(), shape, strides);
  return view.is_conjugated() ? repeated.conjugated() : repeated;
}

bool is_dense(const ConstView& view, Order order) {
  const Extents dense = dense_strides(view.shape(), order);
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape()[axis] > 1 && view.strides()[axis] != dense[axis]) return view.size() == 0;
  }
  return true;
}

bool overlap(const ConstView& first, const ConstView& second) {
  if (first.device() != second.device() || first.size() == 0 || second.size() == 0) return false;
  // Walk up from the first view's lowest element and down from the second's highest.
  StepSum sum;
  const Index lowest = reinterpret_cast<std::intptr_t>(first.data()) + add_axes(sum, first).lowest;
  const Index highest =
      reinterpret_cast<std::intptr_t>(second.data()) + add_axes(sum, second).highest;
  const Index gap = highest - lowest;
  return sum.can_reach(gap - first.dtype().size + 1, gap + second.dtype().size - 1);
}

bool overlaps_itself(const ConstView& view) {
  if (view.size() == 0) return false;
  // Two elements differ first along some axis, by 1 or more, and by any amount along later ones.
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape()[axis] == 1) continue;
    const Index step = std::abs(view.strides()[axis]);
    StepSum sum;
    sum.add(step, view.shape()[axis] - 2);
    Index target = -step;
    for (int later = axis + 1; later < view.rank(); ++later) {
      const Index count = view.shape()[later] - 1;
      if (count == 0) continue;
      sum.add(std::abs(view.strides()[later]), 2 * count);
      target += std::abs(view.strides()[later]) * count;
    }
    if (sum.can_reach(target, target)) return true;
  }
  return false;
}

}  // namespace diatile::detail
