#include "element.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace diatile::python {
namespace {

using Code = nb::dlpack::dtype_code;

struct Known {
  const char* name;
  Code code;
  DType type;

  [[nodiscard]] Element element() const {
    return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * type.size), 1};
  }
};

constexpr std::array known_types{
    Known{"float32", Code::Float, f32},
    Known{"float64", Code::Float, f64},
    Known{"complex64", Code::Complex, c64},
    Known{"complex128", Code::Complex, c128},
    Known{"float16", Code::Float, f16},
    Known{"bool", Code::Bool, dtype_of<bool>},
    Known{"int8", Code::Int, dtype_of<std::int8_t>},
    Known{"int16", Code::Int, dtype_of<std::int16_t>},
    Known{"int32", Code::Int, dtype_of<std::int32_t>},
    Known{"int64", Code::Int, dtype_of<std::int64_t>},
    Known{"uint8", Code::UInt, dtype_of<std::uint8_t>},
    Known{"uint16", Code::UInt, dtype_of<std::uint16_t>},
    Known{"uint32", Code::UInt, dtype_of<std::uint32_t>},
    Known{"uint64", Code::UInt, dtype_of<std::uint64_t>},
};

const Known* find_known(Element element) {
  const auto* found = std::ranges::find(known_types, element, &Known::element);
  return found == known_types.end() ? nullptr : found;
}

bool has_code(Element element, Code code) { return element.code == static_cast<int>(code); }

constexpr std::uint8_t mp_integer_code = 254;
constexpr std::uint8_t mp_real_code = 255;

}  // namespace

Element element_of(DType type) {
  if (type.is_mp()) {
    return {type.kind == Kind::mp_real ? mp_real_code : mp_integer_code,
            static_cast<std::uint8_t>(type.limbs() % 256),
            static_cast<std::uint16_t>(type.limbs() / 256)};
  }
  return std::ranges::find(known_types, type, &Known::type)->element();
}

DType dtype_for(Element element) {
  if (element.code >= mp_integer_code) {
    const std::int64_t bits = 64 * (std::int64_t{256} * element.lanes + element.bits);
    return element.code == mp_real_code ? mp::real(bits) : mp::integer(bits);
  }
  const Known* const known = find_known(element);
  return known != nullptr ? known->type
                          : DType{Kind::unsigned_integer, element.bits * element.lanes / 8};
}

const char* numpy_name(Element element) {
  const Known* const known = find_known(element);
  return known != nullptr ? known->name : nullptr;
}

std::string describe(Element element) {
  if (const char* const name = numpy_name(element)) return name;
  if (const DType type = dtype_for(element); type.is_mp()) {
    return fmt::format("{}-bit {}", type.bits(), type.kind == Kind::mp_real ? "float" : "integer");
  }
  if (has_code(element, Code::Bfloat)) return fmt::format("bfloat{}", element.bits);
  if (is_complex(element)) return fmt::format("complex{}", element.bits);
  return fmt::format("a {}-bit float (DLPack code {})", element.bits, element.code);
}

bool is_complex(Element element) {
  constexpr int complex_bfloat = 18;  // DLPack's code, which older versions of nanobind lack.
  return has_code(element, Code::Complex) || element.code == complex_bfloat;
}

bool is_integer(Element element) {
  return has_code(element, Code::Int) || has_code(element, Code::UInt) ||
         has_code(element, Code::Bool);
}

void Promotion::add(Element element) {
  if (is_integer(element)) {
    is_wide_ = is_wide_ || element.bits > 16;
    return;
  }
  has_floating_ = true;
  is_complex_ = is_complex_ || is_complex(element);
  is_wide_ = is_wide_ || element.bits > (is_complex(element) ? 64 : 32);
}

void Promotion::add(const Scalar& scalar) {
  is_complex_ = is_complex_ || scalar.to_complex().imag() != 0;
}

DType Promotion::result() const {
  if (is_wide_ || !has_floating_) return is_complex_ ? c128 : f64;
  return is_complex_ ? c64 : f32;
}

}  // namespace diatile::python
