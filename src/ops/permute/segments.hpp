// The second half of transposing a tall matrix in place, and the first of a wide one.
//
// The tall matrix is cut into slabs of rows, and a segment is one column of a slab. There are
// (slabs + 1)·columns places for segments: first `columns` spare ones in the workspace, and then
// those of the result, in the order of memory. Column j of slab i moves between place
// i·columns + j and place columns + j·slabs + i. So `columns` places are empty at the start. Each
// begins a chain of moves that needs no other chain, and what no chain reaches lies on a cycle.
#pragma once

#include <cstddef>

#include "diatile/view.hpp"

namespace diatile::detail {

class Backend;

/// Its functions are constexpr, so kernels call them too.
struct Segments {
  std::byte* first;  ///< The first segment of the result's first row.
  std::byte* spare;
  Index slabs, columns;
  Index bytes;                    ///< In a segment.
  Index row_bytes, spare_stride;  ///< Between the result's rows, and between spare places.
  bool to_result;                 ///< The direction of the moves.

  [[nodiscard]] constexpr std::byte* address(Index place) const {
    if (place < columns) return spare + place * spare_stride;
    const Index row = (place - columns) / slabs;
    return first + row * row_bytes + (place - columns - row * slabs) * bytes;
  }

  [[nodiscard]] constexpr Index empty_place(Index chain) const {
    return to_result ? slabs * columns + chain : chain;
  }

  /// Where the segment that belongs in `place` is now.
  [[nodiscard]] constexpr Index source(Index place) const {
    if (to_result) return (place - columns) % slabs * columns + (place - columns) / slabs;
    return columns + place % columns * slabs + place / columns;
  }

  /// Whether nothing belongs there.
  [[nodiscard]] constexpr bool ends_chain(Index place) const {
    return to_result ? place < columns : place >= slabs * columns;
  }

  /// Whether `place`, from `columns` up to slabs·columns, is the least of a cycle of two or more.
  [[nodiscard]] constexpr bool leads_cycle(Index place) const {
    Index next = source(place);
    if (next == place) return false;
    while (next > place && !ends_chain(next)) next = source(next);
    return next == place;
  }
};

void run_on_cpu(Backend& backend, const Segments& segments);
void run_on_gpu(Backend& backend, const Segments& segments);

}  // namespace diatile::detail
