// The steps of a solve round its two triangles, of its refinement, and of the condition estimate.
#pragma once

#include "ops/ldl/pivots.hpp"
#include "ops/ldl/summary_passes.hpp"

namespace diatile::detail::ldl {

/// As many vectors for each matrix, each with its n entries together.
template <class T>
struct Bundle {
  Factors<T> factors;
  Index vectors;

  struct Entry {
    Index i;
    Index start;  ///< Of its vector.
    Index base;   ///< Of its matrix, in the factors' vectors.
  };

  [[nodiscard]] constexpr Index all_vectors() const { return factors.count * vectors; }
  [[nodiscard]] constexpr Index entries() const { return all_vectors() * factors.n; }
  [[nodiscard]] constexpr Entry entry(Index item) const {
    const Index vector = item / factors.n;
    return {item - vector * factors.n, vector * factors.n, vector / vectors * factors.n};
  }
};

/// to = P·S·from.
template <class T>
struct Gather {
  Bundle<T> bundle;
  const T* from;
  T* to;

  [[nodiscard]] constexpr Index items() const { return bundle.entries(); }
  DIATILE_HOST_DEVICE void operator()(Index item) const {
    const auto [i, start, base] = bundle.entry(item);
    const Index row = bundle.factors.order[base + i];
    to[item] = shifted(from[start + row], bundle.factors.exponents[base + row]);
  }
};

/// data = D⁻¹·data.
template <class T>
struct Divide {
  Bundle<T> bundle;
  T* data;

  [[nodiscard]] constexpr Index items() const { return bundle.entries(); }
  DIATILE_HOST_DEVICE void operator()(Index item) const {
    const auto [i, start, base] = bundle.entry(item);
    const Factors<T>& factors = bundle.factors;
    const T* const d = factors.diagonal + base + i;
    const T* const off = factors.subdiagonal + base + i;
    if (size_of(off[0]) != 0) {
      const PairInverse<T> inverse(d[0], off[0], d[1], factors.is_hermitian);
      const T first = data[item];
      const T second = data[item + 1];
      data[item] = inverse.top * first + inverse.above * second;
      data[item + 1] = inverse.below * first + inverse.bottom * second;
    } else if (i == 0 || size_of(off[-1]) == 0) {
      if constexpr (has_parts<T>) {
        data[item] = data[item] * reciprocal(d[0]);
      } else {
        data[item] /= d[0];
      }
    }
  }
};

/// to = S·Pᵀ·from, or that added to it. A matrix that cannot solve gives NaN.
template <class T>
struct Scatter {
  Bundle<T> bundle;
  const Verdict* verdicts;
  const T* from;
  T* to;
  bool adds;

  [[nodiscard]] constexpr Index items() const { return bundle.entries(); }
  DIATILE_HOST_DEVICE void operator()(Index item) const {
    const auto [i, start, base] = bundle.entry(item);
    const Index row = bundle.factors.order[base + i];
    const T value = verdicts[base / bundle.factors.n].solves()
                        ? shifted(from[item], bundle.factors.exponents[base + row])
                        : number<T>(not_a_number, not_a_number);
    to[start + row] = adds ? to[start + row] + value : value;
  }
};

struct Progress {
  double residual;  ///< The least so far, with rows scaled, so that small ones count.
  bool is_best;     ///< Whether the latest step gave it.
  bool can_gain;
};

/// Turns K·x into b − K·x, and judges x by it.
template <class T>
struct FindResiduals {
  Bundle<T> bundle;
  const Verdict* verdicts;
  const T* b;
  const T* x;
  T* residuals;
  bool is_first;
  Progress* progress;
  double* errors;

  struct Sum {
    double residual = 0, x = 0, b = 0, scaled_residual = 0, scaled_b = 0;

    DIATILE_HOST_DEVICE void merge(const Sum& other) {
      *this = {worse(residual, other.residual), worse(x, other.x), worse(b, other.b),
               worse(scaled_residual, other.scaled_residual), worse(scaled_b, other.scaled_b)};
    }
  };

  [[nodiscard]] constexpr Index items() const { return bundle.all_vectors(); }
  [[nodiscard]] constexpr Index terms(Index /*vector*/) const { return bundle.factors.n; }

  [[nodiscard]] DIATILE_HOST_DEVICE Sum term(Index vector, Index i) const {
    const Index at = vector * bundle.factors.n + i;
    const int exponent = bundle.factors.exponents[vector / bundle.vectors * bundle.factors.n + i];
    residuals[at] = b[at] - residuals[at];
    const double residual = modulus(residuals[at]);
    const double given = modulus(b[at]);
    return {residual, modulus(x[at]), given, shifted(residual, exponent), shifted(given, exponent)};
  }

