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

enum class Kind : std::uint8_t {
  boolean,
  signed_integer,
  unsigned_integer,
  real,
  complex,
  mp_integer,  ///< Laid out as mp::Int.
  mp_real,     ///< Laid out as mp::Float.
};

struct DType {
  Kind kind;
  std::int32_t size;  ///< Bytes in one element.

  [[nodiscard]] constexpr bool is_complex() const { return kind == Kind::complex; }
  /// The type of a complex number's parts; any other type is its own.
  [[nodiscard]] constexpr DType real_part() const {
    return is_complex() ? DType{Kind::real, size / 2} : *this;
  }
  [[nodiscard]] constexpr bool is_mp() const {
    return kind == Kind::mp_integer || kind == Kind::mp_real;
  }
  /// These two are for an mp type: its width, or the precision of its fraction.
  [[nodiscard]] constexpr int limbs() const { return size / 8 - (kind == Kind::mp_real ? 1 : 0); }
  [[nodiscard]] constexpr int bits() const { return 64 * limbs(); }
  friend constexpr bool operator==(DType, DType) = default;
};

inline constexpr DType f16{Kind::real, 2};  ///< IEEE binary16. It can be moved and scaled.
inline constexpr DType f32{Kind::real, 4};
inline constexpr DType f64{Kind::real, 8};
inline constexpr DType c64{Kind::complex, 8};
inline constexpr DType c128{Kind::complex, 16};

/// "f32", "c128", "i16", "u8", "bool", "Int<256>" or "Float<256>".
std::string to_string(DType type);

namespace mp {

template <int Bits>
struct Int;
template <int Bits>
struct Float;

inline constexpr int most_bits = 1 << 24;

/// The types of Int and Float at a width that is chosen at run time. It is rounded up to a multiple
/// of 64, from 128, and an integer's includes its sign. Throws ValueError past `most_bits`.
DType integer(std::int64_t bits);
DType real(std::int64_t bits);

}  // namespace mp

namespace detail {

template <class T>
inline constexpr Kind mp_kind_of = Kind::boolean;
template <int Bits>
inline constexpr Kind mp_kind_of<mp::Int<Bits>> = Kind::mp_integer;
template <int Bits>
inline constexpr Kind mp_kind_of<mp::Float<Bits>> = Kind::mp_real;
template <class T>
inline constexpr bool is_mp = mp_kind_of<T> != Kind::boolean;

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
  } else if constexpr (is_mp<T>) {
    return {mp_kind_of<T>, sizeof(T)};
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
