// Element types: a kind and a size.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <type_traits>

#include "diatile/host_device.hpp"

// CUDA's cuFloatComplex and cuDoubleComplex, named without its headers.
struct float2;
struct double2;

namespace diatile {

enum class Kind : std::uint8_t { boolean, signed_integer, unsigned_integer, real, complex };

struct DType {
  Kind kind;
  std::int32_t size;  ///< Bytes in one element.

  [[nodiscard]] constexpr bool is_complex() const { return kind == Kind::complex; }
  /// The type of a complex number's parts; any other type is its own.
  [[nodiscard]] constexpr DType real_part() const {
    return is_complex() ? DType{Kind::real, size / 2} : *this;
  }
  friend constexpr bool operator==(DType, DType) = default;
};

inline constexpr DType f16{Kind::real, 2};  ///< IEEE binary16. It can be moved and scaled.
inline constexpr DType f32{Kind::real, 4};
inline constexpr DType f64{Kind::real, 8};
inline constexpr DType c64{Kind::complex, 8};
inline constexpr DType c128{Kind::complex, 16};

/// "f32", "c128", "i16", "u8" or "bool".
std::string to_string(DType type);

namespace detail {

template <class T, class... Choices>
inline constexpr bool is_one_of = (std::is_same_v<T, Choices> || ...);

template <class T>
consteval DType deduce_dtype() {
  if constexpr (is_one_of<T, std::complex<float>, Complex<float>, ::float2>) {
    return c64;
  } else if constexpr (is_one_of<T, std::complex<double>, Complex<double>, ::double2>) {
    return c128;
  } else if constexpr (is_one_of<T, float, double>) {
    return {Kind::real, sizeof(T)};
  } else if constexpr (std::is_same_v<T, bool>) {
    return {Kind::boolean, 1};
  } else {
    static_assert(std::is_integral_v<T>, "diatile has no element type for T");
    return {std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer, sizeof(T)};
  }
}

}  // namespace detail

/// The element type of a C++ type, cuFloatComplex and cuDoubleComplex included.
template <class T>
inline constexpr DType dtype_of = detail::deduce_dtype<std::remove_cv_t<T>>();

}  // namespace diatile
