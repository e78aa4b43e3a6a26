// The launches of a factorisation. The GPU must be current.
#pragma once

#include "cuda/gpu.hpp"
#include "ops/ldl/factors.hpp"
#include "ops/ldl/gpu/plan.hpp"
#include "ops/ldl/scaling.hpp"

namespace diatile::detail::ldl {

/// All of the work, for matrices of up to register_columns.
template <class T>
void factor_small(cuda::Gpu& gpu, const Source<T>& source, const Factors<T>& factors);

/// All of the work, with pivoting, for matrices that fit in shared memory.
template <class T>
void factor_in_shared(cuda::Gpu& gpu, const Source<T>& source, const Factors<T>& factors,
                      const TrianglePlan& plan);

/// Copies K to its two places, and starts with no pivots and no scaling.
template <class T>
void load_matrices(cuda::Gpu& gpu, const Source<T>& source, const Factors<T>& factors);

struct ScalingMemory {
  int* spare;  ///< For each row,
  MatchedLine<int>* lines;
  int* is_needed;  ///< and for each matrix.
  ExponentRange* ranges;
};

template <class T>
void scale_matrices(cuda::Gpu& gpu, const Factors<T>& factors, const ScalingMemory& memory);

/// Without pivoting, finds the columns of L and D from `first` on, up to register_columns of them.
template <class T>
void eliminate_columns(cuda::Gpu& gpu, const Factors<T>& factors, Index first);

template <class T>
struct Panel {
  /// Columns that have been looked at lately, whether or not they became pivots.
  static constexpr int recent_columns = 4;

  Factors<T> factors;
  PanelPlan plan;
  int start;  ///< Its first column, or the one before if a 2×2 pivot has taken that.

  Index stride;  ///< Between columns of the next three, which are indexed by rows of the matrix.
  T* l;
  T* w;  ///< L·D, mirrored, so that l·wᵀ is what the rest of the matrix loses.
  T* recent;
  T* spill;  ///< The blocks' rows, unless they are in shared memory.

  int* sources;       ///< For each row, where it was before this panel.
  const int* begins;  ///< For each matrix, the columns done before this panel,
  int* ends;          ///< and after it.
  Word* mail;         ///< Zero at first: two rounds of a word for each block, and one more.
};

/// Chooses the panel's pivots, fills in its part of L and D, and then moves the pivots' rows into
/// place. The product is left to the caller.
template <class T>
void eliminate_panel(cuda::Gpu& gpu, const Panel<T>& panel);

}  // namespace diatile::detail::ldl