  DIATILE_HOST_DEVICE void finish(Index vector, const Sum& sum) const {
    constexpr double epsilon = std::numeric_limits<Part<T>>::epsilon();
    Progress& own = progress[vector];
    own.is_best = is_first || sum.scaled_residual < own.residual;
    own.can_gain = (is_first || 2 * sum.scaled_residual < own.residual) &&
                   sum.scaled_residual > epsilon * sum.scaled_b;
    if (!own.is_best) return;
    own.residual = sum.scaled_residual;
    const double norm = verdicts[vector / bundle.vectors].norm;
    errors[vector] = sum.residual == 0 ? 0
                     : sum.x > 1       ? sum.residual / sum.x / (norm + sum.b / sum.x)
                                       : sum.residual / (norm * sum.x + sum.b);
  }
};

template <class T>
struct KeepBest {
  Bundle<T> bundle;
  const Progress* progress;
  const T* x;
  T* best;

  [[nodiscard]] constexpr Index items() const { return bundle.entries(); }
  DIATILE_HOST_DEVICE void operator()(Index item) const {
    if (progress[item / bundle.factors.n].is_best) best[item] = x[item];
  }
};

/// Hager's search for the column of K⁻¹ with the largest 1-norm.
struct Ascent {
  double norm;
  Index column;
};

/// Vectors of 1-norm 1: at first, an even one and Higham's alternating one.
template <class T>
struct MakeTrials {
  Bundle<T> bundle;
  const Ascent* ascents;  ///< Null at first.
  T* trials;

  [[nodiscard]] constexpr Index items() const { return bundle.entries(); }
  DIATILE_HOST_DEVICE void operator()(Index item) const {
    const Index vector = item / bundle.factors.n;
    const Index i = item % bundle.factors.n;
    const auto n = static_cast<double>(bundle.factors.n);
    double value = 1 / n;
    if (ascents != nullptr) {
      value = ascents[vector].column == i ? 1 : 0;
    } else if (vector % 2 == 1 && n > 1) {
      value *= (i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / (n - 1)) / 1.5;
    }
    trials[item] = number<T>(value);
  }
};

/// Notes the 1-norm and the largest entry of each vector, and leaves its signs in its place.
template <class T>
struct ReadTrials {
  Bundle<T> bundle;
  T* trials;
  Ascent* ascents;
  bool is_first, are_signs_solved;

  struct Sum {
    double total = 0;
    Largest largest;

    DIATILE_HOST_DEVICE void merge(const Sum& other) {
      total += other.total;
      largest.merge(other.largest);
    }
  };

  [[nodiscard]] constexpr Index items() const { return bundle.all_vectors(); }
  [[nodiscard]] constexpr Index terms(Index /*vector*/) const { return bundle.factors.n; }

  [[nodiscard]] DIATILE_HOST_DEVICE Sum term(Index vector, Index i) const {
    T& entry = trials[vector * bundle.factors.n + i];
    const double size = modulus(entry);
    // For a symmetric K, solving with Kᴴ is solving with K between two conjugations.
    const Complex<double> value = conjugate_if(!bundle.factors.is_hermitian, widened(entry));
    entry = size == 0 ? number<T>(1) : number<T>(value.re / size, value.im / size);
    return {size, {size, i}};
  }

  DIATILE_HOST_DEVICE void finish(Index vector, const Sum& sum) const {
    const double norm = are_signs_solved ? sum.largest.value : sum.total;
    ascents[vector] = {is_first ? norm : worse(ascents[vector].norm, norm), sum.largest.place};
  }
};

/// L without the scaling, as a whole matrix.
template <class T>
struct ExportLower {
  Factors<T> factors;
  T* out;

  [[nodiscard]] constexpr Index items() const { return factors.count * factors.n * factors.n; }
  DIATILE_HOST_DEVICE void operator()(Index item) const {
    const Index row = item / factors.n;
    const Index j = item - row * factors.n;
    const Index i = row % factors.n;
    const int* const order = factors.order + (row - i);
    const int* const exponents = factors.exponents + (row - i);
    out[item] = j >= i ? number<T>(j == i ? 1 : 0)
                       : shifted(factors.lower[row * factors.pitch + j],
                                 exponents[order[j]] - exponents[order[i]]);
  }
};

/// D without the scaling, and the permutation.
template <class T>
struct ExportVectors {
  Factors<T> factors;
  T* diagonal;
  T* subdiagonal;
  Index* permutation;

  [[nodiscard]] constexpr Index items() const { return factors.count * factors.n; }
  DIATILE_HOST_DEVICE void operator()(Index item) const {
    const Index i = item % factors.n;
    const int* const exponents = factors.exponents + (item - i);
    const int own = exponents[factors.order[item]];
    const int next = i + 1 < factors.n ? exponents[factors.order[item + 1]] : 0;
    diagonal[item] = shifted(factors.diagonal[item], -2 * own);
    subdiagonal[item] = shifted(factors.subdiagonal[item], -own - next);
    permutation[item] = factors.order[item];
  }
};

}  // namespace diatile::detail::ldl
