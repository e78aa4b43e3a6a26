// Operations on rows; kernels.hpp describes them. Included once for each instruction set.
#if defined(DIATILE_LATTICE_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIATILE_LATTICE_ROWS_INL
#undef DIATILE_LATTICE_ROWS_INL
#else
#define DIATILE_LATTICE_ROWS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "lattice/lll/cpu/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::lattice::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::CappedTag<double, padding> tag;
inline constexpr int lanes = hn::MaxLanes(tag);
using Vector = hn::Vec<decltype(tag)>;

HWY_INLINE Vector load(const double* from) { return hn::LoadU(tag, from); }
HWY_INLINE void store(Vector value, double* to) { hn::StoreU(value, tag, to); }
HWY_INLINE Vector all(double value) { return hn::Set(tag, value); }

// Highway's scalar Round goes by way of 32-bit integers.
HWY_INLINE Vector nearest(Vector value) {
#if DIATILE_HAS_VECTORS
  return hn::Round(value);
#else
  HWY_ALIGN double each[lanes];
  store(value, each);
  for (double& one : each) one = std::nearbyint(one);
  return load(each);
#endif
}

HWY_INLINE double dot(const double* x, const double* y, Index length) {
  Vector even = hn::Zero(tag);
  Vector odd = even;
  Index j = 0;
  for (; j + lanes < length; j += Index{2} * lanes) {
    even = hn::MulAdd(load(x + j), load(y + j), even);
    odd = hn::MulAdd(load(x + j + lanes), load(y + j + lanes), odd);
  }
  if (j < length) even = hn::MulAdd(load(x + j), load(y + j), even);
  return hn::GetLane(hn::SumOfLanes(tag, hn::Add(even, odd)));
}

HWY_INLINE void add_multiple(double* y, double factor, const double* x, Index length) {
  for (Index j = 0; j < length; j += lanes) {
    store(hn::MulAdd(all(factor), load(x + j), load(y + j)), y + j);
  }
}

inline void reflect(double* rows, Index pitch, Index count, Index column, Index length, double* v) {
  const Index first = column / padding * padding;
  std::fill(v, v + column, 0.0);
  std::copy(rows + column, rows + length, v + column);
  const double norm = std::sqrt(dot(v + first, v + first, length - first));
  const double diagonal = -std::copysign(norm, v[column]);
  v[column] -= diagonal;
  const double scale = norm > 0 ? 1 / std::sqrt(norm * std::abs(v[column])) : 0;
  for (Index j = first; j < length; j += lanes) store(hn::Mul(load(v + j), all(scale)), v + j);
  std::fill(rows + column, rows + length, 0.0);
  rows[column] = diagonal;
  // Each product is found a row early, so that the update does not wait for it.
  double product = count > 1 ? dot(rows + pitch + first, v + first, length - first) : 0;
  for (Index i = 1; i < count; ++i) {
    double* const row = rows + i * pitch + first;
    const double next = i + 1 < count ? dot(row + pitch, v + first, length - first) : 0;
    add_multiple(row, -product, v + first, length - first);
    product = next;
  }
}

inline void carry(double* digits, Index planes, Index length) {
  constexpr double base = 1 << digit_bits;
  for (double* at = digits; at < digits + (planes - 1) * length; at += lanes) {
    const Vector sum = load(at);
    const Vector high = nearest(hn::Mul(sum, all(1 / base)));
    store(hn::NegMulAdd(high, all(base), sum), at);
    store(hn::Add(load(at + length), high), at + length);
  }
}

// As integers, magnitudes keep their order, and NaN is above them all.
inline double largest(const double* values, Index length) {
  std::int64_t most = 0;
  for (Index j = 0; j < length; ++j) {
    most = std::max(most, std::bit_cast<std::int64_t>(values[j]) & INT64_MAX);
  }
  return std::bit_cast<double>(most);
}

inline void split_integers(double* values, double* integers, Index length, double unit) {
  Index j = 0;
  for (; j + lanes <= length; j += lanes) {
    const Vector whole = nearest(hn::Mul(load(values + j), all(1 / unit)));
    store(whole, integers + j);
    store(hn::NegMulAdd(whole, all(unit), load(values + j)), values + j);
  }
  for (; j < length; ++j) {
    integers[j] = std::nearbyint(values[j] / unit);
    values[j] -= integers[j] * unit;
  }
}

inline Index raise_bits(Index* bits, const double* digits, Index place, Index length) {
  Index least = INT64_MAX;
  for (Index i = 0; i < length; ++i) {
    const auto biased = static_cast<Index>(std::bit_cast<std::uint64_t>(digits[i]) >> 52U & 2047U);
    const Index raised = std::max(bits[i], biased > 0 ? place + biased - 1022 : INT64_MIN);
    bits[i] = raised;
    least = std::min(least, raised);
  }
  return least;
}

inline void add_scaled(double* sums, const double* digits, Index place, const Index* up,
                       const Index* down, Index length) {
  for (Index i = 0; i < length; ++i) {
    const auto biased = static_cast<std::uint64_t>(place + up[i] - down[i] + 1023);
    sums[i] += digits[i] * std::bit_cast<double>(biased - 800 < 1000 ? biased << 52U : 0);
  }
}

template <bool IsInverse>
// NOLINTNEXTLINE(misc-no-recursion)
void butterflies(double* signal, Index count, Index width, const double* roots, Index node) {
  const Index half = count * width;
  if constexpr (IsInverse) {
    for (int i = 0; i < 2 && count > 2; ++i)
      butterflies<true>(signal + i * half, count / 2, width, roots, 2 * node + i);
  }
  const Vector c = all(roots[2 * node]);
  const Vector s = all(IsInverse ? -roots[2 * node + 1] : roots[2 * node + 1]);
  for (double* row = signal; row < signal + half; row += 2 * width) {
    for (double* u = row; u < row + width; u += lanes) {
      double* const v = u + half;
      const Vector u_real = load(u);
      const Vector u_imaginary = load(u + width);
      const Vector x = IsInverse ? hn::Sub(u_real, load(v)) : load(v);
      const Vector y = IsInverse ? hn::Sub(u_imaginary, load(v + width)) : load(v + width);
      const Vector real = hn::NegMulAdd(s, y, hn::Mul(c, x));
      const Vector imaginary = hn::MulAdd(s, x, hn::Mul(c, y));
      store(hn::Add(u_real, IsInverse ? load(v) : real), u);
      store(hn::Add(u_imaginary, IsInverse ? load(v + width) : imaginary), u + width);
      store(IsInverse ? real : hn::Sub(u_real, real), v);
      store(IsInverse ? imaginary : hn::Sub(u_imaginary, imaginary), v + width);
    }
  }
  if constexpr (!IsInverse) {
    for (int i = 0; i < 2 && count > 2; ++i)
      butterflies<false>(signal + i * half, count / 2, width, roots, 2 * node + i);
  }
}

}  // namespace diatile::detail::lattice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
