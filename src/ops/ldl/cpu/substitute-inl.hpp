// Substitution with a diagonal block of L: for a solve, and for the rows below an unpivoted square.
// Included once for each instruction set.
#if defined(DIATILE_LDL_SUBSTITUTE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIATILE_LDL_SUBSTITUTE_INL
#undef DIATILE_LDL_SUBSTITUTE_INL
#else
#define DIATILE_LDL_SUBSTITUTE_INL
#endif

#include <array>

#include "ops/ldl/cpu/strip-inl.hpp"
#include "ops/ldl/pivots.hpp"

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::ldl::HWY_NAMESPACE {

/// A unit lower triangle. The transpose of one is another, if it is read from its far corner.
template <class T>
struct UnitTriangle {
  const T* corner;
  Index rows, row_stride, column_stride;

  HWY_INLINE T operator()(Index i, Index j) const {
    return corner[i * row_stride + j * column_stride];
  }
};

/// Up to strip_rows right-hand sides, each in a lane.
template <class T>
class Sides {
 public:
  using Place = Columns<T>;

  HWY_INLINE Part<T>* row(Index i) { return held_.data() + i * Place::column_stride; }

  HWY_NOINLINE void substitute(const UnitTriangle<T> l, Index count) {
    with_vectors_for<T>(count, [&]<int Vectors>() HWY_ATTR {
      constexpr int together = std::clamp<int>(most_sums / (Vectors * Place::parts), 1, 4);
      Index i = 0;
      for (; i + together <= l.rows; i += together) substitute_rows<Vectors, together>(l, i, count);
      for (; i < l.rows; ++i) substitute_rows<Vectors, 1>(l, i, count);
    });
  }

 private:
  // Several rows share each load, and do not wait for each other's sums.
  template <int Vectors, int Rows>
  HWY_INLINE void substitute_rows(const UnitTriangle<T>& l, Index top, Index count) {
    Strip<T, Vectors> strips[Rows];
#pragma GCC unroll 4
    for (int i = 0; i < Rows; ++i) strips[i] = {row(top + i), count};
    for (Index j = 0; j < top; ++j) {
#pragma GCC unroll 4
      for (int i = 0; i < Rows; ++i) strips[i].subtract(row(j), l(top + i, j));
    }
#pragma GCC unroll 4
    for (int j = 0; j < Rows; ++j) {
      strips[j].store(row(top + j));
#pragma GCC unroll 4
      for (int i = j + 1; i < Rows; ++i) strips[i].subtract(row(top + j), l(top + i, top + j));
    }
  }

  alignas(64) std::array<Part<T>, Leaf<T>::most_rows * Place::column_stride> held_;
};

// Four rows at a time, or each term would wait for the one before.
template <class T>
HWY_INLINE void substitute_one(const UnitTriangle<T> l, T* x) {
  constexpr int together = 4;
  const Index odd = l.rows % together;
  for (Index i = 1; i < odd; ++i) {
    for (Index j = 0; j < i; ++j) x[i] = less_product(x[i], l(i, j), x[j]);
  }
  for (Index top = odd; top < l.rows; top += together) {
    std::array<T, together> sums{x[top], x[top + 1], x[top + 2], x[top + 3]};
    for (Index j = 0; j < top; ++j) {
#pragma GCC unroll 4
      for (int i = 0; i < together; ++i) sums[i] = less_product(sums[i], l(top + i, j), x[j]);
    }
#pragma GCC unroll 4
    for (int j = 0; j < together; ++j) {
      x[top + j] = sums[j];
#pragma GCC unroll 4
      for (int i = j + 1; i < together; ++i) {
        sums[i] = less_product(sums[i], l(top + i, top + j), sums[j]);
      }
    }
  }
}

// Solving with Lᴴ is solving with Lᵀ between two conjugations.
template <class T>
void solve(const Leaf<T>& leaf, Index matrix, Index begin, Index end) {
  using Place = Columns<T>;
  const Factors<T>& f = leaf.factors;
  const Index rows = leaf.end - leaf.first;
  const Index start = leaf.is_transposed ? leaf.end - 1 : leaf.first;
  const Index step = leaf.is_transposed ? -1 : 1;
  const bool conjugates = leaf.is_transposed && f.is_hermitian;
  const UnitTriangle<T> l{f.lower + (matrix * f.n + start) * f.pitch + start, rows,
                          leaf.is_transposed ? -1 : f.pitch, leaf.is_transposed ? -f.pitch : 1};
  for (Index first = begin; first < end; first += strip_rows<T>) {
    T* const x = leaf.data + (matrix * leaf.vectors + first) * f.n + start;
    const Index count = std::min(strip_rows<T>, end - first);
    if (count == 1) {
      std::array<T, Leaf<T>::most_rows> side;
      for (Index i = 0; i < rows; ++i) side[i] = conjugate_if(conjugates, x[i * step]);
      substitute_one(l, side.data());
      for (Index i = 0; i < rows; ++i) x[i * step] = conjugate_if(conjugates, side[i]);
      continue;
    }
    Sides<T> sides;
    for (Index v = 0; v < count; ++v) {
      for (Index i = 0; i < rows; ++i) {
        Place::set(sides.row(i) + v, conjugate_if(conjugates, x[v * f.n + i * step]));
      }
    }
    sides.substitute(l, count);
    for (Index v = 0; v < count; ++v) {
      for (Index i = 0; i < rows; ++i) {
        x[v * f.n + i * step] = conjugate_if(conjugates, Place::get(sides.row(i) + v));
      }
    }
  }
}

// A row w of L·D solves w·Lᴴ = k, where k is that row of what is left of the matrix.
template <class T>
void extend(const Factors<T>& f, const Panel<T>& panel, Index begin, Index end) {
  using Place = Columns<T>;
  const Index width = panel.width;
  const Index pitch = f.pitch;
  const bool conjugates = f.is_hermitian;
  T* const kept = f.lower + panel.first * pitch;
  std::array<T, Leaf<T>::most_rows> inverses;
  for (Index k = 0; k < width; ++k) {
    inverses[k] = inverse_of(f.diagonal[panel.first + k], f.least_pivot());
  }
  Sides<T> sides;
  for (Index top = begin; top < end; top += strip_rows<T>) {
    const Index count = std::min(strip_rows<T>, end - top);
    for (Index k = 0; k < width; ++k) {
      for (Index i = 0; i < count; ++i) {
        Place::set(sides.row(k) + i, conjugate_if(conjugates, kept[k * pitch + top + i]));
      }
    }
    sides.substitute({kept + panel.first, width, pitch, 1}, count);
    for (Index k = 0; k < width; ++k) {
      const T inverse = inverses[k];
      for (Index i = 0; i < count; ++i) {
        const T product = conjugate_if(conjugates, Place::get(sides.row(k) + i));
        kept[k * pitch + top + i] = product;
        Place::set(sides.row(k) + i, product * inverse);
      }
    }
    for (Index i = 0; i < count; ++i) {
      T* const to = f.lower + (top + i) * pitch + panel.first;
      for (Index k = 0; k < width; ++k) to[k] = Place::get(sides.row(k) + i);
    }
  }
}

}  // namespace diatile::detail::ldl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
