// The passes of a product by residues: those that size it, and those into and out of residues.
#pragma once

#include <array>
#include <cmath>

#include "ops/mp/passes.hpp"
#include "ops/mp/product/multiply.hpp"

namespace diatile::detail::big {

/// One operand as integers: each row is scaled to just below 2^width, and cut off there.
struct Side {
  Shifted numbers;
  Grid extremes;  ///< Of each row, as one column.
  Index width = 0;

  [[nodiscard]] DIATILE_HOST_DEVICE Index top(Index member, Index row) const {
    return extremes.at<Extremes>({member, row, 0})->top;
  }
  [[nodiscard]] Side part(const Slab& slab) const {
    const Slab all_rows{slab.member, slab.count, 0, 1};
    return {{slab.of(numbers.grid), all_rows.of(numbers.shifts), numbers.sign},
            slab.of(extremes),
            width};
  }
};

/// The entries whose terms are large enough, beside the tops of their rows, to bear the cut.
struct Coverage {
  Grid sums{};  ///< Of the terms' sizes, in f64. With no data, every entry is covered.
  double least = 0;

  [[nodiscard]] DIATILE_HOST_DEVICE bool holds(const Place& place) const {
    if (sums.data == nullptr) return true;
    const double sum = *sums.at<double>(place);
    return sum >= least || sum == 0;
  }
};

/// |x|·2^−top, or NaN if x is not finite. Two of them cannot underflow, so only zeros sum to zero.
DIATILE_MP_INLINE double relative_size(const Number& x, Index top) {
  if (!x.is_regular()) return x.is_zero() ? 0 : NAN;
  const Index exponent = smaller<Index>(larger<Index>(x.exponent - top, -500), 500);
  return std::ldexp(fraction_of(x), static_cast<int>(exponent));
}

struct Magnitudes {
  Side side;
  double* sizes;

  [[nodiscard]] constexpr Index items() const { return side.numbers.grid.size(); }
  [[nodiscard]] static constexpr int scratch() { return 0; }
  [[nodiscard]] static Index cost() { return 16; }

  template <class S>
  DIATILE_HOST_DEVICE void apply(Index item, Limb* /*scratch*/) const {
    const Place place = side.numbers.grid.place_of(item);
    sizes[item] = relative_size(side.numbers[place], side.top(place.member, place.row));
  }
};

/// How many entries each choice of guard bits would be the first to cover.
struct Misses {
  static constexpr int choices = 14;
  /// The last stays clear of the floor of relative_size.
  static constexpr int guard(int choice) {
    return choice < 4 ? 4 * (choice + 1) : smaller((3 + choice % 2) << (choice / 2 + 1), 440);
  }

  /// The last count is of those that none covers.
  int counts[choices + 1] = {};  // NOLINT(*-avoid-c-arrays): device code has no std::array.

  constexpr void merge(const Misses& other) {
    for (int i = 0; i <= choices; ++i) counts[i] += other.counts[i];
  }
};

/// For each row. It also adds the old entries of c to `sums`, if they are terms.
struct CountMisses {
  using Sum = Misses;
  Multiplication problem;
  Side left, right;
  Grid sums;
  Misses* misses;

