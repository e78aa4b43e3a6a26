#pragma once

#include <complex>
#include <type_traits>

#include "diatile/dtype.hpp"

namespace diatile {

/// One real or complex number, such as alpha or beta. An operation rounds it to its element type.
class Scalar {
 public:
  template <class T>
    requires std::is_arithmetic_v<T>
  constexpr Scalar(T value) : value_(static_cast<double>(value)) {}

  template <class T>
  constexpr Scalar(std::complex<T> value) : value_(value) {}

  template <class T>
    requires detail::is_one_of<T, ::float2, ::double2>
  constexpr Scalar(T value) : value_(value.x, value.y) {}

  [[nodiscard]] constexpr std::complex<double> to_complex() const { return value_; }

 private:
  std::complex<double> value_;
};

}  // namespace diatile
