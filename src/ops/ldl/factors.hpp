// What a factorisation stores, and what it asks of each back end.
#pragma once

#include "diatile/context.hpp"
#include "diatile/triangle.hpp"
#include "diatile/view.hpp"
#include "ops/ldl/numbers.hpp"

namespace diatile::detail::ldl {

/// The type that CUDA's atomic functions take.
using Word = unsigned long long;

/// With S = diag(2^exponents), P·S·K·S·Pᵀ = L·D·Lᴴ. Each array holds one matrix after another.
template <class T>
struct Factors {
  Index count = 0;  ///< Of matrices.
  Index n = 0;
  Index pitch = 0;
  bool is_hermitian = false;  ///< Never for a real type.
  bool pivots = true;

  /// K, n×n and row-major. Both triangles are as given, or else one mirrors the other.
  T* matrix = nullptr;
  /// L(i, j) is at i·pitch + j for j < i. The rest is free, and is where the part of K that is not
  /// yet eliminated is kept: (i, j) at j·pitch + i for j ≤ i.
  T* lower = nullptr;
  T* diagonal = nullptr;     ///< D(i, i), which is real if K is Hermitian.
  T* subdiagonal = nullptr;  ///< D(i + 1, i), which is not zero exactly where a 2×2 pivot starts.
  int* order = nullptr;      ///< Row i of the factors is row order[i] of K.
  int* exponents = nullptr;  ///< By rows of K.

  /// The matrices from `first` on.
  [[nodiscard]] constexpr Factors from(Index first) const {
    Factors rest = *this;
    rest.count -= first;
    rest.matrix += first * n * n;
    rest.lower += first * n * pitch;
    rest.diagonal += first * n;
    rest.subdiagonal += first * n;
    rest.order += first * n;
    rest.exponents += first * n;
    return rest;
  }

  /// Entry (j, i), given entry (i, j).
  [[nodiscard]] constexpr T mirrored(T x) const { return conjugate_if(is_hermitian, x); }

  /// A smaller pivot is taken as zero. Pivoting scales the matrix, and squares what it compares.
  [[nodiscard]] constexpr Part<T> least_pivot() const {
    if (!pivots) return std::numeric_limits<Part<T>>::min();
    return static_cast<Part<T>>(sizeof(Part<T>) == sizeof(float) ? 0x1p-100 : 0x1p-500);
  }

  /// Rows and columns of `lower`, for every matrix.
  [[nodiscard]] View block(Device device, Index first_row, Index end_row, Index first_column,
                           Index end_column) const {
    return {device,
            lower + first_row * pitch + first_column,
            dtype_of<T>,
            {count, end_row - first_row, end_column - first_column},
            {n * pitch, pitch, 1}};
  }
};

/// The caller's matrices, or Factors::matrix itself. The lower triangle is the one that is
/// factored.
template <class T>
struct Source {
  const T* data = nullptr;
  Index matrix_stride = 0, row_stride = 0, column_stride = 0;
  bool is_conjugated = false;
  bool has_upper = true;  ///< Or else only the lower triangle may be read.
};

/// A diagonal block of L, and vectors to solve with it. Vector v of matrix m starts at
/// (m·vectors + v)·n, and only its entries from `first` to `end` take part.
template <class T>
struct Leaf {
  static constexpr Index most_rows = 64;
  static constexpr Index few_vectors = 32;  ///< With no more, a GPU takes any number of rows.

  Factors<T> factors;
  T* data;
  Index vectors;
  Index first, end;
  bool is_transposed;  ///< Solve with Lᴴ, or Lᵀ if K is symmetric.
  /// For a GPU's own use: one, and one more for each matrix and eight vectors, up to few_vectors.
  Word* counters = nullptr;
};

/// Each sets every array of the factors. They are defined for the four types of dispatch_number.
template <class T>
void factor_on_cpu(Context& context, const Source<T>& source, const Factors<T>& factors);
template <class T>
void factor_on_gpu(Context& context, const Source<T>& source, const Factors<T>& factors);

template <class T>
void solve_leaf_on_cpu(Context& context, const Leaf<T>& leaf);
template <class T>
void solve_leaf_on_gpu(Context& context, const Leaf<T>& leaf);

}  // namespace diatile::detail::ldl
