// From the factors to a verdict on each matrix.
//
// Pivot i is xᴴ·K·x, where xᴴ is row i of L⁻¹. Relative errors of ε in the terms that formed each
// entry therefore move it by about ε·Σⱼ|xⱼ|²·termsⱼ. Solving with L for a few random vectors gives
// that sum for every pivot at once.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "diatile/ldl.hpp"
#include "ops/ldl/factors.hpp"

namespace diatile::detail::ldl {

inline constexpr int probe_count = 8;

/// The largest of some values, and the first place where it is. NaN is larger than any.
struct Largest {
  double value = 0;
  Index place = -1;

  DIATILE_HOST_DEVICE void merge(const Largest& other) {
    const bool is_tie = value == other.value || (std::isnan(value) && std::isnan(other.value));
    if (other.place < 0) return;
    if (place < 0 ||
        (is_tie ? other.place < place : !std::isnan(value) && !(other.value < value))) {
      *this = other;
    }
  }
};

/// Of row i of K, but for `terms`, which is of row i of the factors.
struct RowSizes {
  double largest = 0;  ///< After scaling.
  double total = 0;    ///< Of the moduli, as given.
  double terms = 0;    ///< The size of the terms of its entry on the diagonal of L·D·Lᴴ.
  Index bad_column = -1;
  Largest asymmetry;
};

struct Verdict {
  Index row, column;
  Index positive, negative, zero;
  Complex<double> sign;
  double log_abs_det, growth;
  double norm;  ///< Of K.
  LdlStatus status = LdlStatus::ok;
  std::array<std::uint8_t, 7> padding{};  ///< Written, so that a copy reads nothing that is unset.

  [[nodiscard]] constexpr bool solves() const { return status <= LdlStatus::unstable; }
};

template <class T>
struct MeasureRows {
  Factors<T> factors;
  RowSizes* rows;

  // The totals are what keep NaN.
  struct Sum {
    double largest = 0, total = 0, largest_term = 0, all_terms = 0;

    DIATILE_HOST_DEVICE void merge(const Sum& other) {
      largest = std::max(largest, other.largest);
      total += other.total;
      largest_term = std::max(largest_term, other.largest_term);
      all_terms += other.all_terms;
    }
  };

  [[nodiscard]] constexpr Index items() const { return factors.count * factors.n; }
  [[nodiscard]] constexpr Index terms(Index /*item*/) const { return factors.n; }

  [[nodiscard]] DIATILE_HOST_DEVICE Sum term(Index item, Index j) const {
    const Index i = item % factors.n;
    const Index base = item - i;
    const double size = modulus(factors.matrix[item * factors.n + j]);
    const double pivot_term =
        j < i ? term_of(base, j, size_of(factors.lower[item * factors.pitch + j])) : 0;
    return {shifted(size, factors.exponents[item] + factors.exponents[base + j]), size, pivot_term,
            pivot_term};
  }

  DIATILE_HOST_DEVICE void finish(Index item, Sum sum) const {
    const Index i = item % factors.n;
    const double pivot = term_of(item - i, i, 1);
    sum.merge({0, 0, pivot, pivot});
    const Index own = factors.order[item];
    const Index row = item - i + own;
    const double given =
        shifted(modulus(factors.matrix[row * factors.n + own]), 2 * factors.exponents[row]);
    // Errors add as squares do, and this bounds the root of their sum without overflow.
    const double terms = std::sqrt(sum.largest_term) * std::sqrt(sum.all_terms);
    rows[item] = {sum.largest,
                  sum.total,
                  worse(terms, given),
                  std::isfinite(sum.total) ? -1 : first_bad_column(item),
                  {}};
  }

 private:
  // What column j of L gives the diagonal, where its entry has size l.
  [[nodiscard]] DIATILE_HOST_DEVICE double term_of(Index base, Index j, double l) const {
    const T* const off = factors.subdiagonal + base;
    return l * (l * (double{size_of(factors.diagonal[base + j])} + size_of(off[j]) +
                     (j > 0 ? size_of(off[j - 1]) : 0)));
  }

