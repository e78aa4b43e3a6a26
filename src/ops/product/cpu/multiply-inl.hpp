// The register-tile kernel. Included once for each instruction set.
#if defined(DIATILE_MULTIPLY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIATILE_MULTIPLY_INL
#undef DIATILE_MULTIPLY_INL
#else
#define DIATILE_MULTIPLY_INL
#endif

#include "ops/product/cpu/entries.hpp"
#include "ops/product/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace diatile::detail::cpu::HWY_NAMESPACE {

// Rows × Vectors sums. The loops are unrolled by force, since only then do they stay in registers.
template <class Real, int Rows, int Vectors>
struct Sums {
  static constexpr Tag<Real> tag{};
  Vector<Real> v[Rows][Vectors];

  HWY_INLINE Sums() {
#pragma GCC unroll 12
    for (int i = 0; i < Rows * Vectors; ++i) v[i / Vectors][i % Vectors] = hn::Zero(tag);
  }

  HWY_INLINE void add_term(const Real* a, Index row_stride, const Real* b) {
    Vector<Real> right[Vectors];
#pragma GCC unroll 2
    for (int j = 0; j < Vectors; ++j) right[j] = hn::Load(tag, b + j * lanes<Real>);
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
      const auto left = hn::Set(tag, a[i * row_stride]);
#pragma GCC unroll 2
      for (int j = 0; j < Vectors; ++j) v[i][j] = hn::MulAdd(left, right[j], v[i][j]);
    }
  }

  HWY_INLINE void add(const Sums& other) {
#pragma GCC unroll 12
    for (int i = 0; i < Rows * Vectors; ++i) {
      auto& sum = v[i / Vectors][i % Vectors];
      sum = hn::Add(sum, other.v[i / Vectors][i % Vectors]);
    }
  }

  // to = alpha·sums + beta·to.
  HWY_INLINE void store(Real alpha, Real beta, Real* to, Index row_stride) const {
#pragma GCC unroll 12
    for (int i = 0; i < Rows * Vectors; ++i) {
      Real* const at = to + i / Vectors * row_stride + i % Vectors * lanes<Real>;
      auto sum = scaled(v[i / Vectors][i % Vectors], alpha);
      if (beta != 0) sum = hn::MulAdd(hn::LoadU(tag, at), hn::Set(tag, beta), sum);
      hn::StoreU(sum, tag, at);
    }
  }
};

// Adds a tile that the kernel could not store by itself: one at an edge, on the diagonal, in a
// strided c, or with a complex alpha or beta.
template <class T>
HWY_NOINLINE void add_tile(const RowsJob& job, const RealOf<T>* sums, Index rows, Index column,
                           Index columns) {
  using Real = RealOf<T>;
  constexpr Index stride = strip_lanes<Real> * sizeof(Real) / sizeof(T);
  Output c = job.c;
  c.data += column * c.column_stride * Index{sizeof(T)};
  add_to_output(reinterpret_cast<const T*>(sums), stride, rows, columns, job.band.from(0, column),
                job.alpha, job.beta, c);
}

// One strip of b. `lane` counts real numbers along a row of c.
template <class Real, int Rows, int Vectors>
HWY_INLINE void multiply_strip(const RowsJob& job, Index lane) {
  const int shift = job.is_complex ? 1 : 0;
  const Index terms = job.terms << shift;
  const Index row_stride = job.a.outer_stride * (1 + shift);
  const Index pair_stride = 2 * job.a.k_stride;
  const Index second = job.is_complex ? 1 : job.a.k_stride;
  const auto* a = reinterpret_cast<const Real*>(job.a.data);
  const auto* b = reinterpret_cast<const Real*>(job.packed_b) + lane * terms;

  // A small tile sums odd terms apart, or each step would wait for the one before.
  constexpr bool two_chains = Rows * Vectors <= 6;
  Sums<Real, Rows, Vectors> sums;
  Sums<Real, Rows, Vectors> odd_sums;
  for (Index pair = terms / 2; pair > 0; --pair, a += pair_stride, b += 2 * strip_lanes<Real>) {
    sums.add_term(a, row_stride, b);
    (two_chains ? odd_sums : sums).add_term(a + second, row_stride, b + strip_lanes<Real>);
  }
  if (terms % 2 != 0) sums.add_term(a, row_stride, b);
  if constexpr (two_chains) sums.add(odd_sums);

  const Index column = lane >> shift;
  const Index width = (Vectors * lanes<Real>) >> shift;
  if (job.c.column_stride == 1 && column + width <= job.columns &&
      job.band.from(0, column).covers(Rows, width) && job.alpha.imag() == 0 &&
      job.beta.imag() == 0) {
    sums.store(static_cast<Real>(job.alpha.real()), static_cast<Real>(job.beta.real()),
               reinterpret_cast<Real*>(job.c.data) + lane, job.c.row_stride * (1 + shift));
    return;
  }
  HWY_ALIGN Real tile[Rows * strip_lanes<Real>];
  sums.store(1, 0, tile, strip_lanes<Real>);
  (job.is_complex ? add_tile<std::complex<Real>>
                  : add_tile<Real>)(job, tile, Rows, column, std::min(width, job.columns - column));
}

template <class Real, int Rows>
void multiply(const RowsJob& job) {
  const Index parts = job.is_complex ? 2 : 1;
  const Index end = job.band.end(Rows - 1, job.columns) * parts;
  Index lane = job.band.begin(0) * parts / strip_lanes<Real> * strip_lanes<Real>;
  for (; lane + lanes<Real> < end; lane += strip_lanes<Real>) {
    multiply_strip<Real, Rows, 2>(job, lane);
  }
  if (lane < end) multiply_strip<Real, Rows, 1>(job, lane);
}

}  // namespace diatile::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
