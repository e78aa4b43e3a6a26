// The left-looking panel: a column is brought up to date only when the search for a pivot needs it.
// Included once for each instruction set.
#if defined(DIATILE_LDL_PANEL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIATILE_LDL_PANEL_INL
#undef DIATILE_LDL_PANEL_INL
#else
#define DIATILE_LDL_PANEL_INL
#endif

#include <bit>
#include <cstring>
#include <utility>

#include "ops/ldl/cpu/strip-inl.hpp"
#include "ops/ldl/pivots.hpp"

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::ldl::HWY_NAMESPACE {

template <class T>
class Elimination {
 public:
  HWY_INLINE Elimination(const Factors<T>& factors, const Panel<T>& panel)
      : f_(factors), panel_(panel), rows_(panel.rows) {}

  HWY_INLINE Index run() {
    for (Index i = 0; i < rows_; i += strip_rows<T>) open_rows(i);
    for (Index i = 0; i < rows_; ++i) panel_.order[i] = panel_.places[i] = static_cast<int>(i);
    // The rule may start from any column, so one that was passed over is the next to be tried.
    Index passed_over = -1;
    while (done_ < panel_.width) {
      Candidate first = passed_over < 0 ? look(panel_.order[done_], done_, false)
                                        : look(passed_over, done_, true);
      passed_over = -1;
      Choice choice = stands_alone(first.sizes, f_.least_pivot()) ? Choice::first : Choice::go_on;
      while (choice == Choice::go_on) {
        Candidate second = look(first.largest_row, done_ + 1, false);
        choice = choose(first.sizes, second.sizes);
        if (choice == Choice::second || choice == Choice::go_on) {
          exchange_candidates();
          std::swap(first, second);
        }
        if (choice == Choice::both) {
          take_pair(first.row, second.row);
        } else {
          std::memcpy(panel_.masks + second.row, &size_bits, sizeof(Real));
          passed_over = second.row;
        }
      }
      if (choice == Choice::both) {
        passed_over = -1;
      } else {
        take_one(first.row);
      }
    }
    return done_;
  }

 private:
  using Real = Part<T>;
  using Bits = hwy::MakeUnsigned<Real>;
  using Place = Columns<T>;
  static constexpr Tag<T> tag{};
  static constexpr hn::RebindToUnsigned<Tag<T>> bits_tag{};

  // A size gives up its last bits to its row within the strip, so that one maximum finds both.
  static constexpr Bits row_bits = 63;
  static constexpr Bits size_bits = ~Bits{0} >> 1U & ~row_bits;
  static_assert(strip_rows<T> <= row_bits + 1);

  struct Candidate {
    Index row, largest_row;
    ColumnSizes sizes;
  };

  HWY_INLINE void open_rows(Index top) const {
    const auto open = hn::BitCast(tag, hn::Set(bits_tag, size_bits));
    for (Index i = 0; i < strip_rows<T>; i += lanes<T>) {
      const auto left = hn::Set(tag, static_cast<Real>(rows_ - top - i));
      hn::Store(hn::IfThenElseZero(hn::Lt(hn::Iota(tag, 0), left), open), tag,
                panel_.masks + top + i);
    }
  }

  // Above the diagonal, a column is a row of the triangle.
  HWY_NOINLINE void gather(Index row, Index slot) const {
    const Index pitch = f_.pitch;
    const bool is_hermitian = f_.is_hermitian;
    const T* const triangle = f_.lower + panel_.first * (pitch + 1);
    for (Index top = 0; top < rows_; top += Place::block_rows) {
      Real* const to = panel_.products.at(top, slot);
      const Index count = std::min(Place::block_rows, rows_ - top);
      const Index above = std::clamp<Index>(row - top, 0, count);
      for (Index i = 0; i < above; ++i) {
        Place::set(to + i, conjugate_if(is_hermitian, triangle[(top + i) * pitch + row]));
      }
      for (Index i = above; i < count; ++i) Place::set(to + i, triangle[row * pitch + top + i]);
    }
  }

  template <int Vectors>
  static HWY_INLINE Real largest_key(const Strip<T, Vectors>& strip, const Real* masks) {
    auto largest = hn::Zero(tag);
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) {
      const auto size =
          has_parts<T> ? hn::Add(hn::Abs(strip.re[v]), hn::Abs(strip.im[v])) : strip.re[v];
      const auto key = hn::Or(hn::And(size, hn::Load(tag, masks + v * lanes<T>)),
                              hn::BitCast(tag, hn::Iota(bits_tag, v * lanes<T>)));
      largest = v == 0 ? key : hn::Max(largest, key);
    }
    return hn::GetLane(hn::MaxOfLanes(tag, largest));
  }

  // Brings the column of `row` up to date in a slot of the products. If it is there already, it
  // lacks only the last pivot.
  HWY_NOINLINE Candidate look(Index row, Index slot, bool is_there) const {
    const bool is_in_square = !is_there && panel_.width == rows_;
    if (!is_there && !is_in_square) gather(row, slot);
    const Index first_term = is_there ? done_ - 1 : 0;
    const Index reach = (done_ - first_term) * Place::column_stride;
    const Real* const weights = panel_.multipliers.at(row, first_term);
    const bool is_hermitian = f_.is_hermitian;
    // It stays closed to a second column, whose entry there `choose` knows from the first.
    panel_.masks[row] = 0;

    Real best = std::numeric_limits<Real>::min();
    Index largest_row = -1;
    for (Index top = 0; top < rows_; top += strip_rows<T>) {
      with_vectors_for<T>(rows_ - top, [&]<int Vectors>() HWY_ATTR {
        Real* const to = panel_.products.at(top, slot);
        const Real* const terms = panel_.products.at(top, first_term);
        Strip<T, Vectors> strip(is_in_square ? panel_.square.at(top, row) : to, rows_ - top);
        for (Index k = 0; k < reach; k += Place::column_stride) {
          strip.subtract(terms + k, conjugate_if(is_hermitian, Place::get(weights + k)));
        }
        strip.store(to);
        // NaN is never the best, so the row that is found is always an open one.
        const Real key = largest_key(strip, panel_.masks + top);
        const Index found = top + static_cast<Index>(std::bit_cast<Bits>(key) & row_bits);
        largest_row = key > best ? found : largest_row;
        best = key > best ? key : best;
      });
    }
    return {row,
            largest_row,
            {size_of(diagonal_in(slot, row)),
             largest_row < 0 ? 0 : size_of(Place::get(panel_.products.at(largest_row, slot)))}};
  }

  [[nodiscard]] HWY_INLINE T diagonal_in(Index slot, Index row) const {
    return real_if(f_.is_hermitian, Place::get(panel_.products.at(row, slot)));
  }

  HWY_INLINE void exchange_candidates() const {
    for (Index i = 0; i < rows_; i += lanes<T>) {
      Real* const first = panel_.products.at(i, done_);
      for (Index part = 0; part < Place::column_stride; part += Place::block_rows) {
        const auto held = hn::Load(tag, first + part);
        hn::Store(hn::Load(tag, first + part + Place::column_stride), tag, first + part);
        hn::Store(held, tag, first + part + Place::column_stride);
      }
    }
  }

  // A column of L, from the one or two columns of the pivot.
  template <class... Weights>
  HWY_INLINE void divide(Index column, Weights... weights) const {
    for (Index i = 0; i < rows_; i += lanes<T>) {
      const Real* from = panel_.products.at(i, done_) - Place::column_stride;
      Strip<T, 1> strip;
      (strip.subtract(from += Place::column_stride, T{} - weights), ...);
      strip.store(panel_.multipliers.at(i, column));
    }
  }

  HWY_INLINE void retire(Index row, T diagonal, T subdiagonal) {
    const int place = panel_.places[row];
    const int displaced = panel_.order[done_];
    panel_.order[place] = displaced;
    panel_.places[displaced] = place;
    panel_.order[done_] = static_cast<int>(row);
    panel_.partners[done_] = place;
    f_.diagonal[panel_.first + done_] = diagonal;
    f_.subdiagonal[panel_.first + done_] = subdiagonal;
    ++done_;
  }

  HWY_INLINE void take_one(Index row) {
    const T pivot = diagonal_in(done_, row);
    divide(done_, inverse_of(pivot, f_.least_pivot()));
    retire(row, pivot, {});
  }

  HWY_INLINE void take_pair(Index upper, Index lower) {
    const T first = diagonal_in(done_, upper);
    const T off = Place::get(panel_.products.at(lower, done_));
    const T second = diagonal_in(done_ + 1, lower);
    const PairInverse<T> inverse(first, off, second, f_.is_hermitian);
    divide(done_, inverse.top, inverse.below);
    divide(done_ + 1, inverse.above, inverse.bottom);
    Place::set(panel_.multipliers.at(lower, done_), {});
    retire(upper, first, off);
    retire(lower, second, {});
  }

  const Factors<T>& f_;
  const Panel<T>& panel_;
  Index rows_;
  Index done_ = 0;
};

template <class T>
Index eliminate(const Factors<T>& factors, const Panel<T>& panel) {
  return Elimination<T>(factors, panel).run();
}

}  // namespace diatile::detail::ldl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
