#include "ops/ldl/cpu/kernels.hpp"

#include <array>

#include "cpu/simd.hpp"

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/ldl/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/ldl/cpu/panel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::ldl::HWY_NAMESPACE {
namespace {

// The last vector overlaps the one before it. A row that is too short for one takes narrower ones.
template <class Real, std::size_t Lanes = lanes<Real>>
HWY_INLINE Real largest_in(const Real* row, Index count) {
  constexpr hn::CappedTag<Real, Lanes> tag;
  constexpr Index step = Lanes;
  if constexpr (Lanes > 1) {
    if (count < step) return largest_in<Real, Lanes / 2>(row, count);
  }
  auto even = hn::Abs(hn::LoadU(tag, row + count - step));
  auto odd = hn::Abs(hn::LoadU(tag, row));
  for (Index i = count - 2 * step; i > 0; i -= 2 * step) {
    even = hn::Max(even, hn::Abs(hn::LoadU(tag, row + i)));
    odd = hn::Max(odd, hn::Abs(hn::LoadU(tag, row + std::max<Index>(i - step, 0))));
  }
  return hn::GetLane(hn::MaxOfLanes(tag, hn::Max(even, odd)));
}

template <class T>
ExponentRange range_of_rows(const T* rows, Index count, Index n) {
  ExponentRange range;
  for (Index i = 0; i < count; ++i) {
    const auto* const parts = reinterpret_cast<const Part<T>*>(rows + i * n);
    range.merge(ExponentRange::of(exponent_of(largest_in(parts, n * Columns<T>::parts))));
  }
  return range;
}

// Along the rows of L, which is the way that it lies.
template <class T>
HWY_INLINE void solve_one(const Leaf<T>& leaf, const T* lower, T* x) {
  const Index rows = leaf.end - leaf.first;
  const bool is_hermitian = leaf.factors.is_hermitian;
  for (Index step = 1; step < rows; ++step) {
    const Index i = leaf.is_transposed ? rows - step : step;
    const T* const row = lower + i * leaf.factors.pitch;
    if (leaf.is_transposed) {
      const T known = x[i];
#pragma omp simd
      for (Index j = 0; j < i; ++j) {
        x[j] = less_product(x[j], conjugate_if(is_hermitian, row[j]), known);
      }
      continue;
    }
    // Four sums, or each term would wait for the one before.
    std::array<T, 4> sums{};
    Index j = 0;
    for (; j + 4 < i; j += 4) {
      for (int k = 0; k < 4; ++k) sums[k] = less_product(sums[k], row[j + k], x[j + k]);
    }
    T sum = x[i] + ((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (; j < i; ++j) sum = less_product(sum, row[j], x[j]);
    x[i] = sum;
  }
}

// Each vector has a lane.
template <class T>
HWY_INLINE void solve_several(const Leaf<T>& leaf, const T* lower, T* x, Index count) {
  constexpr Index stride = Columns<T>::column_stride;
  const Index rows = leaf.end - leaf.first;
  const Index n = leaf.factors.n;
  const bool is_conjugated = leaf.is_transposed && leaf.factors.is_hermitian;
  const Index to_next_term = leaf.is_transposed ? leaf.factors.pitch : 1;
  const Index to_next_row = leaf.is_transposed ? 1 : leaf.factors.pitch;
  HWY_ALIGN Part<T> held[Leaf<T>::most_rows * stride];
  for (Index v = 0; v < count; ++v) {
    for (Index i = 0; i < rows; ++i) Columns<T>::set(held + i * stride + v, x[v * n + i]);
  }
  with_vectors_for<T>(count, [&]<int Vectors>() HWY_ATTR {
    for (Index step = 0; step < rows; ++step) {
      const Index i = leaf.is_transposed ? rows - 1 - step : step;
      const Index begin = leaf.is_transposed ? i + 1 : 0;
      Strip<T, Vectors> strip(held + i * stride, count);
      for (Index j = begin; j < begin + step; ++j) {
        strip.subtract(held + j * stride,
                       conjugate_if(is_conjugated, lower[i * to_next_row + j * to_next_term]));
      }
      strip.store(held + i * stride);
    }
  });
  for (Index v = 0; v < count; ++v) {
    for (Index i = 0; i < rows; ++i) x[v * n + i] = Columns<T>::get(held + i * stride + v);
  }
}

template <class T>
void solve(const Leaf<T>& leaf, Index matrix, Index begin, Index end) {
  const Factors<T>& f = leaf.factors;
  const T* const lower = f.lower + (matrix * f.n + leaf.first) * f.pitch + leaf.first;
  for (Index v = begin; v < end; v += strip_rows<T>) {
    T* const x = leaf.data + (matrix * leaf.vectors + v) * f.n + leaf.first;
    const Index count = std::min(strip_rows<T>, end - v);
    count == 1 ? solve_one(leaf, lower, x) : solve_several(leaf, lower, x, count);
  }
}

template <class T>
constexpr CpuKernels<T> kernels{eliminate<T>, range_of_rows<T>, solve<T>};

const void* find_kernels(DType type) {
  if (type.is_complex()) {
    return type == c64 ? static_cast<const void*>(&kernels<Complex<float>>)
                       : &kernels<Complex<double>>;
  }
  return type == f32 ? static_cast<const void*>(&kernels<float>) : &kernels<double>;
}

}  // namespace
}  // namespace diatile::detail::ldl::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace diatile::detail::ldl {

HWY_EXPORT(find_kernels);

const void* find_cpu_kernels(DType type) { return HWY_DYNAMIC_DISPATCH(find_kernels)(type); }

}  // namespace diatile::detail::ldl
#endif
