#include "diatile/dtype.hpp"

#include <fmt/core.h>

namespace diatile {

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
  }
  return sized('?');
}

}  // namespace diatile
