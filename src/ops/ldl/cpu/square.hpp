// A diagonal block that is small enough to be a single panel.
#pragma once

#include <algorithm>

#include "ops/ldl/cpu/kernels.hpp"

namespace diatile::detail::ldl {

/// Writes rows `begin` to `end` of the panel's `width` columns of L, in their final order.
template <class T>
void write_rows_of_l(const Factors<T>& f, const Panel<T>& panel, Index width, Index begin,
                     Index end) {
  using Place = Columns<T>;
  for (Index i = begin; i < end; ++i) {
    const Part<T>* const from = panel.multipliers.at(panel.order[i], 0);
    T* const to = f.lower + (panel.first + i) * f.pitch + panel.first;
    const Index count = std::min(i, width);
    for (Index j = 0; j < count; ++j) to[j] = Place::get(from + j * Place::column_stride);
  }
}

/// Makes the panel a square of `rows` rows, from `entry(i, j)` for j ≤ i.
template <class T, class Entry>
void fill_square(const Factors<T>& f, Panel<T>& panel, Index rows, Entry entry) {
  using Place = Columns<T>;
  panel.rows = panel.width = rows;
  const Place square = panel.square;
  const bool is_hermitian = f.is_hermitian;
  for (Index i = 0; i < rows; ++i) {
    Part<T>* const row = square.at(i, 0);
    for (Index top = 0; top <= i; top += Place::block_rows) {
      Part<T>* const column = square.at(top, i);
      const Index count = std::min(Place::block_rows, i + 1 - top);
#pragma GCC unroll 1
      for (Index j = 0; j < count; ++j) {
        const T x = entry(i, top + j);
        Place::set(column + j, conjugate_if(is_hermitian, x));
        Place::set(row + (top + j) * Place::column_stride, x);
      }
    }
  }
}

/// The same, from what is left of the matrix at the panel's first row.
template <class T>
void fill_square(const Factors<T>& f, Panel<T>& panel, Index rows) {
  fill_square(f, panel, rows,
              [triangle = f.lower + panel.first * (f.pitch + 1), pitch = f.pitch](
                  Index i, Index j) { return triangle[j * pitch + i]; });
}

}  // namespace diatile::detail::ldl
