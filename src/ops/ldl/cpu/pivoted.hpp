// Panels of pivots, each followed by one `adb` on the rest.
#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "ops/ldl/cpu/bands.hpp"
#include "ops/ldl/cpu/sizes.hpp"
#include "ops/ldl/cpu/square.hpp"
#include "ops/ldl/cpu/update.hpp"

namespace diatile::detail::ldl {

template <class T>
class PivotedPanels {
 public:
  static Index right_pitch(Index n) { return round_up(n, 32) + 16; }

  /// `right` has room for the panel's columns of L·D, as rows that are right_pitch apart.
  PivotedPanels(const Factors<T>& f, const Panel<T>& panel, T* right)
      : f_(f), panel_(panel), right_(right), right_pitch_(right_pitch(f.n)) {}

  void factor(Context& context) {
    const auto eliminate = cpu_kernels<T>().eliminate;
    for (panel_.first = 0; panel_.first < f_.n;) {
      cpu::checkpoint();
      const Index rows = f_.n - panel_.first;
      if (rows <= whole_rows<T>()) {
        fill_square(f_, panel_, rows);
      } else {
        panel_.rows = rows;
        panel_.width = std::min(rows / 2, panel_width<T>(rows, context.threads()));
      }
      const Index width = eliminate(f_, panel_);
      settle(threads_for(2 * f_.n * width, context.threads()), width);
      const Index next = panel_.first + width;
      if (next < f_.n) update_rows(context, f_, panel_.first, next, f_.n, right_, right_pitch_);
      panel_.first = next;
    }
  }

 private:
  using Place = Columns<T>;
  static constexpr Index piece = 4096 / sizeof(T);

  // Carries out the panel's exchanges, and writes its part of L and the right operand of adb.
  void settle(int threads, Index width) const {
    const Index first = panel_.first;
    // The panel is done with its places, and they become the list of those past it that changed.
    int* const moved = panel_.places;
    int* moved_end = moved;
    for (Index k = 0; k < width; ++k) {
      std::swap(f_.order[first + k], f_.order[first + panel_.partners[k]]);
      if (panel_.partners[k] >= width) *moved_end++ = panel_.partners[k];
    }
    std::sort(moved, moved_end);

    const Index pieces = ceil_div(first, piece);
    const Index bands = ceil_div(panel_.rows, band_rows);
    cpu::parallel_for(threads, pieces + bands, [&](Index task, int /*worker*/) {
      if (task < pieces) return exchange_rows_of_l(width, task * piece);
      const Index begin = (task - pieces) * band_rows;
      const Index end = std::min(panel_.rows, begin + band_rows);
      write_rows_of_l(f_, panel_, width, begin, end);
      write_right(width, std::max(begin, width), end);
      for (Index j = std::max(begin, width); j < end; ++j) {
        move_column(j, {std::lower_bound(moved, moved_end, j), moved_end});
      }
    });
  }

  // In a piece of the earlier panels' columns.
  void exchange_rows_of_l(Index width, Index left) const {
    T* const earlier = f_.lower + panel_.first * f_.pitch + left;
    for (Index k = 0; k < width; ++k) {
      if (panel_.partners[k] == k) continue;
      T* const row = earlier + k * f_.pitch;
      std::swap_ranges(row, row + std::min(piece, panel_.first - left),
                       earlier + panel_.partners[k] * f_.pitch);
    }
  }

  void write_right(Index width, Index begin, Index end) const {
    for (Index top = begin; top < end;) {
      const Index bottom = std::min(end, round_up(top + 1, Place::block_rows));
      for (Index k = 0; k < width; ++k) {
        const Part<T>* const from = panel_.products.at(top, k);
        T* const to = right_ + k * right_pitch_ + top - width;
        for (Index i = 0; i < bottom - top; ++i) to[i] = Place::get(from + i);
      }
      top = bottom;
    }
    for (Index i = begin; i < end; ++i) {
      if (panel_.order[i] == i) continue;
      const Part<T>* const from = panel_.products.at(panel_.order[i], 0);
      for (Index k = 0; k < width; ++k) {
        right_[k * right_pitch_ + i - width] = Place::get(from + k * Place::column_stride);
      }
    }
  }

  // A row that is moved past the panel comes from within it, where nothing is written. So columns
  // can be moved in any order. `moved` lists the places from j on that get such a row.
  void move_column(Index j, std::span<const int> moved) const {
    const Index pitch = f_.pitch;
    T* const triangle = f_.lower + panel_.first * (pitch + 1);
    T* const column = triangle + j * pitch;
    const Index own = panel_.order[j];
    if (own != j) std::copy_n(triangle + own * pitch + j, panel_.rows - j, column + j);
    for (const int i : moved) {
      const Index other = panel_.order[i];
      column[i] =
          other >= own ? triangle[own * pitch + other] : f_.mirrored(triangle[other * pitch + own]);
    }
  }

  const Factors<T>& f_;
  Panel<T> panel_;
  T* right_;
  Index right_pitch_;
};

}  // namespace diatile::detail::ldl
