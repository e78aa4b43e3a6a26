#include "ops/ratios/cpu/divide.hpp"

#include <array>
#include <type_traits>

#include "cpu/simd.hpp"
#include "ops/permute/cpu/grid.hpp"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/ratios/cpu/divide.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::cpu::tiles::HWY_NAMESPACE {
namespace {

#if DIATILE_HAS_VECTORS

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
using Tag = hn::CappedTag<Real, 32 / sizeof(Real)>;
using Wide = hn::Vec<Tag<double>>;

template <class Number>
constexpr Index numbers_in_vector = hn::MaxLanes(Tag<double>{}) * sizeof(double) / sizeof(Number);

template <class Real>
HWY_INLINE void divide_vector(Real* values, const Real* divisors) {
  const Tag<Real> tag;
  hn::StoreU(hn::Div(hn::LoadU(tag, values), hn::LoadU(tag, divisors)), tag, values);
}

HWY_INLINE Wide load_wide(const Complex<double>* from) {
  return hn::LoadU(Tag<double>{}, &from->re);
}
HWY_INLINE Wide load_wide(const Complex<float>* from) {
  return hn::PromoteTo(Tag<double>{}, hn::LoadU(hn::Rebind<float, Tag<double>>{}, &from->re));
}

HWY_INLINE void store_wide(Wide z, Complex<double>* to) { hn::StoreU(z, Tag<double>{}, &to->re); }
HWY_INLINE void store_wide(Wide z, Complex<float>* to) {
  const hn::Rebind<float, Tag<double>> narrow;
  hn::StoreU(hn::DemoteTo(narrow, z), narrow, &to->re);
}

HWY_INLINE Wide swap_parts(Wide z) { return hn::Reverse2(Tag<double>{}, z); }

// A stricter test than that of `quotient`: it lets through only what takes the textbook's formula.
HWY_INLINE bool are_modest(Wide a, Wide d) {
  const Tag<double> tag;
  const Wide least = hn::Set(tag, 0x1p-398);
  const Wide a_size = hn::Add(hn::Abs(a), swap_parts(hn::Abs(a)));
  const Wide d_size = hn::Add(hn::Abs(d), swap_parts(hn::Abs(d)));
  const auto not_small =
      hn::And(hn::Gt(d_size, least), hn::Or(hn::Gt(a_size, least), hn::Eq(a_size, hn::Zero(tag))));
  const auto not_large = hn::Lt(hn::Add(a_size, d_size), hn::Set(tag, 0x1p400));
  return hn::AllTrue(tag, hn::And(not_small, not_large));
}

// Those of f32 are all modest in f64, unless the divisor is infinite.
template <class Real>
HWY_INLINE bool take_textbook(hn::Vec<Tag<Real>> a, hn::Vec<Tag<Real>> d) {
  if constexpr (std::is_same_v<Real, double>) {
    return are_modest(a, d);
  } else {
    return hn::AllFalse(Tag<Real>{}, hn::IsInf(d));
  }
}

HWY_INLINE Wide textbook_quotients(Wide a, Wide d) {
  const Wide straight = hn::Mul(a, hn::DupEven(d));
  const Wide crossed = hn::Mul(swap_parts(a), hn::DupOdd(d));
  const Wide squares = hn::Mul(d, d);
  return hn::Div(hn::OddEven(hn::Sub(straight, crossed), hn::Add(straight, crossed)),
                 hn::Add(squares, swap_parts(squares)));
}

template <class Real>
HWY_INLINE void divide_vector(Complex<Real>* values, const Complex<Real>* divisors) {
  const Tag<Real> tag;
  const auto a = hn::LoadU(tag, &values->re);
  const auto d = hn::LoadU(tag, &divisors->re);
  const auto is_real = hn::Eq(hn::DupOdd(d), hn::Zero(tag));
  if (hn::AllTrue(tag, is_real)) return hn::StoreU(hn::Div(a, hn::DupEven(d)), tag, &values->re);
  constexpr Index count = numbers_in_vector<Complex<Real>>;
  if (!hn::AllFalse(tag, is_real) || !take_textbook<Real>(a, d)) {
    return divide_each(values, divisors, 1, count);
  }
  for (Index i = 0; i < count; i += numbers_in_vector<Complex<double>>) {
    store_wide(textbook_quotients(load_wide(values + i), load_wide(divisors + i)), values + i);
  }
}

#endif

template <class Number>
void divide(const Division& division, [[maybe_unused]] Prefetcher& next) {
  auto* const values = reinterpret_cast<Number*>(division.values);
  const auto* divisors = reinterpret_cast<const Number*>(division.divisors);
  const Index step = division.shares_divisor ? 0 : 1;
  const Index count = division.count;
  Index done = 0;
#if DIATILE_HAS_VECTORS
  constexpr Index width = numbers_in_vector<Number>;
  constexpr Index in_line = line_bytes / sizeof(Number);
  std::array<Number, width> repeated;
  if (division.shares_divisor) {
    repeated.fill(*divisors);
    divisors = repeated.data();
  }
  Prefetcher ahead = next;  // A copy can stay in registers.
  while (done + width <= count) {
    divide_vector(values + done, divisors + done * step);
    done += width;
    if (done % in_line == 0) ahead.fetch();
  }
  next = ahead;
#endif
  if (done < count) divide_each(values + done, divisors + done * step, step, count - done);
}

Divide find_divide(DType type) {
  return dispatch_floating(type, []<class T>() -> Divide { return divide<NumberOf<T>>; });
}

}  // namespace
}  // namespace diatile::detail::cpu::tiles::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace diatile::detail::cpu::tiles {

HWY_EXPORT(find_divide);

Divide divide_for(DType type) { return HWY_DYNAMIC_DISPATCH(find_divide)(type); }

}  // namespace diatile::detail::cpu::tiles
#endif
