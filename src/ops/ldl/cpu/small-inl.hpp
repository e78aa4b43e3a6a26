// Right-looking elimination of a square with a few vectors in each column. It has far less to set
// up, and less to wait for, than a panel. Included once for each instruction set.
#if defined(DIATILE_LDL_SMALL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIATILE_LDL_SMALL_INL
#undef DIATILE_LDL_SMALL_INL
#else
#define DIATILE_LDL_SMALL_INL
#endif

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "ops/ldl/cpu/strip-inl.hpp"
#include "ops/ldl/pivots.hpp"

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::ldl::HWY_NAMESPACE {

/// Up to `Side` rows of a matrix, from `first` on. Rows stay where they are until L is written.
template <class T, int Side>
class Small {
 public:
  HWY_INLINE Small(const Factors<T>& f, Index first, Index rows)
      : f_(f), first_(first), rows_(rows), is_hermitian_(f.is_hermitian) {}

  /// From `entry(i, j)` for j ≤ i. Only a search needs the other triangle.
  template <bool Pivots, class Entry>
  HWY_INLINE void load(const Entry& entry) {
#pragma GCC unroll 1
    for (Index i = 0; i < rows_; ++i) {
      for (Index at = 0; at < parts * Side; at += step) hn::Store(hn::Zero(tag), tag, k_[i] + at);
#pragma GCC unroll 1
      for (Index j = 0; j <= i; ++j) {
        const T x = entry(i, j);
        if (Pivots) set(k_[i], j, conjugate_if(is_hermitian_, x));
        set(k_[j], i, x);
      }
    }
  }

  /// By symmetry a row's largest entry is its column's, and columns fill vectors.
  [[nodiscard]] HWY_INLINE ExponentRange range_of_rows() const {
    HWY_ALIGN Real largest[Side];
    for (Index at = 0; at < Side; at += step) {
      auto most = hn::Zero(tag);
      for (Index j = 0; j < rows_; ++j) {
        for (Index part = 0; part < parts; ++part) {
          most = hn::Max(most, hn::Abs(hn::Load(tag, k_[j] + part * Side + at)));
        }
      }
      hn::Store(most, tag, largest + at);
    }
    ExponentRange range;
#pragma GCC unroll 1
    for (Index i = 0; i < rows_; ++i) range.merge(ExponentRange::of(exponent_of(largest[i])));
    return range;
  }

  [[nodiscard]] HWY_INLINE Part<T> least_diagonal() const {
    Real least = size_of(diagonal_of(0));
#pragma GCC unroll 1
    for (Index i = 1; i < rows_; ++i) least = std::min(least, size_of(diagonal_of(i)));
    return least;
  }

  HWY_INLINE void factor_in_order() {
    const Real least_pivot = f_.least_pivot();
    for (Index k = 0; k < rows_; ++k) {
      const T pivot = diagonal_of(k);
      const T inverse = inverse_of(pivot, least_pivot);
      note(k, pivot, {});
      for (Index at = (k + 1) / step * step; at < rows_; at += step) {
        const Piece l = times(k_[k] + at, inverse);
        l.store(l_[k] + at);
        const Index end = std::min(rows_, at + step);
        for (Index j = k + 1; j < end; ++j) subtract(k_[j] + at, l, mirror_of(j, k));
      }
    }
    write_l([](Index i) { return i; });
  }

  HWY_INLINE void factor_with_search() {
    const Real least_pivot = f_.least_pivot();
    for (int i = 0; i < Side; ++i) order_[i] = i;
    Index k = 0;
    while (k + 1 < rows_) {
      Candidate first = look(k, k);
      Choice choice = stands_alone(first.sizes, least_pivot) ? Choice::first : Choice::go_on;
      while (choice == Choice::go_on) {
        const Candidate second = look(k, first.largest_place);
        choice = choose(first.sizes, second.sizes);
        if (choice == Choice::second || choice == Choice::go_on) first = second;
      }
      std::swap(order_[k], order_[first.place]);
      if (choice != Choice::both) {
        take_one(k++, least_pivot);
        continue;
      }
      std::swap(order_[k + 1],
                order_[first.largest_place == k ? first.place : first.largest_place]);
      take_pair(k);
      k += 2;
    }
    if (k < rows_) note(k, diagonal_of(order_[k]), {});
    write_l([this](Index i) { return f_.order[i] = order_[i]; });
  }

 private:
  using Real = Part<T>;
  using Bits = hwy::MakeUnsigned<Real>;
  using SideTag = hn::CappedTag<Real, std::min(Side, 16)>;
  static constexpr SideTag tag{};
  static constexpr Index step = hn::MaxLanes(tag);
  static constexpr Index parts = Columns<T>::parts;
  // So many vectors of a column share the work of finding it and its multiplier.
  static constexpr Index group = std::min(Side / step, 4 / parts);

  // One vector of a column.
  struct Piece {
    hn::Vec<SideTag> re, im;

    HWY_INLINE void store(Real* to) const {
      hn::Store(re, tag, to);
      if constexpr (has_parts<T>) hn::Store(im, tag, to + Side);
    }
  };

  struct Candidate {
    Index place, largest_place;
    ColumnSizes sizes;
  };

  static HWY_INLINE T get(const Real* column, Index i) {
    if constexpr (has_parts<T>) {
      return {column[i], column[Side + i]};
    } else {
      return column[i];
    }
  }
  static HWY_INLINE void set(Real* column, Index i, T x) {
    if constexpr (has_parts<T>) {
      column[i] = x.re;
      column[Side + i] = x.im;
    } else {
      column[i] = x;
    }
  }

  template <class Body>
  static HWY_INLINE void each_of_group(const Body& body) {
#pragma GCC unroll 4
    for (Index g = 0; g < group; ++g) body(g);
  }

  static HWY_INLINE Piece piece_at(const Real* from) {
    return {hn::Load(tag, from), has_parts<T> ? hn::Load(tag, from + Side) : hn::Zero(tag)};
  }
  static HWY_INLINE Piece less(Piece sum, const Piece& x, T by) {
    subtract_product(tag, x.re, x.im, by, sum.re, sum.im);
    return sum;
  }
  static HWY_INLINE Piece times(const Real* from, T by) {
    return less({hn::Zero(tag), hn::Zero(tag)}, piece_at(from), T{} - by);
  }
  static HWY_INLINE void subtract(Real* from, const Piece& x, T by) {
    less(piece_at(from), x, by).store(from);
  }

  [[nodiscard]] HWY_INLINE T diagonal_of(Index row) const {
    return real_if(is_hermitian_, get(k_[row], row));
  }
  [[nodiscard]] HWY_INLINE T mirror_of(Index row, Index column) const {
    return conjugate_if(is_hermitian_, get(k_[column], row));
  }
  HWY_INLINE void note(Index k, T diagonal, T subdiagonal) const {
    f_.diagonal[first_ + k] = diagonal;
    f_.subdiagonal[first_ + k] = subdiagonal;
  }

  // A size gives up its last bits to its place, so that one maximum finds both.
  [[nodiscard]] HWY_INLINE Candidate look(Index k, Index place) const {
    constexpr Bits place_bits = std::bit_ceil(Bits{Side}) - 1;
    const Index row = order_[place];
    Bits best = 0;
#pragma GCC unroll 1
    for (Index i = k; i < rows_; ++i) {
      const auto size = std::bit_cast<Bits>(size_of(get(k_[row], order_[i])));
      const Bits is_other = Bits{0} - Bits{i != place};
      best = std::max(best, ((size & ~place_bits) | static_cast<Bits>(i)) & is_other);
      asm("" : "+r"(best));  // So short a loop is slower in vectors.
    }
    return {place,
            static_cast<Index>(best & place_bits),
            {size_of(diagonal_of(row)), std::bit_cast<Real>(best & ~place_bits)}};
  }

  HWY_INLINE void take_one(Index k, Real least_pivot) {
    const Index row = order_[k];
    const T pivot = diagonal_of(row);
    const T inverse = inverse_of(pivot, least_pivot);
    note(k, pivot, {});
    for (Index at = 0; at < Side && at < rows_; at += group * step) {
      std::array<Piece, group> l;
      each_of_group([&](Index g) HWY_ATTR {
        l[g] = times(k_[row] + at + g * step, inverse);
        l[g].store(l_[k] + at + g * step);
      });
      for (Index j = k + 1; j < rows_; ++j) {
        Real* const column = k_[order_[j]] + at;
        const T by = mirror_of(order_[j], row);
        each_of_group([&](Index g) HWY_ATTR { subtract(column + g * step, l[g], by); });
      }
    }
  }

  HWY_INLINE void take_pair(Index k) {
    const Index upper = order_[k];
    const Index lower = order_[k + 1];
    const T off = get(k_[upper], lower);
    const PairInverse<T> inverse(diagonal_of(upper), off, diagonal_of(lower), is_hermitian_);
    note(k, diagonal_of(upper), off);
    note(k + 1, diagonal_of(lower), {});
    for (Index at = 0; at < Side && at < rows_; at += group * step) {
      std::array<Piece, group> left;
      std::array<Piece, group> right;
      each_of_group([&](Index g) HWY_ATTR {
        const Index top = at + g * step;
        const Piece second = piece_at(k_[lower] + top);
        left[g] = less(times(k_[upper] + top, inverse.top), second, T{} - inverse.below);
        right[g] = less(times(k_[upper] + top, inverse.above), second, T{} - inverse.bottom);
        left[g].store(l_[k] + top);
        right[g].store(l_[k + 1] + top);
      });
      for (Index j = k + 2; j < rows_; ++j) {
        Real* const column = k_[order_[j]] + at;
        const T by_left = mirror_of(order_[j], upper);
        const T by_right = mirror_of(order_[j], lower);
        each_of_group([&](Index g) HWY_ATTR {
          Real* const place = column + g * step;
          less(less(piece_at(place), left[g], by_left), right[g], by_right).store(place);
        });
      }
    }
    set(l_[k], lower, {});
  }

  template <class RowAt>
  HWY_INLINE void write_l(const RowAt& row_at) const {
    T* to = f_.lower + first_ * (f_.pitch + 1);
    for (Index i = 0; i < rows_; ++i, to += f_.pitch) {
      const Index row = row_at(i);
#pragma GCC unroll 1
      for (Index j = 0; j < i; ++j) {
        to[j] = get(l_[j], row);
        asm("" : "+r"(j));
      }
    }
  }

  // Columns, each with its real parts and then its imaginary parts.
  HWY_ALIGN Real k_[Side][parts * Side];
  HWY_ALIGN Real l_[Side][parts * Side];
  std::array<int, Side> order_;
  const Factors<T>& f_;
  Index first_, rows_;
  bool is_hermitian_;
};

/// Calls `body.operator()<Side>()` with the least side that holds the rows.
template <int Most, int Side = 4, class Body>
HWY_INLINE auto with_side_for(Index rows, const Body& body) {
  if constexpr (Side < Most) {
    if (rows > Side) return with_side_for<Most, std::min(2 * Side, Most)>(rows, body);
  }
  return body.template operator()<Side>();
}

template <class T>
void factor_small(const Factors<T>& f, bool (*scale)(const Factors<T>&, ExponentRange)) {
  with_side_for<small_rows>(f.n, [&]<int Side>() HWY_ATTR {
    Small<T, Side> small(f, 0, f.n);
    const auto given = [k = f.matrix, n = f.n](Index i, Index j) { return k[i * n + j]; };
    small.template load<true>(given);
    const ExponentRange range = small.range_of_rows();
    if (!range.is_content_with(small.least_diagonal()) && scale(f, range)) {
      small.template load<true>(
          [&](Index i, Index j) { return shifted(given(i, j), f.exponents[i] + f.exponents[j]); });
    }
    small.factor_with_search();
  });
}

template <class T>
void factor_square(const Factors<T>& f, Index first, Index rows) {
  const bool is_whole = rows == f.n;
  const T* const from = is_whole ? f.matrix : f.lower + first * (f.pitch + 1);
  const Index row_stride = is_whole ? f.n : 1;
  const Index column_stride = is_whole ? 1 : f.pitch;
  with_side_for<square_rows>(rows, [&]<int Side>() HWY_ATTR {
    Small<T, Side> small(f, first, rows);
    small.template load<false>(
        [=](Index i, Index j) { return from[i * row_stride + j * column_stride]; });
    small.factor_in_order();
  });
}

}  // namespace diatile::detail::ldl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
