// Cuts a box into tiles, and walks them.
#pragma once

#include <functional>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "diatile/view.hpp"

namespace diatile::detail::streaming {

/// One number for each axis. A product has one more than its arrays do.
using Sizes = std::vector<Index>;

struct Tile {
  Sizes first, end;
};

/// The last axis varies fastest.
inline void for_each_tile(const Sizes& whole, const Sizes& steps,
                          const std::function<void(const Tile&)>& visit) {
  Tile tile{Sizes(whole.size()), whole};
  for (bool is_done = false; !is_done;) {
    for (std::size_t axis = 0; axis < whole.size(); ++axis) {
      tile.end[axis] = std::min(whole[axis], tile.first[axis] + steps[axis]);
    }
    visit(tile);
    is_done = true;
    for (std::size_t axis = whole.size(); is_done && axis-- > 0;) {
      is_done = tile.end[axis] == whole[axis];
      tile.first[axis] = is_done ? 0 : tile.end[axis];
    }
  }
}

/// Long steps stay multiples of 64, which kernels and pages like.
inline Index halved(Index step) {
  return step > 256 ? round_up(ceil_div(step, Index{2}), Index{64}) : ceil_div(step, Index{2});
}

[[noreturn]] inline void fail_for_room(std::string_view operation, Index needed, Index limit) {
  fail<MemoryError>(
      "{}: its least slabs take {}, but they may have only {}; allow {} times as much memory",
      operation, describe_bytes(static_cast<double>(needed)),
      describe_bytes(static_cast<double>(limit)), ceil_div(needed, std::max<Index>(limit, 1)));
}

}  // namespace diatile::detail::streaming