  [[nodiscard]] DIATILE_HOST_DEVICE Index first_bad_column(Index item) const {
    DIATILE_ROLLED
    for (Index j = 0; j < factors.n; ++j) {
      if (!is_finite(factors.matrix[item * factors.n + j])) return j;
    }
    return -1;
  }
};

/// Compares the triangles, relative to the rows that an entry is in.
template <class T>
struct MeasureAsymmetry {
  Factors<T> factors;
  RowSizes* rows;

  using Sum = Largest;
  [[nodiscard]] constexpr Index items() const { return factors.count * factors.n; }
  [[nodiscard]] constexpr Index terms(Index item) const { return item % factors.n + 1; }

  [[nodiscard]] DIATILE_HOST_DEVICE Sum term(Index item, Index j) const {
    const Index i = item % factors.n;
    const Index mirror = item - i + j;
    const T* const k = factors.matrix;
    const double apart =
        size_of(k[item * factors.n + j] - factors.mirrored(k[mirror * factors.n + i]));
    if (apart == 0) return {};
    return {shifted(apart, factors.exponents[item] + factors.exponents[mirror]), j};
  }
  DIATILE_HOST_DEVICE void finish(Index item, const Sum& sum) const {
    if (sum.place >= 0) rows[item].asymmetry = {sum.value / rows[item].largest, sum.place};
  }
};

/// Each matrix of a batch gets the same numbers, so that its verdict does not depend on its place.
template <class T>
struct MakeProbes {
  Factors<T> factors;
  const RowSizes* rows;
  T* probes;

  [[nodiscard]] constexpr Index items() const { return factors.count * factors.n; }

  DIATILE_HOST_DEVICE void operator()(Index item) const {
    const Index i = item % factors.n;
    auto bits = static_cast<std::uint64_t>(i + 1);
    for (int round = 0; round < 3; ++round) {
      bits *= 0x9e3779b97f4a7c15U;
      bits ^= bits >> 29U;
    }
    const double scale = std::sqrt(3.0 / probe_count) / 128 * std::sqrt(rows[item].terms);
    static_assert(probe_count <= sizeof(bits));
    for (Index probe = 0; probe < probe_count; ++probe, bits >>= 8U) {
      probes[(item - i) * probe_count + probe * factors.n + i] =
          number<T>((static_cast<int>(bits & 255U) - 127.5) * scale);
    }
  }
};

template <class T>
struct Judge {
  Factors<T> factors;
  const RowSizes* rows;
  const T* probes;
  double zero_tolerance;
  Verdict* verdicts;

  struct Sum {
    int positive = 0, negative = 0, zero = 0, overflows = 0;
    Complex<double> sign{1, 0};
    double log_abs_det = 0;
    double largest = 0, terms = 0, norm = 0;
    Largest first_zero, bad, asymmetry;

    DIATILE_HOST_DEVICE void merge(const Sum& other) {
      positive += other.positive;
      negative += other.negative;
      zero += other.zero;
      overflows += other.overflows;
      sign = sign * other.sign;
      log_abs_det += other.log_abs_det;
      largest = worse(largest, other.largest);
      terms = worse(terms, other.terms);
      norm = worse(norm, other.norm);
      first_zero.merge(other.first_zero);
      bad.merge(other.bad);
      asymmetry.merge(other.asymmetry);
    }

    DIATILE_HOST_DEVICE void multiply_by(Complex<double> factor) {
      const double size = modulus(factor);
      sign = sign * Complex<double>{factor.re / size, factor.im / size};
      log_abs_det += std::log(size);
    }
    DIATILE_HOST_DEVICE void count(bool is_zero, double value) {
      ++(is_zero ? zero : value > 0 ? positive : negative);
    }
  };

  [[nodiscard]] constexpr Index items() const { return factors.count; }
  [[nodiscard]] constexpr Index terms(Index /*matrix*/) const { return factors.n; }

