// Scaling and conjugating elements where they lie. Included once for each instruction set.
#if defined(DIATILE_SCALE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIATILE_SCALE_INL
#undef DIATILE_SCALE_INL
#else
#define DIATILE_SCALE_INL
#endif

#include <hwy/highway.h>

#include <cstring>

#include "ops/permute/cpu/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::cpu::tiles::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if DIATILE_HAS_VECTORS

/// Replaces each vector by `change` of it. The last may be only part of one.
template <class Tag, class Change>
HWY_INLINE void change_vectors(Tag tag, std::byte* data, Index bytes, Change change) {
  using Lane = hn::TFromD<Tag>;
  constexpr Index step = hn::MaxLanes(Tag{}) * sizeof(Lane);
  const auto change_one = [&](void* place) HWY_ATTR {
    hn::StoreU(change(hn::LoadU(tag, static_cast<Lane*>(place))), tag, static_cast<Lane*>(place));
  };
  Index done = 0;
  for (; done + step <= bytes; done += step) change_one(data + done);
  if (done == bytes) return;
  Lane last[hn::MaxLanes(Tag{})]{};
  std::memcpy(last, data + done, bytes - done);
  change_one(last);
  std::memcpy(data + done, last, bytes - done);
}

inline void scale_halves(std::byte* data, Index bytes, float by) {
  const hn::CappedTag<float, 8> wide;
  const hn::Rebind<hwy::float16_t, decltype(wide)> narrow;
  change_vectors(narrow, data, bytes, [=](auto x) HWY_ATTR {
    return hn::DemoteTo(narrow, hn::Mul(hn::PromoteTo(wide, x), hn::Set(wide, by)));
  });
}

template <class Real>
void scale_reals(std::byte* data, Index bytes, const Scaling& scaling) {
  const hn::CappedTag<Real, 32 / sizeof(Real)> tag;
  const auto re = hn::Set(tag, static_cast<Real>(scaling.re));
  const auto im = hn::Set(tag, static_cast<Real>(scaling.im));
  const auto signs = hn::OddEven(hn::Set(tag, scaling.conjugate ? -Real{} : Real{}), hn::Zero(tag));
  if (!scaling.multiplies()) {
    change_vectors(tag, data, bytes, [&](auto x) HWY_ATTR { return hn::Xor(x, signs); });
  } else if (scaling.im == 0) {
    change_vectors(tag, data, bytes,
                   [&](auto x) HWY_ATTR { return hn::Mul(hn::Xor(x, signs), re); });
  } else {
    change_vectors(tag, data, bytes, [&](auto given) HWY_ATTR {
      const auto x = hn::Xor(given, signs);
      const auto straight = hn::Mul(x, re);
      const auto crossed = hn::Mul(hn::Reverse2(tag, x), im);
      return hn::OddEven(hn::Add(crossed, straight), hn::Sub(straight, crossed));
    });
  }
}

#else

// Highway's own conversions would truncate here.
inline void scale_halves(std::byte* data, Index bytes, float by) {
  for (Index done = 0; done < bytes; done += sizeof(_Float16)) {
    _Float16 x;
    std::memcpy(&x, data + done, sizeof x);
    x = static_cast<_Float16>(static_cast<float>(x) * by);
    std::memcpy(data + done, &x, sizeof x);
  }
}

template <class Real>
void scale_reals(std::byte* data, Index bytes, const Scaling& scaling) {
  Real* const parts = reinterpret_cast<Real*>(data);
  const Index count = bytes / Index{sizeof(Real)};
  const auto re = static_cast<Real>(scaling.re);
  const auto im = static_cast<Real>(scaling.im);
  if (scaling.conjugate) {
    for (Index i = 1; i < count; i += 2) parts[i] = -parts[i];
  }
  if (scaling.im != 0) {
    for (Index i = 0; i < count; i += 2) {
      const Real x = parts[i];
      const Real y = parts[i + 1];
      parts[i] = x * re - y * im;
      parts[i + 1] = x * im + y * re;
    }
  } else if (scaling.multiplies()) {
    for (Index i = 0; i < count; ++i) parts[i] *= re;
  }
}

#endif

inline void scale(std::byte* data, Index bytes, const Scaling& scaling) {
  if (scaling.is_identity()) return;
  if (scaling.type == f16) return scale_halves(data, bytes, static_cast<float>(scaling.re));
  if (scaling.type.real_part() == f32) return scale_reals<float>(data, bytes, scaling);
  scale_reals<double>(data, bytes, scaling);
}

}  // namespace diatile::detail::cpu::tiles::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
