// How the threads of a block share the elements of a tile. See tile.cuh.
#pragma once

#include <cassert>
#include <cstdint>
#include <utility>

namespace diatile::detail::tiles {

template <int Threads>
__device__ __forceinline__ int block_threads() {
  static_assert(Threads >= 0 && Threads <= 1024, "a block has at most 1024 threads");
  const auto threads = static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
  if (Threads == 0) return threads;
  if (threads != Threads) {
    assert(!"a tile or segment is copied with a thread count that is not the block's");
    __trap();
  }
  return Threads;
}

/// How many of a block's threads copy: whole warps, or else a power of two. A warp that began
/// part-way along a line would end on the next, and meet its own banks there.
__host__ __device__ constexpr int workers_among(int threads) {
  if (threads >= 32) return threads & ~31;
  while ((threads & (threads - 1)) != 0) threads &= threads - 1;
  return threads;
}

/// One direction of a tile within a matrix.
struct Axis {
  std::int64_t first;
  std::int64_t size;
  std::int64_t stride;

  __device__ bool covers(int extent) const { return first >= 0 && first + extent <= size; }
  __device__ bool has(int offset) const { return first + offset >= 0 && first + offset < size; }
};

/// The element that a thread moves in one step.
template <class Global>
struct Place {
  int line;
  int position;
  Global* global;
  bool in_tile;
  bool in_matrix;  ///< And in the tile.
};

/// Deals out `Lines` lines of `Length` elements, neighbouring elements to neighbouring lanes.
template <int Threads, int Lines, int Length, class Global>
class Walk {
  static constexpr bool is_fixed = Threads != 0;
  static constexpr int fixed_workers = is_fixed ? workers_among(Threads) : 1;
  static constexpr bool within_line = is_fixed && fixed_workers <= Length;
  static constexpr bool may_wrap =
      !is_fixed || (fixed_workers % Length != 0 && Length % fixed_workers != 0);

 public:
  /// Zero if the thread count is only known at run time.
  static constexpr int fixed_steps = is_fixed ? (Lines * Length - 1) / fixed_workers + 1 : 0;

  __device__ Walk(Global* data, Axis across, Axis along)
      : across_(across), along_(along), workers_(workers_among(block_threads<Threads>())) {
    const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    is_idle_ = fixed_workers != Threads && thread >= static_cast<unsigned>(workers_);
    line_ = within_line ? 0 : static_cast<int>(thread / Length);
    position_ = static_cast<int>(within_line ? thread : thread % Length);
    start_ =
        data + ((across.first + line_) * across.stride + (along.first + position_) * along.stride);
  }

  __device__ bool is_idle() const { return is_idle_; }
  __device__ bool is_interior() const { return across_.covers(Lines) && along_.covers(Length); }
  __device__ bool has_step(int step) const { return step * workers_ < Lines * Length; }

  // All threads advance alike, so with a fixed count a step is two constants and one addition.
  template <bool Interior>
  __device__ __forceinline__ Place<Global> at(int step) const {
    const auto skipped = static_cast<unsigned>(step * workers_);
    auto lines = static_cast<int>(skipped / Length);
    auto positions = static_cast<int>(skipped % Length);
    if (may_wrap && position_ + positions >= Length) {
      lines += 1;
      positions -= Length;
    }
    const int line = line_ + lines;
    const int position = position_ + positions;
    const bool in_tile = (is_fixed && (step + 1) * fixed_workers <= Lines * Length) || line < Lines;
    // Not &&, whose branches would keep the loads apart.
    const bool in_matrix = Interior ? in_tile : in_tile & across_.has(line) & along_.has(position);
    return {line, position, start_ + (lines * across_.stride + positions * along_.stride), in_tile,
            in_matrix};
  }

 private:
  Axis across_;
  Axis along_;
  int workers_;
  bool is_idle_;
  int line_;
  int position_;
  Global* start_;
};

template <class T>
__device__ __forceinline__ T fetch(const Place<const T>& place, const T& fill) {
  T value = fill;
  if (place.in_matrix) value = *place.global;
  return value;
}

// Every load is in flight before the first store waits for one.
template <bool Interior, class Walk, class Cell, class T, int... Offsets>
__device__ __forceinline__ void load_batch(const Walk& walk, int first, Cell cell, const T& fill,
                                           std::integer_sequence<int, Offsets...>) {
  const T values[] = {fetch(walk.template at<Interior>(first + Offsets), fill)...};
  const auto keep = [&](const Place<const T>& place, const T& value) {
    if (place.in_tile) cell(place.line, place.position) = value;
  };
  (keep(walk.template at<Interior>(first + Offsets), values[Offsets]), ...);
}

// A thread's loads wait in registers: at most 32 of them, and at most 256 bytes.
template <class T, int FixedSteps>
inline constexpr int batch_size = [] {
  int size = FixedSteps == 0 ? 4 : FixedSteps;
  while (size > 32 || (size > 1 && size * sizeof(T) > 256)) size = (size + 1) / 2;
  return size;
}();

template <bool Interior, class Walk, class Cell, class T>
__device__ __forceinline__ void load_steps(const Walk& walk, Cell cell, const T& fill) {
  constexpr int batch = batch_size<T, Walk::fixed_steps>;
#ifdef __CUDA_ARCH__
#pragma unroll(Walk::fixed_steps / batch + 1)
#endif
  for (int step = 0; walk.has_step(step); step += batch) {
    load_batch<Interior>(walk, step, cell, fill, std::make_integer_sequence<int, batch>{});
  }
}

template <bool Interior, class Walk, class Cell, class Transform>
__device__ __forceinline__ void store_steps(const Walk& walk, Cell cell, Transform& transform) {
#ifdef __CUDA_ARCH__
#pragma unroll(Walk::fixed_steps + 1)
#endif
  for (int step = 0; walk.has_step(step); ++step) {
    const auto place = walk.template at<Interior>(step);
    if (place.in_matrix) *place.global = transform(cell(place.line, place.position));
  }
}

/// `cell(line, position)` is the element in shared memory.
template <int Threads, int Lines, int Length, class T, class Cell>
__device__ __forceinline__ void load(Cell cell, const T* data, Axis across, Axis along,
                                     const T& fill) {
  const Walk<Threads, Lines, Length, const T> walk(data, across, along);
  if (walk.is_idle()) return;
  if (walk.is_interior()) {
    load_steps<true>(walk, cell, fill);
  } else {
    load_steps<false>(walk, cell, fill);
  }
}

template <int Threads, int Lines, int Length, class T, class Cell, class Transform>
__device__ __forceinline__ void store(Cell cell, T* data, Axis across, Axis along,
                                      Transform& transform) {
  const Walk<Threads, Lines, Length, T> walk(data, across, along);
  if (walk.is_idle()) return;
  if (walk.is_interior()) {
    store_steps<true>(walk, cell, transform);
  } else {
    store_steps<false>(walk, cell, transform);
  }
}

/// Whether lanes should run along rows.
template <class Matrix>
__device__ bool is_row_major(const Matrix& matrix) {
  const auto length = [](std::int64_t stride) { return stride < 0 ? -stride : stride; };
  return length(matrix.column_stride) <= length(matrix.row_stride);
}

struct Unchanged {
  template <class T>
  __device__ T operator()(const T& value) const {
    return value;
  }
};

}  // namespace diatile::detail::tiles
