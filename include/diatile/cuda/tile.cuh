// A block copies a 2-D tile or a 1-D segment between global and shared memory. Header-only; see
// docs/kernels.md.
//
// Every thread of the block makes the same call, and the block may have any shape. No function
// synchronises: put __syncthreads() between writing a tile and reading it, and again before it is
// overwritten. `Threads`, if given, is the number of threads in the block. It unrolls the copy, and
// a block of another size stops the kernel with an error.
#pragma once

#include <cstdint>
#include <type_traits>

#include "diatile/cuda/detail/walk.cuh"

namespace diatile {

/// Element (row, column) is data[row * row_stride + column * column_stride].
template <class T>
struct GlobalMatrix {
  T* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride = columns;
  std::int64_t column_stride = 1;

  __host__ __device__ constexpr GlobalMatrix transposed() const {
    return {data, columns, rows, column_stride, row_stride};
  }

  template <class Const>
    requires std::is_same_v<Const, const T>
  __host__ __device__ constexpr operator GlobalMatrix<Const>() const {
    return {data, rows, columns, row_stride, column_stride};
  }
};

/// Declare it __shared__. A warp can go along a row or down a column without a bank conflict, if
/// an element has 1, 2, 4, 8 or 16 bytes.
template <class T, int Rows, int Columns>
class Tile {
  static_assert(Rows > 0 && Columns > 0);
  // Not "trivially copyable", which __half2 is not.
  static_assert(std::is_trivially_destructible_v<T>, "a tile's elements are never destroyed");

 public:
  __device__ T& operator()(int row, int column) {
    return reinterpret_cast<T*>(bytes_)[row * pitch + column];
  }
  __device__ const T& operator()(int row, int column) const {
    return reinterpret_cast<const T*>(bytes_)[row * pitch + column];
  }

 private:
  // A row is an odd number of banks, or of elements where those are wider than a bank.
  static constexpr int per_bank = sizeof(T) < 4 ? 4 / sizeof(T) : 1;
  static constexpr int pitch = ((Columns + per_bank - 1) / per_bank | 1) * per_bank;

  // Bytes, because a __shared__ variable cannot run the constructor that T may have.
  alignas(alignof(T) > 16 ? alignof(T) : 16) unsigned char bytes_[sizeof(T) * Rows * pitch];
};

/// tile(r, c) = matrix(first_row + r, first_column + c), or `fill` outside the matrix.
template <int Threads = 0, class T, int Rows, int Columns>
__device__ __forceinline__ void load_tile(Tile<T, Rows, Columns>& tile,
                                          std::type_identity_t<GlobalMatrix<const T>> matrix,
                                          std::int64_t first_row, std::int64_t first_column,
                                          std::type_identity_t<T> fill = T{}) {
  const detail::tiles::Axis rows{first_row, matrix.rows, matrix.row_stride};
  const detail::tiles::Axis columns{first_column, matrix.columns, matrix.column_stride};
  if (detail::tiles::is_row_major(matrix)) {
    const auto cell = [&](int row, int column) -> T& { return tile(row, column); };
    detail::tiles::load<Threads, Rows, Columns>(cell, matrix.data, rows, columns, fill);
  } else {
    const auto cell = [&](int column, int row) -> T& { return tile(row, column); };
    detail::tiles::load<Threads, Columns, Rows>(cell, matrix.data, columns, rows, fill);
  }
}

/// matrix(first_row + r, first_column + c) = transform(tile(r, c)), inside the matrix only.
template <int Threads = 0, class T, int Rows, int Columns,
          class Transform = detail::tiles::Unchanged>
__device__ __forceinline__ void store_tile(const Tile<T, Rows, Columns>& tile,
                                           std::type_identity_t<GlobalMatrix<T>> matrix,
                                           std::int64_t first_row, std::int64_t first_column,
                                           Transform transform = {}) {
  const detail::tiles::Axis rows{first_row, matrix.rows, matrix.row_stride};
  const detail::tiles::Axis columns{first_column, matrix.columns, matrix.column_stride};
  if (detail::tiles::is_row_major(matrix)) {
    const auto cell = [&](int row, int column) -> const T& { return tile(row, column); };
    detail::tiles::store<Threads, Rows, Columns>(cell, matrix.data, rows, columns, transform);
  } else {
    const auto cell = [&](int column, int row) -> const T& { return tile(row, column); };
    detail::tiles::store<Threads, Columns, Rows>(cell, matrix.data, columns, rows, transform);
  }
}

/// tile(r, c) = matrix(first_row + c, first_column + r), or `fill` outside the matrix.
template <int Threads = 0, class T, int Rows, int Columns>
__device__ __forceinline__ void load_tile_transposed(
    Tile<T, Rows, Columns>& tile, std::type_identity_t<GlobalMatrix<const T>> matrix,
    std::int64_t first_row, std::int64_t first_column, std::type_identity_t<T> fill = T{}) {
  load_tile<Threads>(tile, matrix.transposed(), first_column, first_row, fill);
}

/// matrix(first_row + c, first_column + r) = transform(tile(r, c)), inside the matrix only.
template <int Threads = 0, class T, int Rows, int Columns,
          class Transform = detail::tiles::Unchanged>
__device__ __forceinline__ void store_tile_transposed(const Tile<T, Rows, Columns>& tile,
                                                      std::type_identity_t<GlobalMatrix<T>> matrix,
                                                      std::int64_t first_row,
                                                      std::int64_t first_column,
                                                      Transform transform = {}) {
  store_tile<Threads>(tile, matrix.transposed(), first_column, first_row, transform);
}

/// segment[i] = data[first + i], or `fill` outside the `size` elements of data.
template <int Threads = 0, class T, int Length>
__device__ __forceinline__ void load_segment(T (&segment)[Length],
                                             const std::type_identity_t<T>* data, std::int64_t size,
                                             std::int64_t first,
                                             std::type_identity_t<T> fill = T{}) {
  const auto cell = [&](int, int i) -> T& { return segment[i]; };
  detail::tiles::load<Threads, 1, Length>(cell, data, {0, 1, 0}, {first, size, 1}, fill);
}

/// data[first + i] = transform(segment[i]), inside the `size` elements of data only.
template <int Threads = 0, class T, int Length, class Transform = detail::tiles::Unchanged>
__device__ __forceinline__ void store_segment(const T (&segment)[Length],
                                              std::type_identity_t<T>* data, std::int64_t size,
                                              std::int64_t first, Transform transform = {}) {
  const auto cell = [&](int, int i) -> const T& { return segment[i]; };
  detail::tiles::store<Threads, 1, Length>(cell, data, {0, 1, 0}, {first, size, 1}, transform);
}

}  // namespace diatile
