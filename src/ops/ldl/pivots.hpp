// The choice of a pivot, and division by one. The rule is Bunch and Kaufman's, except that it goes
// on searching, as rook pivoting does, where theirs would give L a large entry. That keeps L
// bounded, so that D shows the rank, and on most matrices costs no further column.
#pragma once

#include <cstdint>

#include "ops/ldl/numbers.hpp"

namespace diatile::detail::ldl {

/// The sizes of a column's diagonal entry and of its largest other one.
struct ColumnSizes {
  double diagonal = 0, largest = 0;
};

/// (1 + √17)/8, which makes growth over one 2×2 pivot and over two 1×1 equal.
inline constexpr double pivot_threshold = 0.6403882032022076;

/// Whether a column is a 1×1 pivot as it is. NaN is, so that a search always ends.
constexpr bool stands_alone(const ColumnSizes& column, double least_pivot) {
  return !(column.diagonal < pivot_threshold * column.largest && column.largest >= least_pivot);
}

enum class Choice : std::uint8_t {
  first,
  second,
  both,
  go_on,  ///< With the second column as the first.
};

/// `second` is the column of the largest entry of `first`, which does not stand alone.
constexpr Choice choose(const ColumnSizes& first, const ColumnSizes& second) {
  const double largest = second.largest > first.largest ? second.largest : first.largest;
  const bool is_bounded = largest <= 4 * first.largest;
  if (is_bounded && first.diagonal * largest >= pivot_threshold * first.largest * first.largest) {
    return Choice::first;
  }
  if (!(second.diagonal < pivot_threshold * largest)) return Choice::second;
  return is_bounded ? Choice::both : Choice::go_on;
}

/// Zero for a pivot that is taken as zero, which leaves its column of L zero.
template <class T>
DIATILE_HOST_DEVICE T inverse_of(T pivot, Part<T> least_pivot) {
  const T inverse = reciprocal(pivot);
  return size_of(pivot) < least_pivot ? T{} : inverse;
}

/// The inverse of the 2×2 pivot with `first` and `second` on its diagonal. A row (w₁, w₂) of the
/// pivot's columns gives L the entries w₁·top + w₂·below and w₁·above + w₂·bottom.
template <class T>
struct PairInverse {
  T top{}, above{}, below{}, bottom{};

  PairInverse() = default;
  DIATILE_HOST_DEVICE PairInverse(T first, T off, T second, bool is_hermitian) {
    const Part<T> scale = reciprocal(size_of(off));
    const T a = first * scale;
    const T e = off * scale;
    const T c = second * scale;
    const T mirror = conjugate_if(is_hermitian, e);
    const T inverse = reciprocal(real_if(is_hermitian, a * c - e * mirror)) * scale;
    top = c * inverse;
    above = T{} - mirror * inverse;
    below = T{} - e * inverse;
    bottom = a * inverse;
  }
};

}  // namespace diatile::detail::ldl
