// Reduces any number of batch axes to calls that each take one.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "diatile/view.hpp"

namespace diatile::detail {

template <std::size_t Operands>
class Batches {
 public:
  /// One number for each operand.
  using Steps = std::array<Index, Operands>;

  struct Axis {
    Index extent = 1;
    Steps strides{};
  };

  /// Outermost first. An axis merges with the one before if every operand allows.
  void add(const Axis& next) {
    if (next.extent == 1) return;
    const auto continues = [&](Index outer, Index inner) { return outer == inner * next.extent; };
    if (!axes_.empty() && std::ranges::equal(axes_.back().strides, next.strides, continues)) {
      axes_.back() = {axes_.back().extent * next.extent, next.strides};
    } else {
      axes_.push_back(next);
    }
  }

  /// Calls `body(offsets, axis)` with the longest axis, for each place along the others.
  template <class Body>
  void for_each(Body&& body) const {
    if (axes_.empty()) return body(Steps{}, Axis{});
    const Axis& longest = *std::ranges::max_element(axes_, {}, &Axis::extent);
    Index calls = 1;
    for (const Axis& axis : axes_) calls *= &axis == &longest ? 1 : axis.extent;
    for (Index call = 0; call < calls; ++call) {
      Steps offsets{};
      Index rest = call;
      for (const Axis& axis : axes_) {
        if (&axis == &longest) continue;
        for (std::size_t i = 0; i < Operands; ++i)
          offsets[i] += rest % axis.extent * axis.strides[i];
        rest /= axis.extent;
      }
      body(offsets, longest);
    }
  }

 private:
  std::vector<Axis> axes_;
};

}  // namespace diatile::detail
