#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "diatile/dtype.hpp"

namespace diatile {

/// One number of any element type, such as alpha or beta. An operation rounds it to its own type.
class Scalar {
 public:
  template <class T>
    requires std::is_arithmetic_v<T>
  Scalar(T value) : value_(static_cast<double>(value)) {
    if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
      if (std::abs(value_.real()) >= 0x1p53) *this = Scalar(dtype_of<T>, &value);
    }
  }

  template <class T>
  Scalar(std::complex<T> value) : value_(value) {}

  template <class T>
    requires detail::is_one_of<T, ::float2, ::double2>
  Scalar(T value) : value_(value.x, value.y) {}

  template <class T>
    requires detail::is_mp<T>
  Scalar(const T& value) : Scalar(dtype_of<T>, &value) {}

  /// From one element on the host, of an mp type, i64 or u64.
  Scalar(DType type, const void* element);

  [[nodiscard]] std::complex<double> to_complex() const { return value_; }
  /// The value as an mp::Float of as many limbs as it needs, or nothing if to_complex is exact.
  [[nodiscard]] std::span<const std::uint64_t> exact() const { return exact_; }

 private:
  std::complex<double> value_;
  std::vector<std::uint64_t> exact_;
};

}  // namespace diatile
