// What comes before elimination: the copy of K, and its scaling.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "ops/ldl/cpu/bands.hpp"
#include "ops/ldl/cpu/kernels.hpp"

namespace diatile::detail::ldl {

/// Copies a block of a matrix, which starts at `from.data`, to rows that are `pitch` apart.
template <class T>
void copy_block(const Source<T>& from, Index rows, Index columns, T* to, Index pitch) {
  if (from.column_stride == 1) {
    for (Index i = 0; i < rows; ++i) {
      std::copy_n(from.data + i * from.row_stride, columns, to + i * pitch);
    }
  } else if (from.row_stride == 1) {
    cpu_kernels<T>().transpose(from.data, from.column_stride, columns, rows, to, pitch);
  } else {
    for (Index j = 0; j < columns; ++j) {
      for (Index i = 0; i < rows; ++i) {
        to[i * pitch + j] = from.data[i * from.row_stride + j * from.column_stride];
      }
    }
  }
  for (Index i = 0; has_parts<T> && from.is_conjugated && i < rows; ++i) {
    for (Index j = 0; j < columns; ++j) to[i * pitch + j] = conjugate_if(true, to[i * pitch + j]);
  }
}

/// Sets rows of Factors::matrix, given only the lower triangle.
template <class T>
void mirror_rows(const Source<T>& source, const Factors<T>& f, Index begin, Index end) {
  const Index n = f.n;
  const auto at = [&](Index i, Index j) {
    return source.data + i * source.row_stride + j * source.column_stride;
  };
  if (begin > 0 && source.data != f.matrix) {
    copy_block<T>({at(begin, 0), 0, source.row_stride, source.column_stride, source.is_conjugated},
                  end - begin, begin, f.matrix + begin * n, n);
  }
  for (Index i = begin; i < end; ++i) {
    for (Index j = begin; j < i; ++j) {
      const T x = conjugate_if(source.is_conjugated, *at(i, j));
      f.matrix[i * n + j] = x;
      f.matrix[j * n + i] = f.mirrored(x);
    }
    f.matrix[i * n + i] = real_if(f.is_hermitian, conjugate_if(source.is_conjugated, *at(i, i)));
  }
  if (end == n) return;
  copy_block<T>({at(end, begin), 0, source.column_stride, source.row_stride,
                 source.is_conjugated != f.is_hermitian},
                end - begin, n - end, f.matrix + begin * n + end, n);
}

/// Sets rows of Factors::matrix.
template <class T>
inline void keep_rows(Source<T> source, const Factors<T>& f, Index begin, Index end) {
  if (!source.has_upper) return mirror_rows(source, f, begin, end);
  if (source.data == f.matrix) return;
  source.data += begin * source.row_stride;
  T* const to = f.matrix + begin * f.n;
  if (source.row_stride == f.n && source.column_stride == 1 && !source.is_conjugated) {
    std::copy_n(source.data, (end - begin) * f.n, to);
  } else {
    copy_block(source, end - begin, f.n, to, f.n);
  }
}

/// Starts the part of K that is not yet eliminated, in columns `begin` to `end`.
template <class T>
void keep_columns(const Factors<T>& f, Index begin, Index end) {
  cpu_kernels<T>().transpose(f.matrix + begin * (f.n + 1), f.n, f.n - begin, end - begin,
                             f.lower + begin * (f.pitch + 1), f.pitch);
}

/// Ruiz's method. The rounds read a table of K's exponents, with rows padded to a multiple of 8.
/// `spare` has room for n ints.
template <class T>
void level_rows(int threads, const Factors<T>& f, std::int16_t* table, int* spare) {
  using Short = std::int16_t;
  constexpr Short absent = -16384;
  constexpr Index group = 8;
  const Index n = f.n;
  const Index pitch = round_up(n, group);
  for_each_band(threads, n, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      std::fill_n(table + i * pitch + (n - 1) / group * group, group, absent);
      for (Index j = 0; j < n; ++j) {
        const int exponent = exponent_of(f.matrix[i * n + j]);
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

/// Sets Factors::exponents, which start as zeros, and says whether they scale the matrix.
template <class T>
bool find_scaling(int threads, const Factors<T>& f, const ExponentRange& range, std::int16_t* table,
                  int* spare, MatchedLine<int>* lines) {
  const bool is_uneven = range.needs_scaling<T>();
  if (is_uneven) level_rows(threads, f, table, spare);
  const auto entry = [k = f.matrix, n = f.n](int i, int j) { return k[i * n + j]; };
  return mend_scaling<T>(Alone{}, static_cast<int>(f.n), entry, range, f.exponents, lines) ||
         is_uneven;
}

/// Calls `body(scaled)`, where `scaled(x, i, j)` is entry (i, j) of S·K·S, given that of K.
/// `powers` has room for n numbers.
template <class T, class Body>
void with_scaling(const Factors<T>& f, Part<T>* powers, const Body& body) {
  using Real = Part<T>;
  const int* const exponents = f.exponents;
  constexpr int safe = std::numeric_limits<Real>::max_exponent / 2 - 1;
  if (std::any_of(exponents, exponents + f.n, [](int e) { return std::abs(e) > safe; })) {
    return body([=](T x, Index i, Index j) { return shifted(x, exponents[i] + exponents[j]); });
  }
  for (Index i = 0; i < f.n; ++i) {
    const auto bits = static_cast<std::uint64_t>(exponents[i] + 1023) << 52U;
    powers[i] = static_cast<Real>(std::bit_cast<double>(bits));
  }
  body([=](T x, Index i, Index j) { return x * (powers[i] * powers[j]); });
}

}  // namespace diatile::detail::ldl
