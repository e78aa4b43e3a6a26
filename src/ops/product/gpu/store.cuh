// The last phase of most kernels: from a thread's sums to c, or to the partial sums of a slab.
#pragma once

#include "ops/product/gpu/schedule.hpp"

namespace diatile::detail::gpu {

template <class Real>
using Pair = std::conditional_t<sizeof(Real) == 4, float2, double2>;

/// By their bits, because FP64 comparisons would wait for the tensor cores.
__device__ inline bool equals(const std::complex<double>& value, double real) {
  const auto is_zero = [](double x) { return (__double2hiint(x) << 1 | __double2loint(x)) == 0; };
  return is_zero(value.imag()) &&
         (real == 0 ? is_zero(value.real())
                    : __double_as_longlong(value.real()) == __double_as_longlong(real));
}

/// alpha or beta.
template <class Sum, bool Complex>
struct Coefficient {
  Sum real, imaginary;

  __device__ explicit Coefficient(const std::complex<double>& value)
      : real(static_cast<Sum>(value.real())), imaginary(static_cast<Sum>(value.imag())) {}

  // A real coefficient stays real, so that an infinity does not spread to the other part.
  __device__ void scale(Sum (&pair)[2]) const {
    const Sum first = pair[0];
    const Sum second = pair[1];
    pair[0] *= real;
    pair[1] *= real;
    if (Complex && imaginary != 0) {
      pair[0] -= imaginary * second;
      pair[1] += imaginary * first;
    }
  }
};

/// Pairs of real numbers: each is one complex entry, or two real ones side by side. Rows lie
/// RowStep apart, and pairs PairStep real numbers apart.
template <class Sum, bool Complex, int Rows, int Pairs, int RowStep, int PairStep>
struct Patch {
  static constexpr int parts = Complex ? 2 : 1;

  Sum sum[Rows][Pairs][2];

  template <class Body>
  __device__ static void for_each_pair(Body body) {
#pragma unroll
    for (int i = 0; i < Rows; ++i) {
#pragma unroll
      for (int j = 0; j < Pairs; ++j) body(i, j);
    }
  }

  /// Stores the patch whose first entry is (row, column), leaving out what is not part of c.
  template <class Real>
  __device__ void store(const Product& p, const Schedule& schedule, double* partial_sums,
                        const Item& item, Index row, Index column) {
    if (schedule.slabs == 1) return finish<Real>(p, item.member, row, column);
    const Index slab = item.member * schedule.slabs + item.slab;
    write(Place<double>(partial_sums + slab * p.m * p.n * parts, p.n, 1, row, column),
          Edge(p, row, column));
  }

  /// sum = alpha·sum + beta·old_pair(i, j), which is not called if beta is 0.
  template <class Reader>
  __device__ __forceinline__ void combine(const Product& p, Reader old_pair) {
    if (!equals(p.alpha, 1)) {
      const Coefficient<Sum, Complex> alpha(p.alpha);
      for_each_pair([&](int i, int j) { alpha.scale(sum[i][j]); });
    }
    if (equals(p.beta, 0)) return;
    const Coefficient<Sum, Complex> beta(p.beta);
    for_each_pair([&](int i, int j) {
      const auto given = old_pair(i, j);
      Sum old[2] = {given.x, given.y};
      beta.scale(old);
      sum[i][j][0] += old[0];
      sum[i][j][1] += old[1];
    });
  }

