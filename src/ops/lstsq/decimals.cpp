#include "ops/lstsq/decimals.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/layout.hpp"
#include "ops/lstsq/twofold.hpp"

namespace diatile::detail::lstsq {
namespace {

Precise power_of_five(int exponent) {
  Precise power{1};
  for (Precise square{5}; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) power = (power * square).normalised();
    if (exponent > 1) square = (square * square).normalised();
  }
  return power;
}

double decimal_remainder(double value) {
  if (!std::isnormal(value)) return 0;
  std::array<char, 32> text{};
  std::to_chars(text.data(), &text.back(), std::abs(value), std::chars_format::scientific);
  double digits = 0;
  int count = 0;
  const char* at = text.data();
  for (; *at != 'e'; ++at) {
    if (*at == '.') continue;
    digits = 10 * digits + (*at - '0');
    ++count;
  }
  if (count > 15) return 0;
  int exponent = 0;
  std::from_chars(at + (at[1] == '+' ? 2 : 1), &text.back(), exponent);
  exponent -= count - 1;
  // Without their powers of two, the numbers stay far from the ends of f64.
  const Precise fives = power_of_five(std::abs(exponent));
  const Precise whole{std::copysign(digits, value)};
  const Precise decimal = exponent < 0 ? whole / fives : whole * fives;
  return std::ldexp((decimal - Precise{std::ldexp(value, -exponent)}).high, exponent);
}

}  // namespace

Array decimal_remainders(const ConstView& numbers) {
  Array remainders(numbers.dtype(), numbers.shape(),
                   is_dense(numbers, Order::row_major) ? Order::row_major : Order::column_major);
  const auto* const from = static_cast<const double*>(numbers.data());
  auto* const to = static_cast<double*>(remainders.view().data());
  std::transform(from, from + numbers.size() * numbers.dtype().size / f64.size, to,
                 decimal_remainder);
  return remainders;
}

}  // namespace diatile::detail::lstsq
