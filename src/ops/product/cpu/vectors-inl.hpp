// What the kernels share about vectors. Included once for each instruction set.
#if defined(DIATILE_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIATILE_VECTORS_INL
#undef DIATILE_VECTORS_INL
#else
#define DIATILE_VECTORS_INL
#endif

#include <hwy/highway.h>

#include <complex>

#include "ops/product/cpu/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
using Tag = hn::ScalableTag<Real>;
template <class Real>
using Vector = hn::Vec<Tag<Real>>;
template <class Real>
inline constexpr Index lanes = hn::MaxLanes(Tag<Real>{});
template <class Real>
inline constexpr Index strip_lanes = strip_vectors * lanes<Real>;

/// Without real vectors, complex numbers go one at a time and the functions below are not called.
inline constexpr bool has_vectors = HWY_TARGET != HWY_SCALAR;

/// `real` in the lanes of real parts, and `imaginary` in the others.
template <class Real>
HWY_INLINE Vector<Real> by_part(Real real, Real imaginary) {
  return hn::OddEven(hn::Set(Tag<Real>{}, imaginary), hn::Set(Tag<Real>{}, real));
}

template <class Real>
HWY_INLINE Vector<Real> swap_parts(Vector<Real> v) {
  return hn::Reverse2(Tag<Real>{}, v);
}

template <class Real>
HWY_INLINE Vector<Real> scaled(Vector<Real> v, Real by) {
  return hn::Mul(v, hn::Set(Tag<Real>{}, by));
}

template <class Real>
HWY_INLINE Vector<Real> scaled(Vector<Real> v, std::complex<Real> by) {
  return hn::MulAdd(swap_parts<Real>(v), by_part(-by.imag(), by.imag()), scaled(v, by.real()));
}

}  // namespace diatile::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
