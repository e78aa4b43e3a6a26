// Each entry of a product as a sum of its terms, in a fixed-point accumulator.
#pragma once

#include "diatile/mp/detail/unrolled.hpp"
#include "ops/mp/product/passes.hpp"

namespace diatile::detail::big {

/// With N, every number has that many limbs, and they stay in registers. 0 takes any widths.
template <int N>
struct Direct {
  Multiplication problem;
  Coverage done{};  ///< If it has data, the entries that it covers are left alone.

  [[nodiscard]] constexpr Index items() const { return problem.c.size(); }
  [[nodiscard]] constexpr int scratch() const { return N > 0 ? 0 : scratch_for(problem.c.limbs()); }
  [[nodiscard]] int shared_limbs() const
    requires(N == 0)
  {
    return problem.c.limbs();
  }
  [[nodiscard]] Index cost() const {
    return problem.left.columns * (Index{problem.left.limbs()} * problem.right.limbs() + 32);
  }

  template <class S>
  DIATILE_HOST_DEVICE void apply(Index item, Limb* scratch) const {
    const Place place = problem.c.place_of(item);
    if (!problem.band.holds(place) || (done.sums.data != nullptr && done.holds(place))) return;
    if constexpr (N > 0) {
      Limb own[scratch_for(N)];  // NOLINT(*-avoid-c-arrays): device code has no std::array.
      sum_terms<limbs::Unrolled<N>>(place, N, own);
    } else {
      sum_terms<S>(place, problem.c.limbs(), scratch);
    }
  }

 private:
  // The sum, one term, a product and one of its factors.
  static constexpr int scratch_for(int n) { return 2 * (n + 2) + 3 * (n + 1); }

  // The terms that are not finite decide the result, and otherwise the largest sets the scale.
  struct Outlook {
    Index top = -Extremes::none;
    bool has_nan = false, has_plus_infinity = false, has_minus_infinity = false;

    DIATILE_MP_INLINE void meet(Category category, Index exponent, bool is_negative) {
      if (category == Category::regular) top = larger(top, exponent);
      has_nan |= category == Category::nan;
      has_plus_infinity |= category == Category::infinite && !is_negative;
      has_minus_infinity |= category == Category::infinite && is_negative;
    }
  };

  // Limbs below the sum's lowest cannot matter.
  DIATILE_MP_INLINE static Number factor(const Grid& grid, const Place& place, int n) {
    Number x = limbs::load(grid.at(place), N > 0 ? N : grid.limbs());
    x.limbs += larger(x.size - n - 1, 0);
    x.size = smaller(x.size, n + 1);
    return N > 0 ? x : trimmed(x);
  }

  template <class S>
  DIATILE_MP_INLINE void sum_terms(const Place& place, int n, Limb* scratch) const {
    Limb* const out = problem.c.at(place);
    const Number old = problem.accumulates ? limbs::load(out, n) : Number{};
    Outlook outlook;
    outlook.meet(old.category, old.exponent, old.is_negative);
    for (Index k = 0; k < problem.left.columns; ++k) {
      const Number a = problem.left[{place.member, place.row, k}].negated_if(problem.negates);
      const Number b = problem.right[{place.member, place.column, k}];
      outlook.meet(limbs::category_of_product(a, b), a.exponent + b.exponent,
                   a.is_negative != b.is_negative);
    }
    if (outlook.has_nan || (outlook.has_plus_infinity && outlook.has_minus_infinity)) {
      return limbs::store_special<S>(out, n, Category::nan);
    }
    if (outlook.has_plus_infinity || outlook.has_minus_infinity) {
      return limbs::store_special<S>(out, n, Category::infinite, outlook.has_minus_infinity);
    }

    // The top limb takes the carries and the sign, and the lowest what rounding will drop.
    const int size = n + 2;
    Limb* const sum = scratch;
    Limb* const term = sum + size;
    Limb* const product = term + size;
    const auto include = [&](const Limb* fraction, int length, Index exponent, bool is_negative) {
      S::take(term, size, fraction, length, length - n - 1);
      S::shift_right(term, size, outlook.top - exponent);
      if (is_negative) {
        S::subtract(sum, sum, term, size);
      } else {
        S::add(sum, sum, term, size);
      }
    };
    S::fill(sum, size, 0);
    if (old.is_regular()) include(out, n, old.exponent, old.is_negative);
    DIATILE_ROLLED
    for (Index k = 0; k < problem.left.columns; ++k) {
      const Number a = factor(problem.left, {place.member, place.row, k}, n);
      const Number b = factor(problem.right, {place.member, place.column, k}, n);
      if (a.is_zero() || b.is_zero() || a.exponent + b.exponent < outlook.top - Index{64} * size) {
        continue;
      }
      S::multiply(product, a.size + b.size, staged<S>(a, term).limbs, a.size,
                  staged<S>(b, product + Index{2} * (n + 1)).limbs, b.size);
      include(product, a.size + b.size, a.exponent + b.exponent,
              (a.is_negative != b.is_negative) != problem.negates);
    }
    const Number total = limbs::from_integer<S>(sum, size);
    limbs::round_into<S>(out, n, total.scaled(outlook.top - Index{64} * (n + 1)));
  }
};

}  // namespace diatile::detail::big