  [[nodiscard]] constexpr Index items() const { return sums.count * sums.rows; }
  [[nodiscard]] constexpr Index length() const { return sums.columns; }
  [[nodiscard]] constexpr Index terms(Index /*item*/) const { return length(); }
  [[nodiscard]] DIATILE_HOST_DEVICE Sum term(Index item, Index column) const {
    const Index member = sums.count == 1 ? 0 : item / sums.rows;
    const Place place{member, item - member * sums.rows, column};
    Misses one;
    double& sum = *sums.at<double>(place);
    if (!problem.band.holds(place) || sum == 0) return one;
    if (problem.accumulates) {
      sum +=
          relative_size(problem.c[place], left.top(member, place.row) + right.top(member, column));
    }
    const double mean = sum / static_cast<double>(problem.left.columns);
    const int needed = std::isnan(mean) ? 1000 : -std::ilogb(mean);
    // No index depends on the data, so that a GPU keeps the counts in registers.
    bool is_counted = false;
    for (int i = 0; i <= Misses::choices; ++i) {
      const bool is_covered = i == Misses::choices || needed <= Misses::guard(i);
      one.counts[i] = is_covered && !is_counted ? 1 : 0;
      is_counted = is_covered;
    }
    return one;
  }
  constexpr void finish(Index item, const Sum& sum) const { misses[item] = sum; }
};

/// The digits of a run of entries, lowest first, in f64.
struct DigitTable {
  int digits, digit_bits;
  double* data = nullptr;
  Index entries = 0, entry_stride = 0, digit_stride = 0;

  /// (digits, entries).
  [[nodiscard]] View view(Device device) const {
    return {device, data, f64, Extents{digits, entries}, Extents{digit_stride, entry_stride}};
  }
};

/// Cuts the integers of a side into digits, each with its number's sign.
struct Digits {
  Side side;
  Index first;
  DigitTable table;

  [[nodiscard]] constexpr Index items() const { return table.entries; }
  [[nodiscard]] static constexpr int scratch() { return 0; }
  [[nodiscard]] Index cost() const { return Index{4} * table.digits; }

  template <class S>
  DIATILE_HOST_DEVICE void apply(Index item, Limb* /*scratch*/) const {
    write(item, table.data + item * table.entry_stride);
  }

  DIATILE_HOST_DEVICE void write(Index item, double* out) const {
    const Place place = side.numbers.grid.place_of(first + item);
    const Number x = side.numbers[place];
    const Index below_top = side.top(place.member, place.row) - x.exponent;
    const bool is_seen = x.is_regular() && below_top < side.width;
    const unsigned size = is_seen ? x.size : 0;
    const auto limb = [&](int at) { return static_cast<unsigned>(at) < size ? x.limbs[at] : 0; };
    const double sign = x.is_negative ? -1 : 1;
    const int bits = table.digit_bits;
    const Limb mask = (Limb{1} << bits) - 1;
    const int start = is_seen ? static_cast<int>(Index{64} * x.size - side.width + below_top) : 0;
    int at = start >> 6;
    int bit = start & 63;
    Limb lower = limb(at);
    Limb upper = limb(++at);
    for (int left = table.digits; left > 0; left -= 2, out += 2 * table.digit_stride) {
      const Limb two = limbs::window(upper, lower, bit);
      *out = sign * static_cast<int>(two & mask);
      if (left > 1) out[table.digit_stride] = sign * static_cast<int>(two >> bits & mask);
      bit += 2 * bits;
      if (bit < 64) continue;
      bit -= 64;
      lower = upper;
      upper = limb(++at);
    }
  }
};

struct Prime {
  double value, reciprocal;
  double inverse;  ///< Of the product of the other primes, modulo this one.

  /// For an integer below 2⁵³. The result is within value/2 + 2 of zero.
  [[nodiscard]] DIATILE_HOST_DEVICE double reduce(double x) const {
#ifdef __CUDA_ARCH__
    constexpr double rounder = 0x1.8p52;  // A GPU adds four times as fast as it rounds.
    return x - (fma(x, reciprocal, rounder) - rounder) * value;
#else
    return x - std::rint(x * reciprocal) * value;
#endif
  }
};

/// Reduces row l of a matrix modulo prime l, in place.
struct Modulo {
  static constexpr int group = 4;  // Of rows, whose loads a GPU's thread has in flight together.

  double* data;
  Index entries, stride;
  const Prime* primes;
  int count;
  bool inverts;  ///< Also multiplies by the prime's inverse, as rebuilding needs.

  [[nodiscard]] constexpr Index items() const { return entries * ((count + group - 1) / group); }
  [[nodiscard]] static constexpr int scratch() { return 0; }

