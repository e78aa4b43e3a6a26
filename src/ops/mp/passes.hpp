// Passes that treat each entry alone, or each row.
#pragma once

#include <cmath>

#include "ops/mp/grid.hpp"

namespace diatile::detail::big {

using limbs::larger;
using limbs::smaller;

/// Without its lowest limbs that are zero, which would only slow a product.
DIATILE_MP_INLINE Number trimmed(Number x) {
  while (x.is_regular() && x.limbs[0] == 0) {
    ++x.limbs;
    --x.size;
  }
  return x;
}

/// A copy in `room`, if the style wants one.
template <class S>
DIATILE_MP_INLINE Number staged(Number x, [[maybe_unused]] Limb* room) {
  if constexpr (requires { S::stages_factors; }) {
    DIATILE_MP_UNROLL(4)
    for (int i = 0; i < x.size; ++i) room[i] = x.limbs[i];
    x.limbs = room;
  }
  return x;
}

/// The exponent of the lowest bit that is set in a regular number.
DIATILE_MP_INLINE Index lowest_bit(const Number& x) {
  return x.exponent - Index{64} * x.size + limbs::Rolled::trailing_zeros(x.limbs, x.size);
}

/// The fraction of a regular number, in [½, 1].
DIATILE_MP_INLINE double fraction_of(const Number& x) {
  return static_cast<double>(x.limbs[x.size - 1]) * 0x1p-64;
}

/// log₂|x|.
DIATILE_MP_INLINE double log_size(const Number& x) {
  if (x.is_regular()) return static_cast<double>(x.exponent) + std::log2(fraction_of(x));
  return x.is_zero() ? -HUGE_VAL : (x.is_nan() ? NAN : HUGE_VAL);
}

DIATILE_MP_INLINE void keep_least(Index* least, Index value) {
#ifdef __CUDA_ARCH__
  atomicMin(reinterpret_cast<long long*>(least), value);
#else
  Index seen = __atomic_load_n(least, __ATOMIC_RELAXED);
  while (value < seen && !__atomic_compare_exchange_n(least, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
#endif
}

/// to = from, between any real types.
struct Convert {
  Grid to;
  Grid from{};  ///< With no data, `constant` stands for it.
  double constant = 0;
  Band band{};
  Grid where{};  ///< If it has data, a byte that must be set.
  /// If set, nothing is written. It receives the first item that `to` cannot hold.
  Index* misfit = nullptr;

  [[nodiscard]] constexpr Index items() const { return to.size(); }
  [[nodiscard]] constexpr int widest() const {
    return larger(to.type.size, from.type.size) / 8 + 2;
  }
  [[nodiscard]] constexpr int scratch() const {
    const bool is_plain = from.type.kind == Kind::mp_real && to.type.kind == Kind::mp_real;
    return is_plain && misfit == nullptr
               ? 0
               : (to.type.kind == Kind::mp_real && misfit == nullptr ? 1 : 3) * widest();
  }
  [[nodiscard]] Index cost() const { return Index{4} * widest(); }
  /// Moving limbs is all of its work, and a warp moves them far better.
  [[nodiscard]] int shared_limbs() const { return widest() < 16 ? 0 : 4 * widest(); }

  template <class S>
  DIATILE_HOST_DEVICE void apply(Index item, Limb* scratch) const {
    const Place place = to.place_of(item);
    if (!band.holds(place) || (where.data != nullptr && *where.at<std::uint8_t>(place) == 0))
      return;
    const Number x = read<S>(place, scratch);
    if (misfit == nullptr) {
      write<S>(to.at<std::byte>(place), x, scratch);
    } else if (!write<S>(reinterpret_cast<std::byte*>(scratch + widest()), x, scratch)) {
      keep_least(misfit, item);
    }
  }

 private:
  template <class S>
  DIATILE_HOST_DEVICE Number read(const Place& place, Limb* scratch) const {
    if (from.data != nullptr && from.type.kind == Kind::mp_real) return from[place];
    if (from.data == nullptr || from.type.kind == Kind::real) {
      const double value = from.data == nullptr ? constant
                                                : (from.type.size == 4 ? *from.at<float>(place)
                                                                       : *from.at<double>(place));
      Limb fraction = 0;
      Number x = limbs::from_double(fraction, value);
      S::fill(scratch, 1, fraction);
      x.limbs = scratch;
      return x;
    }
    if (from.type.kind == Kind::mp_integer) {
      S::take(scratch, from.limbs(), from.at(place), from.limbs());
      return limbs::from_integer<S>(scratch, from.limbs());
    }
    const auto* const bytes = from.at<std::uint8_t>(place);
    const bool is_negative =
        from.type.kind == Kind::signed_integer && bytes[from.type.size - 1] >= 0x80;
    Limb value = is_negative ? ~Limb{0} : 0;
    S::fill(scratch + 1, 1, value);
    for (int i = from.type.size - 1; i >= 0; --i) value = value << 8U | bytes[i];
    S::fill(scratch, 1, value);
    return limbs::from_integer<S>(scratch, 2);
  }

  // Returns whether it fits.
  template <class S>
  DIATILE_HOST_DEVICE bool write(std::byte* out, const Number& x, Limb* scratch) const {
    auto* const wide = reinterpret_cast<Limb*>(out);
    if (to.type.kind == Kind::mp_real) {
      limbs::round_into<S>(wide, to.limbs(), x);
      return limbs::load(wide, to.limbs()).is_finite() == x.is_finite();
    }
    if (to.type.kind == Kind::real) {
      const double value =
          to.type.size == 4 ? limbs::to_real<S, float>(x) : limbs::to_real<S, double>(x);
      S::once([&] {
        if (to.type.size == 4) *reinterpret_cast<float*>(out) = static_cast<float>(value);
        if (to.type.size == 8) *reinterpret_cast<double*>(out) = value;
      });
      return std::isfinite(value) == x.is_finite();
    }
    if (x.is_regular() && lowest_bit(x) < 0) return false;
    Limb* const spare = scratch + Index{2} * widest();
    if (to.type.kind == Kind::mp_integer) return limbs::to_integer<S>(wide, to.limbs(), x, spare);
    Limb* const value = scratch + widest();
    if (!limbs::to_integer<S>(value, 2, x, spare)) return false;
    const bool is_signed = to.type.kind == Kind::signed_integer;
    const int width = 128 - S::leading(value, 2, limbs::sign_fill(value[1]));
    const bool fits =
        is_signed ? width < 8 * to.type.size : value[1] == 0 && width <= 8 * to.type.size;
    const Limb bits = value[0];
    S::once([&] {
      for (int i = 0; i < to.type.size; ++i) out[i] = static_cast<std::byte>(bits >> (8 * i));
    });
    return fits;
  }
};

enum class Operator : std::uint8_t { add, subtract, multiply, divide };

/// out = a ∘ b, for floats of any widths. out may be a or b.
struct Combine {
  Grid out, a;
  Operator operation;
  Grid b;
  Band band{};

  [[nodiscard]] constexpr Index items() const { return out.size(); }
  [[nodiscard]] constexpr int shared_limbs() const {
    return larger(out.limbs(), larger(a.limbs(), b.limbs()));
  }
  [[nodiscard]] constexpr int scratch() const {
    if (operation == Operator::multiply) return 2 * (a.limbs() + b.limbs());
    return operation == Operator::divide ? limbs::scratch_to_divide(shared_limbs()) + b.limbs()
                                         : limbs::scratch_to_add(shared_limbs());
  }
  [[nodiscard]] Index cost() const { return Index{out.limbs()} * (b.limbs() + 8); }

  template <class S>
  DIATILE_HOST_DEVICE void apply(Index item, Limb* scratch) const {
    const Place place = out.place_of(item);
    if (!band.holds(place)) return;
    Limb* const result = out.at(place);
    const Number x = a[place];
    const Number y = b[place];
    if (operation == Operator::multiply) {
      const Number product =
          limbs::product<S>(trimmed(staged<S>(x, scratch)), trimmed(staged<S>(y, scratch + x.size)),
                            scratch + x.size + y.size);
      limbs::round_into<S>(result, out.limbs(), product);
    } else if (operation == Operator::divide) {
      limbs::divide<S>(result, out.limbs(), x, trimmed(staged<S>(y, scratch)), scratch + y.size);
    } else {
      limbs::add<S>(result, out.limbs(), x, y.negated_if(operation == Operator::subtract), scratch);
    }
  }
};

/// All that decisions need to know of a number, however large its exponent.
struct Size {
  double log;  ///< log₂|x|.
  double sign;
};

struct Measure {
  Grid from;
  Size* sizes;

  [[nodiscard]] constexpr Index items() const { return from.size(); }
  [[nodiscard]] static constexpr int scratch() { return 0; }
  [[nodiscard]] static Index cost() { return 16; }

  template <class S>
  DIATILE_HOST_DEVICE void apply(Index item, Limb* /*scratch*/) const {
    const Number x = from[from.place_of(item)];
    sizes[item] = {log_size(x), x.is_negative ? -1.0 : 1.0};
  }
};

/// The regular entries are below 2^top, and are multiples of 2^bottom.
struct Extremes {
  static constexpr Index none = Index{1} << 40U;
  Index top = -none, bottom = none;
  Index not_finite = 0;  ///< How many.

  [[nodiscard]] constexpr Index span() const { return larger<Index>(top - bottom, 0); }
  constexpr void merge(const Extremes& other) {
    top = larger(top, other.top);
    bottom = smaller(bottom, other.bottom);
    not_finite += other.not_finite;
  }
};

/// Floats, with column j of each member scaled by 2^(sign·shifts[j]) if there are shifts.
struct Shifted {
  Grid grid;
  Grid shifts{};
  int sign = 1;

  [[nodiscard]] DIATILE_HOST_DEVICE Number operator[](const Place& place) const {
    return grid[place].scaled(shifts.data == nullptr ? 0 : sign * *shifts.at<Index>(place));
  }
};

/// Of each row.
struct FindExtremes {
  using Sum = Extremes;
  Shifted from;
  Extremes* extremes;

  [[nodiscard]] constexpr Index items() const { return from.grid.count * from.grid.rows; }
  [[nodiscard]] constexpr Index length() const { return from.grid.columns; }
  [[nodiscard]] constexpr Index terms(Index /*item*/) const { return length(); }
  [[nodiscard]] DIATILE_HOST_DEVICE Sum term(Index item, Index column) const {
    const Index member = from.grid.count == 1 ? 0 : item / from.grid.rows;
    const Number x = from[{member, item - member * from.grid.rows, column}];
    if (x.is_regular()) return {x.exponent, lowest_bit(x), 0};
    return {.not_finite = x.is_finite() ? 0 : 1};
  }
  constexpr void finish(Index item, const Sum& sum) const { extremes[item] = sum; }
};

}  // namespace diatile::detail::big
