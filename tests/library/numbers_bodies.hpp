// The one body of code that both back ends run. nvcc compiles it for both, and a build without it
// for the CPU.
#pragma once

#include <cstring>
#include <stdexcept>

#include "diatile/copy.hpp"
#include "diatile/mp/float.hpp"
#include "numbers_operations.hpp"
#ifdef __CUDACC__
#include "diatile/cuda/launch.cuh"
#endif

namespace diatile::test::numbers {
namespace {

template <class T>
DIATILE_MP_INLINE const T& as(const Limb* limbs) {
  return *reinterpret_cast<const T*>(limbs);
}

template <class T>
DIATILE_MP_INLINE T built_in(const Limb* limbs) {
  T value;
  std::memcpy(&value, limbs, sizeof(T));
  return value;
}

template <class T>
DIATILE_MP_INLINE void put(Limb* out, const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    std::memcpy(out, &value, sizeof(T));
  } else {
    *reinterpret_cast<T*>(out) = value;
  }
}
template <class T>
DIATILE_MP_INLINE void put(Limb* out, const mp::Checked<T>& result) {
  put(out, result.value);
  out[T::size] = result.overflowed;
}

template <class... Truths>
DIATILE_MP_INLINE void put_bits(Limb* out, Truths... truths) {
  int place = 0;
  ((*out |= Limb{truths} << place++), ...);
}

template <class T>
DIATILE_MP_INLINE void put_order(Limb* out, const T& a, const T& b) {
  put_bits(out, a == b, a != b, (a < b), a <= b, (a > b), a >= b, static_cast<bool>(a));
}

template <int Bits>
DIATILE_MP_INLINE void apply(OnInt operation, const Limb* in, Limb* out) {
  using Int = mp::Int<Bits>;
  using Wider = mp::Int<Bits + 64>;
  const Int& a = as<Int>(in);
  const Int& b = as<Int>(in + slot_for(Bits));
  const auto count = static_cast<std::int64_t>(b.limbs[0]);
  switch (operation) {
    case OnInt::checked_add:
      return put(out, checked_add(a, b));
    case OnInt::checked_subtract:
      return put(out, checked_subtract(a, b));
    case OnInt::multiply:
      return put(out, a * b);
    case OnInt::full_product:
      return put(out, full_product(a, b));
    case OnInt::checked_multiply:
      return put(out, checked_multiply(a, b));
    case OnInt::checked_divide:
      return put(out, checked_divide(a, b));
    case OnInt::remainder:
      return put(out, a % b);
    case OnInt::negate:
      return put(out, -a);
    case OnInt::absolute:
      return put(out, abs(+a));
    case OnInt::complement:
      return put(out, ~a);
    case OnInt::both:
      return put(out, a & b);
    case OnInt::either:
      return put(out, a | b);
    case OnInt::differing:
      return put(out, a ^ b);
    case OnInt::increment:
      return put(out, ++Int(a));
    case OnInt::decrement:
      return put(out, --Int(a));
    case OnInt::checked_shift_left:
      return put(out, checked_shift_left(a, count));
    case OnInt::shift_right:
      return put(out, a >> count);
    case OnInt::compare:
      return put_order(out, a, b);
    case OnInt::signed_width:
      return put(out, a.signed_width());
    case OnInt::to_i32:
      return put(out, static_cast<std::int32_t>(a));
    case OnInt::to_f32:
      return put(out, static_cast<float>(a));
    case OnInt::to_f64:
      return put(out, static_cast<double>(a));
    case OnInt::to_wider:
      return put(out, Wider(a));
    case OnInt::from_i64:
      return put(out, Int(built_in<std::int64_t>(in)));
    case OnInt::from_u64:
      return put(out, Int(*in));
    case OnInt::from_f64:
      return put(out, Int(built_in<double>(in)));
    case OnInt::from_wider:
      return put(out, Int(as<Wider>(in)));
  }
}

template <int Bits>
DIATILE_MP_INLINE void apply(OnFloat operation, const Limb* in, Limb* out) {
  using Float = mp::Float<Bits>;
  using Wider = mp::Float<Bits + 64>;
  const Float& a = as<Float>(in);
  const Float& b = as<Float>(in + slot_for(Bits));
  const auto count = static_cast<std::int64_t>(b.limbs[0]);
  switch (operation) {
    case OnFloat::add:
      return put(out, a + b);
    case OnFloat::subtract:
      return put(out, a - b);
    case OnFloat::multiply:
      return put(out, a * b);
    case OnFloat::divide:
      return put(out, a / b);
    case OnFloat::fma:
      return put(out, fma(a, b, as<Float>(in + 2 * slot_for(Bits))));
    case OnFloat::sqrt:
      return put(out, sqrt(a));
    case OnFloat::pow:
      return put(out, pow(a, count));
    case OnFloat::ldexp:
      return put(out, ldexp(a, count));
    case OnFloat::negate:
      return put(out, -a);
    case OnFloat::absolute:
      return put(out, abs(+a));
    case OnFloat::trunc:
      return put(out, trunc(a));
    case OnFloat::floor:
      return put(out, floor(a));
    case OnFloat::ceil:
      return put(out, ceil(a));
    case OnFloat::round:
      return put(out, round(a));
    case OnFloat::rint:
      return put(out, rint(a));
    case OnFloat::compare:
      return put_order(out, a, b);
    case OnFloat::classify:
      put(out + 1, a.exponent());
      return put_bits(out, isnan(a), isinf(a), isfinite(a), signbit(a));
    case OnFloat::to_i64:
      return put(out, static_cast<std::int64_t>(a));
    case OnFloat::to_f32:
      return put(out, static_cast<float>(a));
    case OnFloat::to_f64:
      return put(out, static_cast<double>(a));
    case OnFloat::to_int:
      return put(out, a.template checked_integer<Bits>());
    case OnFloat::to_wider:
      return put(out, Wider(a));
    case OnFloat::from_i64:
      return put(out, Float(built_in<std::int64_t>(in)));
    case OnFloat::from_u64:
      return put(out, Float(*in));
    case OnFloat::from_f32:
      return put(out, Float(built_in<float>(in)));
    case OnFloat::from_f64:
      return put(out, Float(built_in<double>(in)));
    case OnFloat::from_wider_int:
      return put(out, Float(as<mp::Int<Bits + 64>>(in)));
    case OnFloat::from_wider:
      return put(out, Float(as<Wider>(in)));
  }
}

template <int Bits, class Operation>
DIATILE_MP_INLINE void apply_to_case(Index i, Operation operation, const Limb* in, Limb* out) {
  apply<Bits>(operation, in + 3 * slot_for(Bits) * i, out + 2 * slot_for(Bits) * i);
}

#ifdef __CUDACC__
template <int Bits, class Operation>
__global__ void each_case(Operation operation, Index count, const Limb* in, Limb* out) {
  const Index i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) apply_to_case<Bits>(i, operation, in, out);
}

