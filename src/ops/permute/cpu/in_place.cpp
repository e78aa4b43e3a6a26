// The two steps of transposing in place that are no permutation between separate arrays.
#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/backend.hpp"
#include "cpu/threads.hpp"
#include "ops/permute/cpu/plan.hpp"
#include "ops/permute/cpu/route.hpp"
#include "ops/permute/segments.hpp"

namespace diatile::detail::cpu::tiles {
namespace {

// Measured on a Zen 3: longer rows are read faster, but a pair must not outgrow the cache.
Index tile_side(const Squares& squares) {
  const int size = squares.element_bytes;
  const Index most = (size <= 2 ? 3 : size == 4 ? 5 : 7) * line_bytes / size;
  return std::min(even_piece(squares.size, most, line_bytes / size), squares.size);
}

// Swaps each tile below the diagonal with its mirror image. Their lines have just been read, so
// they are written through the cache.
class Swapper {
 public:
  explicit Swapper(const Squares& squares)
      : s_(squares),
        side_(tile_side(squares)),
        bands_(ceil_div(squares.size, side_)),
        buffers_{Buffer(side_ * side_ * s_.element_bytes),
                 Buffer(side_ * side_ * s_.element_bytes)} {}

  static Index pairs_in_matrix(const Squares& squares) {
    const Index bands = ceil_div(squares.size, tile_side(squares));
    return bands * (bands + 1) / 2;
  }

  void swap(Index first, Index end) {
    Place place{first / pairs_in_matrix(s_), 0, first % pairs_in_matrix(s_)};
    while (place.column > place.row) place.column -= ++place.row;
    Pair next = pair_at(place);
    for (Index number = first; number < end; ++number) {
      const Pair now = next;
      place = after(place);
      next = number + 1 < end ? pair_at(place) : Pair{};
      const int count = now[1].route != nullptr ? 2 : 1;
      for (int i = 0; i < count; ++i) {
        now[i].route->load(now[i].from, buffers_[i].data(), next[0].input().share(i, count));
        kernels().scale(buffers_[i].data(), now[i].route->bytes(), s_.scaling);
      }
      for (int i = 0; i < count; ++i) {
        now[i].route->store(buffers_[i].data(), now[i].to, next[1].input().share(i, count));
      }
    }
  }

 private:
  struct Place {
    Index member, row, column;  // In tiles.
  };
  using Pair = std::array<Move, 2>;  // On the diagonal, the second is empty.

  [[nodiscard]] Place after(Place place) const {
    if (place.column < place.row) return {place.member, place.row, place.column + 1};
    if (place.row + 1 < bands_) return {place.member, place.row + 1, 0};
    return {place.member + 1, 0, 0};
  }

  Move move_of(Index member, Index row, Index column) {
    const Index top = row * side_;
    const Index left = column * side_;
    Tile tile{.extents = {std::min(side_, s_.size - top), std::min(side_, s_.size - left)}};
    tile.shape = (tile.extents[0] < side_ ? 2 : 0) + (tile.extents[1] < side_ ? 1 : 0);
    const std::array<Axis, 2> axes{Axis{s_.size, s_.long_stride, s_.short_stride},
                                   Axis{s_.size, s_.short_stride, s_.long_stride}};
    const auto [from, to] = offset_of({top, left}, axes);
    std::byte* const data = s_.data + member * s_.batch_stride;
    return routes_.move(tile, data + from, data + to, s_.element_bytes, axes);
  }

  Pair pair_at(Place place) {
    const auto [member, row, column] = place;
    return {move_of(member, row, column), row == column ? Move{} : move_of(member, column, row)};
  }

  const Squares& s_;
  Index side_;
  Index bands_;
  std::array<Buffer, 2> buffers_;
  Routes routes_;
};

// A slice of each segment makes its whole journey before the next, so that the place being
// written is still in the cache from being read.
constexpr Index slice_bytes = 16 * kib;

// Fills `place` from its source, and so on, until the place that is emptied is `last` or ends a
// chain. Gives the address of that one's slice.
std::byte* pull_slices(const Segments& s, Index place, Index last, Index offset, Index bytes) {
  static constexpr auto lines = [] {
    std::array<Index, slice_bytes / line_bytes> all{};
    for (Index i = 0; i < std::ssize(all); ++i) all[i] = i * line_bytes;
    return all;
  }();
  const std::array<Offset, 1> here{};
  const Kernels& loops = kernels();
  std::byte* to = s.address(place) + offset;
  place = s.source(place);
  for (std::byte* from = s.address(place) + offset; place != last;) {
    const bool ends = s.ends_chain(place);
    place = ends ? last : s.source(place);
    std::byte* const next = ends ? from : s.address(place) + offset;
    const Ahead ahead{next, std::span(lines).first(ceil_div(bytes, line_bytes))};
    loops.copy_rows({from, to, here, ahead}, {{bytes, 1, 1}, 1});
    to = std::exchange(from, next);
  }
  return to;
}

}  // namespace
}  // namespace diatile::detail::cpu::tiles

namespace diatile::detail {

using namespace cpu::tiles;

void run_on_cpu(Backend& backend, const Squares& squares) {
  const Index bytes = squares.batch * squares.size * squares.size * squares.element_bytes;
  const int workers = Limits{backend.threads()}.workers_for(bytes);
  cpu::PerWorker<Swapper> swappers(workers);
  cpu::parallel_ranges(
      workers, squares.batch * Swapper::pairs_in_matrix(squares),
      [&](Index first, Index end, int worker) { swappers.get(worker, squares).swap(first, end); });
}

void run_on_cpu(Backend& backend, const Segments& s) {
  const int workers = Limits{backend.threads()}.workers_for(s.slabs * s.columns * s.bytes);
  const Index slice = even_piece(s.bytes, slice_bytes, line_bytes);
  const Index slices = ceil_div(s.bytes, slice);
  const auto bytes_from = [&](Index offset) { return std::min(slice, s.bytes - offset); };

  cpu::parallel_ranges(workers, s.columns * slices, [&](Index first, Index end, int) {
    for (Index task = first; task < end; ++task) {
      const Index offset = task % slices * slice;
      pull_slices(s, s.empty_place(task / slices), -1, offset, bytes_from(offset));
    }
  });
  cpu::parallel_ranges(
      workers, (s.slabs - 1) * s.columns * slices, [&](Index first, Index end, int) {
        std::array<std::byte, slice_bytes> held;
        for (Index task = first; task < end; ++task) {
          const Index leader = s.columns + task / slices;
          if (!s.leads_cycle(leader)) continue;
          const Index offset = task % slices * slice;
          const Index bytes = bytes_from(offset);
          std::memcpy(held.data(), s.address(leader) + offset, bytes);
          std::memcpy(pull_slices(s, leader, leader, offset, bytes), held.data(), bytes);
        }
      });
}

}  // namespace diatile::detail
