// A few vectors of a column, held in registers. Included once for each instruction set.
#if defined(DIATILE_LDL_STRIP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIATILE_LDL_STRIP_INL
#undef DIATILE_LDL_STRIP_INL
#else
#define DIATILE_LDL_STRIP_INL
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "ops/ldl/cpu/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::ldl::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::CappedTag<Part<T>, Columns<T>::block_rows>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
inline constexpr Index lanes = hn::MaxLanes(Tag<T>{});

/// Half of the registers.
inline constexpr int most_sums = HWY_TARGET == HWY_AVX3 ? 16 : 8;

/// Eight sums keep the multipliers busy.
template <class T>
inline constexpr int most_vectors =
    static_cast<int>(std::min(8 / Columns<T>::parts, Columns<T>::block_rows / lanes<T>));
template <class T>
inline constexpr Index strip_rows = most_vectors<T> * lanes<T>;

/// (re, im) −= (x, y)·by. A real type leaves `y` and `im` alone.
template <class AnyTag, class V, class T>
HWY_INLINE void subtract_product(AnyTag tag, V x, V y, T by, V& re, V& im) {
  if constexpr (has_parts<T>) {
    const auto a = hn::Set(tag, by.re);
    const auto b = hn::Set(tag, by.im);
    re = hn::MulAdd(y, b, hn::NegMulAdd(x, a, re));
    im = hn::NegMulAdd(y, a, hn::NegMulAdd(x, b, im));
  } else {
    re = hn::NegMulAdd(x, hn::Set(tag, by), re);
  }
}

// The loops are unrolled by force, since only then do the vectors stay in registers.
template <class T, int Vectors>
struct Strip {
  using Real = Part<T>;
  static constexpr Tag<T> tag{};
  static constexpr Index to_imaginary = Columns<T>::block_rows;

  Vector<T> re[Vectors], im[Vectors];

  HWY_INLINE Strip() {
    for (int v = 0; v < Vectors; ++v) re[v] = im[v] = hn::Zero(tag);
  }

  /// Rows from `rows` on are zero, since whatever was there could be slow to multiply.
  HWY_INLINE Strip(const Real* from, Index rows) {
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) {
      const auto is_row =
          hn::Lt(hn::Iota(tag, v * lanes<T>), hn::Set(tag, static_cast<Real>(rows)));
      re[v] = hn::IfThenElseZero(is_row, hn::Load(tag, from + v * lanes<T>));
      im[v] = hn::Zero(tag);
      if constexpr (has_parts<T>) {
        im[v] = hn::IfThenElseZero(is_row, hn::Load(tag, from + to_imaginary + v * lanes<T>));
      }
    }
  }

  HWY_INLINE void subtract(const Real* column, T times) {
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) {
      const auto x = hn::Load(tag, column + v * lanes<T>);
      const auto y = has_parts<T> ? hn::Load(tag, column + to_imaginary + v * lanes<T>) : x;
      subtract_product(tag, x, y, times, re[v], im[v]);
    }
  }

  HWY_INLINE void store(Real* to) const {
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) {
      hn::Store(re[v], tag, to + v * lanes<T>);
      if constexpr (has_parts<T>) hn::Store(im[v], tag, to + to_imaginary + v * lanes<T>);
    }
  }
};

/// Calls `body.operator()<Vectors>()` with the fewest that hold the rows, or else the most.
template <class T, int Vectors = 1, class Body>
HWY_INLINE void with_vectors_for(Index rows, const Body& body) {
  if constexpr (Vectors < most_vectors<T>) {
    if (rows > Vectors * lanes<T>) return with_vectors_for<T, 2 * Vectors>(rows, body);
  }
  body.template operator()<Vectors>();
}

}  // namespace diatile::detail::ldl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
