#include "diatile/dtype.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"

namespace diatile {
namespace {

std::int32_t limbs_for(const char* function, std::int64_t bits) {
  if (bits < 1 || bits > mp::most_bits) {
    detail::fail("{}: {} bits were asked for, but there can be from 1 to {}", function, bits,
                 mp::most_bits);
  }
  return std::max(2, static_cast<std::int32_t>(detail::ceil_div(bits, 64)));
}

}  // namespace

DType mp::integer(std::int64_t bits) {
  return {Kind::mp_integer, 8 * limbs_for("mp::integer", bits)};
}

DType mp::real(std::int64_t bits) { return {Kind::mp_real, 8 * limbs_for("mp::real", bits) + 8}; }

std::string to_string(DType type) {
  const auto sized = [&](char letter) { return fmt::format("{}{}", letter, 8LL * type.size); };
  switch (type.kind) {
    case Kind::boolean:
      return "bool";
    case Kind::signed_integer:
      return sized('i');
    case Kind::unsigned_integer:
      return sized('u');
    case Kind::real:
      return sized('f');
    case Kind::complex:
      return sized('c');
    case Kind::mp_integer:
      return fmt::format("Int<{}>", 64LL * type.limbs());
    case Kind::mp_real:
      return fmt::format("Float<{}>", 64LL * type.limbs());
  }
  return sized('?');
}

}  // namespace diatile
