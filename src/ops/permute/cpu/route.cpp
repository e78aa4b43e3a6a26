#include "ops/permute/cpu/route.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <numeric>

#include "core/arithmetic.hpp"

namespace diatile::detail::cpu::tiles {
namespace {

using Axes = std::span<const Axis>;

constexpr PerAxis ones = [] {
  PerAxis all{};
  all.fill(1);
  return all;
}();

AxisList in_order(Axes axes) {
  AxisList order;
  for (int axis = 0; axis < std::ssize(axes); ++axis) order.push_back(axis);
  return order;
}

Index count_of(const AxisList& axes, const PerAxis& extents, const PerAxis& block) {
  Index count = 1;
  for (const int axis : axes) count *= ceil_div(extents[axis], block[axis]);
  return count;
}

// Where blocks start that cover `extents`, with the first axis of `order` changing fastest. The
// last block along an axis steps back to fit, so that no kernel meets a ragged edge.
std::vector<Offset> starts(Axes axes, const AxisList& order, const PerAxis& extents,
                           const PerAxis& block = ones) {
  std::vector<Offset> offsets(count_of(order, extents, block));
  Index done = 1;
  for (const int axis : order) {
    const Index inner = done;
    for (Index next = block[axis]; next < extents[axis]; next += block[axis]) {
      const Index first = std::min(next, extents[axis] - block[axis]);
      const Offset step{first * axes[axis].from, first * axes[axis].to};
      for (Index i = 0; i < inner; ++i) {
        offsets[done++] = {offsets[i].from + step.from, offsets[i].to + step.to};
      }
    }
  }
  return offsets;
}

PerAxis extents_of(Axes axes) {
  PerAxis extents = ones;
  for (const int axis : in_order(axes)) extents[axis] = axes[axis].extent;
  return extents;
}

// The axes of a block that step through one side's memory without a gap, and their length in all.
struct Run {
  AxisList axes;
  Index elements = 1;
};

Run run_in(Axes axes, const PerAxis& block, Index Axis::* stride, Index size) {
  Run run;
  for (const int axis : sorted_by(axes, stride)) {
    if (block[axis] == 1 || axes[axis].*stride != run.elements * size) continue;
    run.axes.push_back(axis);
    run.elements *= block[axis];
  }
  return run;
}

// A small block whose run is a multiple of `length` elements, or else has at least `enough`.
PerAxis block_with_run(Axes axes, Index Axis::* stride, Index size, Index length, Index enough) {
  PerAxis block = ones;
  Index elements = 1;
  for (const int axis : run_in(axes, extents_of(axes), stride, size).axes) {
    if (elements >= enough || elements % length == 0) break;
    const Index piece = length / std::gcd(elements, length);
    // Blocks that overlapped would do much of the work twice.
    block[axis] = axes[axis].extent < 2 * piece ? axes[axis].extent : piece;
    elements *= block[axis];
  }
  return block;
}

// A part of a tile, with its runs in the input and the output.
struct Block {
  PerAxis extents = ones;
  Run input{}, output{};
};

PerAxis covering(PerAxis first, const PerAxis& second) {
  for (int axis = 0; axis < most_axes; ++axis) first[axis] = std::max(first[axis], second[axis]);
  return first;
}

// A matrix of at least `side` rows and columns, each of which may span several axes.
std::optional<Block> matrix_block(Axes axes, Index size, Index side, Index enough) {
  const PerAxis read = block_with_run(axes, &Axis::from, size, side, enough);
  const PerAxis written = block_with_run(axes, &Axis::to, size, side, enough);
  for (const int axis : in_order(axes)) {
    if (read[axis] > 1 && written[axis] > 1) return std::nullopt;
  }
  const Block block{covering(read, written), run_in(axes, read, &Axis::from, size),
                    run_in(axes, written, &Axis::to, size)};
  if (std::min(block.input.elements, block.output.elements) < side) return std::nullopt;
  return block;
}

// The block and side with which squares take the least time.
struct Squaring {
  Block block;
  Index side;
  double repeats;  // How often each element is moved, since squares overlap at the edges.
};

std::optional<Squaring> best_squaring(Axes axes, Index size) {
  const PerAxis extents = extents_of(axes);
  const auto elements = static_cast<double>(count_of(in_order(axes), extents, ones));
  // Measured on a Zen 3.
  const auto cost = [&](const Squaring& way) {
    return way.repeats * (way.side < large_side(size) ? 1.3 : 1);
  };
  std::optional<Squaring> best;
  for (const Index side : {large_side(size), small_side(size)}) {
    for (const Index enough : {side, 4 * side}) {
      const std::optional<Block> block = matrix_block(axes, size, side, enough);
      if (!block) continue;
      const Index moved = count_of(in_order(axes), extents, block->extents) *
                          round_up(block->input.elements, side) *
                          round_up(block->output.elements, side);
      const Squaring way{*block, side, static_cast<double>(moved) / elements};
      if (!best || cost(way) < cost(*best)) best = way;
    }
  }
  return best;
}

// A block that can be read in chunks and written in vectors.
std::optional<Block> shuffled_block(Axes axes, Index size) {
  const Index in_chunk = chunk_bytes / size;
  const Index in_vector = vector_bytes / size;
  Block block{covering(block_with_run(axes, &Axis::from, size, in_chunk, in_chunk),
                       block_with_run(axes, &Axis::to, size, in_vector, 4 * in_vector))};
  block.input = run_in(axes, block.extents, &Axis::from, size);
  block.output = run_in(axes, block.extents, &Axis::to, size);
  if (block.input.elements < in_chunk || block.output.elements < in_vector) return std::nullopt;
  // A block that is hardly repeated would not pay for its table.
  if (count_of(in_order(axes), extents_of(axes), block.extents) < spots_in_group)
    return std::nullopt;
  return block;
}

std::vector<Square> squares_of(Axes axes, const Block& block, Index size, Index side) {
  const std::vector<Offset> rows = starts(axes, block.output.axes, block.extents);
  const std::vector<Offset> columns = starts(axes, block.input.axes, block.extents);
  std::vector<Square> squares;
  for (Index row = 0; row < std::ssize(rows); row += side) {
    for (Index column = 0; column < std::ssize(columns); column += side) {
      const Index top = std::min(row, std::ssize(rows) - side);
      const Index left = std::min(column, std::ssize(columns) - side);
      Square& square = squares.emplace_back();
      for (Index k = 0; k < side; ++k) {
        square[k] = {rows[top + k].from + left * size, columns[left + k].to + top * size};
      }
    }
  }
  return squares;
}

// Makes one vector of the output from few chunks of the input. `places` says how far into its run
// of `run_bytes` each element lies, since no load may pass the run's end.
void add_shuffles(std::vector<Shuffle>& shuffles, std::span<const Offset> elements,
                  const Offset* places, Index run_bytes) {
  const Index count = std::ssize(elements);
  const Index size = vector_bytes / count;
  for (std::uint64_t missing = (std::uint64_t{1} << count) - 1; missing != 0;) {
    Index least = std::countr_zero(missing);
    for (Index i = least; i < count; ++i) {
      if ((missing >> i & 1U) != 0 && elements[i].from < elements[least].from) least = i;
    }
    const Index from =
        elements[least].from - std::max<Index>(places[least].from + chunk_bytes - run_bytes, 0);
    Shuffle& shuffle = shuffles.emplace_back(Shuffle{{}, {from, elements[0].to}, false});
    shuffle.picks.fill(Shuffle::nothing);
    for (Index i = 0; i < count; ++i) {
      const Index first = elements[i].from - from;
      if (first < 0 || first + size > chunk_bytes) continue;
      std::iota(&shuffle.picks[i * size], &shuffle.picks[i * size] + size, first);
      missing &= ~(std::uint64_t{1} << i);
    }
  }
  shuffles.back().completes = true;
}

std::vector<Shuffle> shuffles_of(Axes axes, const Block& block, Index size) {
  std::array<Axis, most_axes> in_run{};
  for (const int axis : block.input.axes) in_run[axis] = axes[axis];
  const std::vector<Offset> elements = starts(axes, in_order(axes), block.extents);
  const std::vector<Offset> places = starts(in_run, in_order(axes), block.extents);
  const Index count = vector_bytes / size;
  const Index length = block.output.elements;
  std::vector<Shuffle> shuffles;
  for (Index run = 0; run < std::ssize(elements); run += length) {
    for (Index next = 0; next < length; next += count) {
      const Index first = run + std::min(next, length - count);
      add_shuffles(shuffles, std::span(elements).subspan(first, count), &places[first],
                   block.input.elements * size);
    }
  }
  return shuffles;
}

// An offset into each cache line of the input, however it is aligned.
std::vector<Index> lines_of(Axes axes, Index size) {
  Index first = 0;
  Index length = size;
  AxisList outer;
  for (const int axis : sorted_by(axes, &Axis::from)) {
    const auto [extent, from, to] = axes[axis];
    if (std::abs(from) > length + line_bytes) {
      outer.push_back(axis);
    } else {
      first += std::min<Index>((extent - 1) * from, 0);
      length += (extent - 1) * std::abs(from);
    }
  }
  const std::vector<Offset> rows = starts(axes, outer, extents_of(axes));
  const Index in_row = ceil_div(length - size, line_bytes) + 1;
  std::vector<Index> lines(rows.size() * in_row);
  for (Index* line = lines.data(); const Offset row : rows) {
    for (Index i = 0; i < in_row; ++i) {
      *line++ = row.from + first + std::min(i * line_bytes, length - size);
    }
  }
  return lines;
}

}  // namespace

Buffer::Buffer(Index bytes)
    : lines_(std::make_unique_for_overwrite<Line[]>(ceil_div(bytes, line_bytes) + 1)) {}

Carry* Carries::for_rows(Index rows) {
  if (std::ssize(carries_) <= rows) carries_.resize(rows + 1);
  return carries_.data();
}

void Carries::finish() {
  if (kernels().finish_streams != nullptr) kernels().finish_streams(carries_);
}

Route::Route(const std::byte* from, std::byte* to, int element_bytes, Axes axes) {
  const Permutation tile(from, to, element_bytes, axes);
  origin_ = {tile.from - from, tile.to - to};
  auto loaded = tile.all_axes;
  auto stored = tile.all_axes;
  bytes_ = element_bytes;
  for (int axis = 0; axis < tile.rank; ++axis) {
    loaded[axis].to = stored[axis].from = bytes_;
    bytes_ *= loaded[axis].extent;
  }
  // Each half of the way may merge more axes than the whole does.
  const auto merged = [&](Axes half) {
    return Permutation(from, to, element_bytes, half.first(tile.rank));
  };
  plan_loads(merged(loaded).axes(), element_bytes);
  plan_stores(merged(stored).axes(), element_bytes);
}

void Route::plan_loads(Axes axes, int size) {
  lines_ = lines_of(axes, size);
  loaded_row_ = {axes[0], size};
  is_loaded_ = axes.size() == 1 && loaded_row_.is_contiguous() && origin_.from == 0;
  const Index row_bytes = loaded_row_.bytes();
  const bool has_rows = loaded_row_.is_contiguous() && row_bytes > chunk_bytes;
  if (loaded_row_.is_contiguous() && axes.size() > 1 && chunk_bytes % row_bytes == 0) {
    size = static_cast<int>(row_bytes);  // Such rows are just wider elements.
    axes = axes.subspan(1);
  }
  const AxisList read_order = sorted_by(axes, &Axis::from);
  PerAxis block = ones;

  if (!has_rows && kernels_.shuffle != nullptr) {
    const std::optional<Squaring> squaring = best_squaring(axes, size);
    const std::optional<Block> shuffled =
        !squaring || squaring->repeats > 2 ? shuffled_block(axes, size) : std::nullopt;
    if (shuffled) {
      block = shuffled->extents;
      shuffles_ = shuffles_of(axes, *shuffled, size);
      vectors_ = std::ranges::count(shuffles_, true, &Shuffle::completes);
    } else if (squaring) {
      block = squaring->block.extents;
      side_ = squaring->side;
      squares_ = squares_of(axes, squaring->block, size, side_);
    }
  }
  int inner = 0;
  if (squares_.empty() && shuffles_.empty()) {
    // Along the input's rows, or else the longest axis if they are too short to be worth a loop.
    inner = has_rows ? 0 : read_order.axes[0];
    if (!has_rows && axes[inner].extent < 8) {
      inner = static_cast<int>(std::ranges::max_element(axes, {}, &Axis::extent) - axes.begin());
    }
    block[inner] = axes[inner].extent;
  }
  loaded_row_ = {axes[inner], size};
  load_spots_ = starts(axes, read_order, extents_of(axes), block);
  if (!shuffles_.empty()) {
    load_spots_.resize(round_up(std::ssize(load_spots_), spots_in_group), load_spots_.back());
  }
}

void Route::plan_stores(Axes axes, int size) {
  stored_row_ = {axes[0], size};
  const Axes outer = axes.subspan(1);
  store_spots_ = starts(outer, in_order(outer), extents_of(outer));
  stores_whole_lines_ =
      stored_row_.bytes() % line_bytes == 0 &&
      std::ranges::all_of(outer, [](const Axis& axis) { return axis.to % line_bytes == 0; });
}

void Route::load(const std::byte* from, std::byte* buffer, const Ahead& ahead) const {
  const Job job{from + origin_.from, buffer, load_spots_, ahead};
  if (!squares_.empty()) return kernels_.transpose(job, squares_, side_, loaded_row_.element_bytes);
  if (!shuffles_.empty()) return kernels_.shuffle(job, shuffles_, vectors_);
  kernels_.copy_rows(job, loaded_row_);
}

void Route::store(const std::byte* buffer, std::byte* to, const Ahead& ahead,
                  Carries* carries) const {
  const Job job{buffer, to + origin_.to, store_spots_, ahead};
  const bool streams = carries != nullptr && kernels_.stream_rows != nullptr &&
                       stored_row_.is_contiguous() && stored_row_.bytes() >= line_bytes;
  if (!streams) return kernels_.copy_rows(job, stored_row_);
  const bool is_aligned =
      stores_whole_lines_ && reinterpret_cast<std::uintptr_t>(job.to) % line_bytes == 0;
  kernels_.stream_rows(job, stored_row_.bytes(),
                       is_aligned ? nullptr : carries->for_rows(std::ssize(store_spots_)));
}

}  // namespace diatile::detail::cpu::tiles