  [[nodiscard]] DIATILE_HOST_DEVICE Sum term(Index matrix, Index i) const {
    const Index n = factors.n;
    const Index at = matrix * n + i;
    const RowSizes& row = rows[at];
    Sum sum;
    sum.largest = row.largest;
    sum.terms = row.terms;
    sum.norm = row.total;
    if (row.bad_column >= 0) sum.bad = {0, i * n + row.bad_column};
    if (row.asymmetry.place >= 0)
      sum.asymmetry = {row.asymmetry.value, i * n + row.asymmetry.place};
    sum.log_abs_det = -2 * 0.6931471805599453 * factors.exponents[at];
    sum.overflows = std::isfinite(row.terms) ? 0 : 1;

    const Complex<double> pivot = widened(factors.diagonal[at]);
    if (size_of(factors.subdiagonal[at]) != 0) {
      add_pair(matrix, i, sum);
    } else if (i == 0 || size_of(factors.subdiagonal[at - 1]) == 0) {
      sum.count(size_of(pivot) < factors.least_pivot() ||
                    !(modulus(pivot) > zero_tolerance * doubt(matrix, i)),
                pivot.re);
      sum.multiply_by(pivot);
    }
    if (sum.zero > 0) sum.first_zero = {0, i};
    return sum;
  }

  DIATILE_HOST_DEVICE void finish(Index matrix, const Sum& sum) const {
    constexpr double epsilon = std::numeric_limits<Part<T>>::epsilon();
    const Index n = factors.n;
    const double growth = sum.largest == 0 ? 1 : sum.terms / sum.largest;
    Verdict verdict{
        -1, -1, sum.positive, sum.negative, sum.zero, sum.sign, sum.log_abs_det, growth, sum.norm};
    const auto blame = [&](LdlStatus status, Index place) {
      verdict.status = status;
      verdict.row = place < 0 ? -1 : place / n;
      verdict.column = place < 0 ? -1 : place % n;
    };
    const Index zero = sum.first_zero.place;
    const Index zero_entry = zero < 0 ? -1 : factors.order[matrix * n + zero] * (n + 1);
    if (sum.bad.place >= 0) {
      blame(LdlStatus::not_finite, sum.bad.place);
    } else if (sum.asymmetry.value > 512 * epsilon) {
      blame(LdlStatus::unsymmetric, sum.asymmetry.place);
    } else if (sum.overflows > 0 || (!factors.pivots && zero >= 0 && zero < n - 1)) {
      blame(LdlStatus::breakdown, zero_entry);
    } else if (zero >= 0) {
      // Growth alone can drown the last pivot.
      const bool is_drowned = !factors.pivots && growth * growth * epsilon > 1;
      blame(is_drowned ? LdlStatus::breakdown : LdlStatus::singular, zero_entry);
    } else if (!factors.pivots && growth * growth * epsilon > 1) {
      verdict.status = LdlStatus::unstable;
    }
    verdicts[matrix] = verdict;
  }

 private:
  // What errors of relative size 1 would move a pivot by.
  [[nodiscard]] DIATILE_HOST_DEVICE double doubt(Index matrix, Index i) const {
    double sum = 0;
    DIATILE_ROLLED
    for (Index probe = 0; probe < probe_count; ++probe) {
      const Complex<double> y = widened(probes[(matrix * probe_count + probe) * factors.n + i]);
      sum += y.re * y.re + y.im * y.im;
    }
    return worse(sum, rows[matrix * factors.n + i].terms);
  }

  // Its determinant is never positive, so it has an eigenvalue of each sign unless one is lost.
  DIATILE_HOST_DEVICE void add_pair(Index matrix, Index i, Sum& sum) const {
    const Index at = matrix * factors.n + i;
    const Complex<double> off = widened(factors.subdiagonal[at]);
    const double size = modulus(off);
    const Complex<double> a = widened(factors.diagonal[at]) * (1 / size);
    const Complex<double> c = widened(factors.diagonal[at + 1]) * (1 / size);
    const Complex<double> e = off * (1 / size);
    const Complex<double> determinant = a * c - e * conjugate_if(factors.is_hermitian, e);
    sum.multiply_by(determinant);
    sum.log_abs_det += 2 * std::log(size);

    const double first = doubt(matrix, i) / size;
    const double second = doubt(matrix, i + 1) / size;
    const double across = 1 / (std::sqrt(first) * std::sqrt(second));
    const double larger = across + modulus(a) / first + modulus(c) / second;
    const double smaller = modulus(determinant) * across * (across / larger);
    const double trace = a.re / first + c.re / second;
    sum.count(!(larger > zero_tolerance), trace > 0 ? 1 : -1);
    sum.count(!(smaller > zero_tolerance), trace > 0 ? -1 : 1);
  }
};

}  // namespace diatile::detail::ldl