  template <class S>
  DIATILE_HOST_DEVICE void apply(Index item, Limb* /*scratch*/) const {
    const Index turn = item / entries;
    const int first = static_cast<int>(turn) * group;
    double* const column = data + first * stride + (item - turn * entries);
    double values[group];  // NOLINT(*-avoid-c-arrays): device code has no std::array.
    for (int i = 0; i < group; ++i) values[i] = first + i < count ? column[i * stride] : 0;
    for (int i = 0; i < group && first + i < count; ++i) {
      const Prime prime = primes[first + i];
      const double residue = prime.reduce(values[i]);
      column[i * stride] = inverts ? prime.reduce(residue * prime.inverse) : residue;
    }
  }
};

/// In vectors.
void run_on_cpu(int threads, const Modulo& pass);

/// Carries digits into numbers, and stores them. An entry's last digit is instead the multiple of
/// the primes' product that it has to lose.
struct Rebuild {
  Multiplication problem;
  Side left, right;
  Coverage coverage;
  Index first;
  DigitTable table;
  const double* modulus;  ///< The same digits of the primes' product.
  Index lowest_bit;       ///< The place of the first digit.

  [[nodiscard]] constexpr Index items() const { return table.entries; }
  [[nodiscard]] constexpr int limbs() const {
    return (table.digits - 1) * table.digit_bits / 64 + 1;
  }
  [[nodiscard]] constexpr int scratch() const {
    const int to_add = limbs::scratch_to_add(larger(limbs(), problem.c.limbs()));
    return limbs() + (problem.accumulates ? to_add : 0);
  }
  [[nodiscard]] Index cost() const { return Index{8} * table.digits; }
  /// Carrying is serial, so a warp pays only for longer numbers than usual.
  [[nodiscard]] int shared_limbs() const { return limbs() / 2; }

  template <class S>
  DIATILE_HOST_DEVICE void apply(Index item, Limb* scratch) const {
    store<S>(item, table.data + item * table.entry_stride, scratch);
  }

  template <class S>
  DIATILE_HOST_DEVICE void store(Index item, const double* digits, Limb* scratch) const {
    const Place place = problem.c.place_of(first + item);
    if (!problem.band.holds(place) || !coverage.holds(place)) return;
    S::once([&] { carry_digits(digits, scratch); });
    const Index scale = left.top(place.member, place.row) - left.width +
                        right.top(place.member, place.column) - right.width + lowest_bit;
    Number sum = limbs::from_integer<S>(scratch, limbs()).scaled(scale);
    sum.is_negative = sum.is_regular() && sum.is_negative != problem.negates;
    Limb* const out = problem.c.at(place);
    if (problem.accumulates) {
      limbs::add<S>(out, problem.c.limbs(), problem.c[place], sum, scratch + limbs());
    } else {
      limbs::round_into<S>(out, problem.c.limbs(), sum);
    }
  }

 private:
  // In two's complement.
  DIATILE_HOST_DEVICE void carry_digits(const double* digits, Limb* out) const {
    const int count = table.digits - 1;
    const int bits = table.digit_bits;
    const double multiple = std::rint(digits[count * table.digit_stride]);
    const Limb mask = (Limb{1} << bits) - 1;
    Index carry = 0;
    Limb limb = 0;
    int filled = 0;
    DIATILE_MP_UNROLL(4)
    for (int j = 0; j < count; ++j) {
      carry += static_cast<Index>(digits[j * table.digit_stride] - multiple * modulus[j]);
      const Limb digit = static_cast<Limb>(carry) & mask;
      carry >>= bits;
      limb |= digit << filled;
      filled += bits;
      if (filled >= 64) {
        *out++ = limb;
        filled -= 64;
        limb = digit >> (bits - filled);
      }
    }
    *out = limb | static_cast<Limb>(carry) << filled;
  }
};

}  // namespace diatile::detail::big
