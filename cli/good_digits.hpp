// Rounds mp::real results to the decimal digits that are right. Arrays are row-major on the host.
#pragma once

#include "diatile/array.hpp"
#include "io/fraction.hpp"

namespace diatile::cli {

/// A count of significant decimal digits.
struct GoodDigits {
  int count;

  /// The fewest that keep so many bits, whatever the first digit is.
  static GoodDigits holding(int bits);
  /// Those that they keep.
  [[nodiscard]] int bits() const;
  /// Those that a number needs before it is rounded, for its last digit to be off by less than one.
  [[nodiscard]] int bits_before_rounding() const;
};

/// In place.
void divide_all(const View& reals, const io::BigInteger& divisor);

enum class ErrorIs : bool { relative, absolute_below_one };

/// A copy whose entries are written with those digits and no more.
Array rounded_to(GoodDigits digits, const ConstView& reals, ErrorIs error);

}  // namespace diatile::cli
