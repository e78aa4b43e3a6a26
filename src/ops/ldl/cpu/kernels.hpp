// The SIMD kernels of the factorisation, chosen for this machine at run time.
#pragma once

#include <cstddef>

#include "core/arena.hpp"
#include "ops/ldl/factors.hpp"
#include "ops/ldl/scaling.hpp"

namespace diatile::detail::ldl {

inline constexpr int small_rows = 32;
inline constexpr int square_rows = 48;

/// A tall matrix, in blocks of rows that each lie together. Within a block, a column is its real
/// parts and then its imaginary parts, so that no kernel has to shuffle lanes.
template <class T>
class Columns {
 public:
  using Real = Part<T>;
  static constexpr Index parts = has_parts<T> ? 2 : 1;
  static constexpr Index block_rows = 256 / sizeof(T);
  static constexpr Index column_stride = parts * block_rows;

  Columns() = default;
  /// An odd number of columns spreads the blocks over the sets of a cache.
  Columns(Arena& arena, Index rows, Index columns)
      : block_stride_((columns / 2 * 2 + 1) * column_stride),
        data_(arena.take<Real>(ceil_div(rows, block_rows) * block_stride_)) {}

  [[nodiscard]] Real* at(Index row, Index column) const {
    const auto place = static_cast<std::size_t>(row);
    return data_ + place / block_rows * block_stride_ + place % block_rows + column * column_stride;
  }
  static T get(const Real* place) {
    if constexpr (has_parts<T>) {
      return {place[0], place[block_rows]};
    } else {
      return place[0];
    }
  }
  static void set(Real* place, T x) {
    if constexpr (has_parts<T>) {
      place[0] = x.re;
      place[block_rows] = x.im;
    } else {
      place[0] = x;
    }
  }

 private:
  Index block_stride_ = 0;
  Real* data_ = nullptr;
};

/// The next few pivots of one matrix. Rows are counted from `first`, and stay where they are until
/// the panel is done: exchanges are only written down.
template <class T>
struct Panel {
  Index first = 0;
  Index rows = 0;
  /// A 2×2 pivot can add one. If these are all of the rows, they are read from `square`.
  Index width = 0;
  Columns<T> square;         ///< Both triangles of what is left of the matrix.
  Columns<T> multipliers;    ///< The panel's columns of L.
  Columns<T> products;       ///< Those of L·D, and one more for the search.
  Part<T>* masks = nullptr;  ///< Zero for a row that cannot be chosen. Whole blocks are read.
  int* order = nullptr;      ///< The row that belongs at each place.
  int* places = nullptr;     ///< The inverse of that.
  int* partners = nullptr;   ///< The place that each pivot's was exchanged with, in turn.
};

template <class T>
struct CpuKernels {
  /// Fills the panel and D for the first matrix, and says how many columns it took.
  Index (*eliminate)(const Factors<T>& factors, const Panel<T>& panel);
  /// Factors a matrix of up to small_rows with pivoting. Only if it may need scaling does this
  /// call `scale`, which sets the exponents and says whether it does.
  void (*factor_small)(const Factors<T>& factors, bool (*scale)(const Factors<T>&, ExponentRange));
  /// Factors a diagonal block of up to square_rows without pivoting. It reads a whole matrix from
  /// Factors::matrix.
  void (*factor_square)(const Factors<T>& factors, Index first, Index rows);
  /// Gives rows `begin` to `end` their part of L and of L·D in the columns of that block.
  void (*extend)(const Factors<T>& factors, Index first, Index width, Index begin, Index end);
  /// to(j, i) = from(i, j), for `rows` × `columns` of `from`.
  void (*transpose)(const T* from, Index from_pitch, Index rows, Index columns, T* to,
                    Index to_pitch);
  /// Of `count` rows of n entries.
  ExponentRange (*range_of_rows)(const T* rows, Index count, Index n);
  /// For vectors `begin` to `end` of one matrix.
  void (*solve)(const Leaf<T>& leaf, Index matrix, Index begin, Index end);
};

/// Points to the CpuKernels of that type.
const void* find_cpu_kernels(DType type);

template <class T>
const CpuKernels<T>& cpu_kernels() {
  return *static_cast<const CpuKernels<T>*>(find_cpu_kernels(dtype_of<T>));
}

}  // namespace diatile::detail::ldl