  /// Applies alpha and beta, and stores to c.
  template <class Real>
  __device__ void finish(const Product& p, Index member, Index row, Index column) {
    Real* const c = reinterpret_cast<Real*>(p.c.data) + member * p.c.batch_stride * parts;
    const Place<Real> place(c, p.c.row_stride, p.c.column_stride, row, column);
    const Edge edge(p, row, column);

    // All loads come before any store, so that they can be in flight together.
    combine(p, [&](int i, int j) {
      return Pair<Real>{edge.holds(i, j, 0) ? place.at(i, j, 0) : 0,
                        edge.holds(i, j, 1) ? place.at(i, j, 1) : 0};
    });
    const bool hermitian = Complex && p.part == Part::hermitian;
    if (hermitian) {
      for_each_pair([&](int i, int j) {
        if (edge.on_diagonal(i, j, 0)) sum[i][j][1] = 0;
      });
    }
    write(place, edge);

    if (p.part != Part::symmetric && !hermitian) return;
    const Place<Real> mirror(c, p.c.column_stride, p.c.row_stride, row, column);
    // Stored in halves, an entry would write its sector twice.
    const bool in_pairs = Complex && mirror.has_aligned_pairs();
    for_each_pair([&](int i, int j) {
      if (in_pairs) {
        if (!edge.holds(i, j, 0) || edge.on_diagonal(i, j, 0)) return;
        const auto im = static_cast<Real>(sum[i][j][1]);
        reinterpret_cast<Pair<Real>&>(mirror.at(i, j, 0)) = {static_cast<Real>(sum[i][j][0]),
                                                             hermitian ? -im : im};
        return;
      }
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        if (!edge.holds(i, j, h) || edge.on_diagonal(i, j, h)) continue;
        const auto value = static_cast<Real>(sum[i][j][h]);
        mirror.at(i, j, h) = hermitian && h == 1 ? -value : value;
      }
    });
  }

 private:
  template <class Real>
  struct Place {
    Real* first;
    Index row_step, pair_step, half_step;

    __device__ Place(Real* matrix, Index row_stride, Index column_stride, Index row, Index column)
        : first(matrix + (row * row_stride + column * column_stride) * parts),
          row_step(RowStep * parts * row_stride),
          pair_step(PairStep * column_stride),
          half_step(Complex ? 1 : column_stride) {}

    __device__ Real& at(int i, int j, int half) const {
      return first[i * row_step + j * pair_step + half * half_step];
    }
    __device__ bool has_aligned_pairs() const {
      return half_step == 1 && row_step % 2 == 0 &&
             reinterpret_cast<std::uintptr_t>(first) % (2 * sizeof(Real)) == 0;
    }
  };

  // The ends of c and its diagonal, counted from the patch in 32 bits.
  struct Edge {
    int widths[Rows];
    int diagonal;

    __device__ static int clamped(Index value) {
      return static_cast<int>(max(min(value, Index{1} << 20), -(Index{1} << 20)));
    }
    __device__ static int column_of(int j, int half) {
      return Complex ? j * PairStep / 2 : j * PairStep + half;
    }

    __device__ Edge(const Product& p, Index row, Index column)
        : diagonal(p.part == Part::full ? 1 << 20 : clamped(row - column)) {
      const int rows = clamped(p.m - row);
      const int columns = clamped(p.n - column);
#pragma unroll
      for (int i = 0; i < Rows; ++i) {
        widths[i] = i * RowStep < rows ? min(columns, diagonal + i * RowStep + 1) : 0;
      }
    }
    __device__ bool holds(int i, int j, int half) const { return column_of(j, half) < widths[i]; }
    __device__ bool on_diagonal(int i, int j, int half) const {
      return column_of(j, half) - i * RowStep == diagonal;
    }
  };

  template <class Real>
  __device__ void write(const Place<Real>& place, const Edge& edge) const {
    // Rows only widen downward until they end, so the first and the last speak for all.
    const bool whole = edge.holds(0, Pairs - 1, 1) && edge.holds(Rows - 1, Pairs - 1, 1);
    const bool aligned = place.has_aligned_pairs();
    const auto pair = [&](int i, int j) {
      return Pair<Real>{static_cast<Real>(sum[i][j][0]), static_cast<Real>(sum[i][j][1])};
    };
    if (whole && aligned) {
      for_each_pair(
          [&](int i, int j) { reinterpret_cast<Pair<Real>&>(place.at(i, j, 0)) = pair(i, j); });
      return;
    }
    for_each_pair([&](int i, int j) {
      if (edge.holds(i, j, 0)) place.at(i, j, 0) = pair(i, j).x;
      if (edge.holds(i, j, 1)) place.at(i, j, 1) = pair(i, j).y;
    });
  }
};

}  // namespace diatile::detail::gpu