// Left alone, it would take more registers than so many threads can have.
__global__ void __launch_bounds__(1024) bounded_products(Index count, const Limb* in, Limb* out) {
  const Index i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) apply_to_case<512>(i, OnFloat::multiply, in, out);
}
#endif

template <int Bits, class Operation>
Limbs evaluate_at(Context& context, Operation operation, const Limbs& operands,
                  [[maybe_unused]] Launch how) {
  const Index count = std::ssize(operands) / (3 * slot_for(Bits));
  Limbs results(2 * slot_for(Bits) * count);
#ifdef __CUDACC__
  if (context.device().is_cuda()) {
    const View fetched = vector_view(Device::cpu(), results.data(), std::ssize(results));
    const Array in =
        copy_to(context, vector_view(Device::cpu(), operands.data(), std::ssize(operands)),
                context.device());
    Array out = copy_to(context, fetched, context.device());
    const LaunchOptions options{.grid = (count + how.block - 1) / how.block,
                                .block = how.block,
                                .stream = context.stream()};
    if (how.is_bounded) {
      launch<bounded_products>(options, count, in.data<Limb>(), out.data<Limb>());
    } else {
      launch<each_case<Bits, Operation>>(options, operation, count, in.data<Limb>(),
                                         out.data<Limb>());
    }
    copy(context, out, fetched);
    return results;
  }
#endif
  if (context.device().is_cuda()) throw std::logic_error("nvcc did not compile this test");
  for (Index i = 0; i < count; ++i) {
    apply_to_case<Bits>(i, operation, operands.data(), results.data());
  }
  return results;
}

template <std::size_t Place = 0, class Operation>
Limbs evaluate_any(Context& context, int bits, Operation operation, const Limbs& operands,
                   Launch how) {
  if constexpr (Place + 1 < widths.size()) {
    if (bits > widths[Place])
      return evaluate_any<Place + 1>(context, bits, operation, operands, how);
  }
  return evaluate_at<widths[Place]>(context, operation, operands, how);
}

}  // namespace

// NOLINTBEGIN(misc-definitions-in-headers): one source of a build includes this.
Limbs evaluate(Context& context, int bits, OnInt operation, const Limbs& operands, Launch how) {
  return evaluate_any(context, bits, operation, operands, how);
}
Limbs evaluate(Context& context, int bits, OnFloat operation, const Limbs& operands, Launch how) {
  return evaluate_any(context, bits, operation, operands, how);
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace diatile::test::numbers
