// The passes of a factorisation that are not products.
#pragma once

#include "ops/mp/passes.hpp"

namespace diatile::detail::big {

/// out = in·D⁻¹, for floats of one type. A zero pivot gives zeros.
struct DivideByPivots {
  Grid out, in;
  Grid diagonal;  ///< One row, like the next two.
  /// If it has data, it is not zero at the first column of each 2×2 pivot, and out is not in.
  Grid subdiagonal{};
  Grid is_skipped{};  ///< If it has data, a byte that makes a pivot count as zero.

  [[nodiscard]] constexpr Index items() const { return out.size(); }
  [[nodiscard]] constexpr int scratch() const {
    const int n = out.limbs();
    return subdiagonal.data == nullptr ? limbs::scratch_to_divide(n) : 10 * n + 12;
  }
  [[nodiscard]] int shared_limbs() const { return out.limbs(); }
  [[nodiscard]] Index cost() const { return Index{out.limbs()} * (out.limbs() + 16); }

  template <class S>
  DIATILE_HOST_DEVICE void apply(Index item, Limb* scratch) const {
    const Place place = out.place_of(item);
    const int n = out.limbs();
    Number above = in[place];
    Number below = diagonal[place];
    if (const Place other = partner(place); other.column != place.column) {
      // Cramer's rule is stable here, since the off-diagonal entry outweighs the others.
      const Number off = subdiagonal[other.column < place.column ? other : place];
      Limb* const kept = scratch + Index{8} * n + 8;
      above = cross<S>(kept, above, diagonal[other], in[other], off, scratch);
      below = cross<S>(kept + n + 2, below, diagonal[other], off, off, scratch);
    }
    if (below.is_zero() || (is_skipped.data != nullptr && *is_skipped.at<bool>(place))) {
      return limbs::store_special<S>(out.at(place), n, Category::zero);
    }
    limbs::divide<S>(out.at(place), n, above, trimmed(below), scratch);
  }

 private:
  // The other column of a 2×2 pivot, or the same one.
  [[nodiscard]] DIATILE_HOST_DEVICE Place partner(const Place& place) const {
    if (subdiagonal.data == nullptr) return place;
    const Place before{place.member, place.row, place.column - 1};
    if (place.column > 0 && !subdiagonal[before].is_zero()) return before;
    return {place.member, place.row, place.column + (subdiagonal[place].is_zero() ? 0 : 1)};
  }

  // a·b − c·d, with one more limb.
  template <class S>
  DIATILE_HOST_DEVICE Number cross(Limb* result, const Number& a, const Number& b, const Number& c,
                                   const Number& d, Limb* scratch) const {
    const Index n = out.limbs();
    const Number first = limbs::product<S>(a, b, scratch);
    const Number second = limbs::product<S>(c, d, scratch + 2 * n).negated_if(true);
    limbs::add<S>(result, out.limbs() + 1, first, second, scratch + 4 * n);
    return limbs::load(result, out.limbs() + 1);
  }
};

/// Row i of `to` gets row order[i] of `from`; or, backward, row order[i] gets row i.
struct MoveRows {
  Grid to, from;
  Grid order;  ///< One column of i64.
  bool is_backward = false;

  [[nodiscard]] constexpr Index items() const { return to.size(); }
  [[nodiscard]] static constexpr int scratch() { return 0; }
  [[nodiscard]] Index cost() const { return to.limbs(); }

  template <class S>
  DIATILE_HOST_DEVICE void apply(Index item, Limb* /*scratch*/) const {
    const Place place = to.place_of(item);
    const Place moved{place.member, *order.at<Index>(place), place.column};
    const int words = to.limbs() + 1;
    S::take(to.at(is_backward ? moved : place), words, from.at(is_backward ? place : moved), words);
  }
};

struct SwapRows {
  Grid grid;
  Index first, second;

  [[nodiscard]] constexpr Index items() const { return grid.columns; }
  [[nodiscard]] static constexpr int scratch() { return 0; }
  [[nodiscard]] Index cost() const { return grid.limbs(); }

  template <class S>
  DIATILE_HOST_DEVICE void apply(Index column, Limb* /*scratch*/) const {
    Limb* const one = grid.at({0, first, column});
    Limb* const other = grid.at({0, second, column});
    for (int i = 0; i <= grid.limbs(); ++i) {
      const Limb kept = one[i];
      one[i] = other[i];
      other[i] = kept;
    }
  }
};

}  // namespace diatile::detail::big
