// Runs one operation of mp::Int or mp::Float on either back end. Numbers come and go as limbs, so
// the tests and their oracles are compiled once for all widths.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "diatile/context.hpp"

namespace diatile::test::numbers {

using Limb = std::uint64_t;
using Limbs = std::vector<Limb>;

/// Unrolled throughout, with an odd count of limbs among them; Karatsuba's product; and rolled.
inline constexpr std::array widths{128, 192, 256, 512, 1024, 4096};

/// "Wider" is by 64 bits. A built-in operand or result is the bits of one limb.
enum class OnInt : std::uint8_t {
  checked_add,
  checked_subtract,
  multiply,
  full_product,
  checked_multiply,
  checked_divide,
  remainder,
  negate,
  absolute,
  complement,
  both,
  either,
  differing,
  increment,
  decrement,
  checked_shift_left,
  shift_right,
  compare,
  signed_width,
  to_i32,
  to_f32,
  to_f64,
  to_wider,
  from_i64,
  from_u64,
  from_f64,
  from_wider,
};

enum class OnFloat : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  fma,
  sqrt,
  pow,
  ldexp,
  negate,
  absolute,
  trunc,
  floor,
  ceil,
  round,
  rint,
  compare,
  classify,
  to_i64,
  to_f32,
  to_f64,
  to_int,
  to_wider,
  from_i64,
  from_u64,
  from_f32,
  from_f64,
  from_wider_int,
  from_wider,
};

/// Each operand has this many limbs, and a result twice as many. Those unused are zero.
constexpr int slot_for(int bits) { return bits / 64 + 2; }

struct Launch {
  int block = 128;
  /// With __launch_bounds__(1024), which only the product of Float<512> has.
  bool is_bounded = false;
};

/// `operands` has three for each case.
Limbs evaluate(Context& context, int bits, OnInt operation, const Limbs& operands, Launch how = {});
Limbs evaluate(Context& context, int bits, OnFloat operation, const Limbs& operands,
               Launch how = {});

}  // namespace diatile::test::numbers
