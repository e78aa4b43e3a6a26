// What comes before elimination: the copy of K, and its scaling.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "ops/ldl/cpu/bands.hpp"
#include "ops/ldl/cpu/kernels.hpp"

namespace diatile::detail::ldl {

/// Sets rows of Factors::matrix.
template <class T>
void keep_rows(const Source<T>& source, const Factors<T>& f, Index begin, Index end) {
  const Index n = f.n;
  const auto read = [source](Index i, Index j) {
    return conjugate_if(source.is_conjugated,
                        source.data[i * source.row_stride + j * source.column_stride]);
  };
  const auto given = [&](Index i) { return source.has_upper ? n : i + 1; };
  if (source.data == f.matrix) {
    // It is in place already.
  } else if (source.column_stride != 1 || source.is_conjugated) {
    for_each_across(
        begin, end, [](Index) { return Index{0}; }, given,
        [=, to = f.matrix](Index i, Index j) { to[i * n + j] = read(i, j); });
  } else if (source.has_upper && source.row_stride == n) {
    std::copy(source.data + begin * n, source.data + end * n, f.matrix + begin * n);
  } else {
    for (Index i = begin; i < end; ++i) {
      std::copy_n(source.data + i * source.row_stride, given(i), f.matrix + i * n);
    }
  }
  if (source.has_upper) return;
  for_each_across(
      begin, end, given, [n](Index) { return n; },
      [=](Index i, Index j) { f.matrix[i * n + j] = f.mirrored(read(j, i)); });
  for (Index i = begin; i < end; ++i) {
    f.matrix[i * n + i] = real_if(f.is_hermitian, f.matrix[i * n + i]);
  }
}

/// Sets Factors::exponents. The rounds read a table of K's exponents, with rows padded to a multiple
/// of 8. `spare` has room for n ints.
template <class T>
void find_scaling(int threads, const Factors<T>& f, std::int16_t* table, int* spare) {
  using Short = std::int16_t;
  constexpr Short absent = -16384;
  constexpr Index group = 8;
  const Index n = f.n;
  const Index pitch = round_up(n, group);
  for_each_band(threads, n, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      std::fill_n(table + i * pitch + (n - 1) / group * group, group, absent);
      for (Index j = 0; j < n; ++j) {
        const Complex<double> x = widened(f.matrix[i * n + j]);
        const int exponent =
            exponent_of(has_parts<T> ? std::max(std::fabs(x.re), std::fabs(x.im)) : x.re);
        table[i * pitch + j] = static_cast<Short>(std::max<int>(exponent, absent));
      }
    }
  });
  for (int round = 0; round < scaling_rounds; ++round) {
    // By symmetry a row's largest entry is its column's, and columns fill vectors.
    for_each_band(threads, n, [&](Index begin, Index end) {
      std::array<Short, band_rows> largest{};
      largest.fill(absent);
      for (Index i = 0; i < n; ++i) {
        const auto shift = static_cast<Short>(f.exponents[i]);
        const Short* const row = table + i * pitch + begin;
        for (Index left = 0; left < end - begin; left += group) {
#pragma omp simd
          for (Index j = left; j < left + group; ++j) {
            const auto sum = static_cast<Short>(row[j] + shift);
            largest[j] = sum > largest[j] ? sum : largest[j];
          }
        }
      }
      for (Index j = begin; j < end; ++j) {
        const int found = largest[j - begin];
        spare[j] = rescaled(f.exponents[j], found < absent / 2 ? no_exponent : found);
      }
    });
    if (std::equal(spare, spare + n, f.exponents)) return;
    std::copy_n(spare, n, f.exponents);
  }
}

/// Calls `body(entry)`, where `entry(i, j)` is that of S·K·S. `powers` has room for n numbers.
template <class T, class Body>
void with_scaled_entries(const Factors<T>& f, bool is_scaled, Part<T>* powers, const Body& body) {
  using Real = Part<T>;
  const T* const k = f.matrix;
  const Index n = f.n;
  if (!is_scaled) return body([=](Index i, Index j) { return k[i * n + j]; });
  const int* const exponents = f.exponents;
  constexpr int safe = std::numeric_limits<Real>::max_exponent / 2 - 1;
  if (std::any_of(exponents, exponents + n, [](int e) { return std::abs(e) > safe; })) {
    return body(
        [=](Index i, Index j) { return shifted(k[i * n + j], exponents[i] + exponents[j]); });
  }
  for (Index i = 0; i < n; ++i) {
    const auto bits = static_cast<std::uint64_t>(exponents[i] + 1023) << 52U;
    powers[i] = static_cast<Real>(std::bit_cast<double>(bits));
  }
  body([=](Index i, Index j) { return k[i * n + j] * (powers[i] * powers[j]); });
}

}  // namespace diatile::detail::ldl
