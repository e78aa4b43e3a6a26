// What comes before elimination: the copy of K, and its scaling.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "cpu/threads.hpp"
#include "ops/ldl/cpu/kernels.hpp"

namespace diatile::detail::ldl {

inline constexpr Index band_rows = 64;

/// Calls `body(begin, end)` for each band of rows. A small matrix is spared the threads' overhead.
template <class Body>
void for_each_band(int threads, Index rows, const Body& body) {
  if (rows <= band_rows) return body(Index{0}, rows);
  cpu::parallel_for(threads, ceil_div(rows, band_rows), [&](Index band, int /*worker*/) {
    body(band * band_rows, std::min(rows, (band + 1) * band_rows));
  });
}

/// Calls `body(i, j)` for i from `begin` to `end` and j from `first(i)` to `last(i)`, which do not
/// fall, in an order that suits reading by columns and writing by rows.
template <class First, class Last, class Body>
void for_each_across(Index begin, Index end, First first, Last last, Body body) {
  constexpr Index group = 8;
  for (Index left = first(begin); left < last(end - 1); left += group) {
    for (Index i = begin; i < end; ++i) {
      if (first(i) <= left && left + group <= last(i)) {
        for (Index j = 0; j < group; ++j) body(i, left + j);
      } else {
#pragma GCC unroll 1
        for (Index j = std::max(left, first(i)); j < std::min(left + group, last(i)); ++j) {
          body(i, j);
        }
      }
    }
  }
}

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

/// Sets Factors::exponents. The rounds read a table of K's exponents, which is a quarter of the size
/// or less and has its rows `pitch` apart. `spare` has room for n ints.
template <class T>
void find_scaling(int threads, const Factors<T>& f, std::int16_t* table, Index pitch, int* spare) {
  using Short = std::int16_t;
  constexpr Short absent = -16384;
  constexpr Index group = 8;
  const Index n = f.n;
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
      for (Index left = begin; left < end; left += group) {
        std::array<Short, group> largest{};
        largest.fill(absent);
        for (Index i = 0; i < n; ++i) {
          const auto shift = static_cast<Short>(f.exponents[i]);
#pragma omp simd
          for (Index j = 0; j < group; ++j) {
            const auto sum = static_cast<Short>(table[i * pitch + left + j] + shift);
            largest[j] = sum > largest[j] ? sum : largest[j];
          }
        }
        for (Index j = left; j < std::min(left + group, end); ++j) {
          const int found = largest[j - left];
          spare[j] = rescaled(f.exponents[j], found < absent / 2 ? no_exponent : found);
        }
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
