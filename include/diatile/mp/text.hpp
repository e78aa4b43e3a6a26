// Decimal text for multiple-precision numbers, on the host. It needs the library.
#pragma once

#include <ostream>
#include <string>
#include <string_view>

#include "diatile/dtype.hpp"
#include "diatile/mp/float.hpp"

namespace diatile::mp {

/// Reads a number such as -12, 0.1, 6.02e23, 1/3, inf or nan into one element of an mp type,
/// correctly rounded. Throws ValueError if it is no number, is out of the type's range, or has a
/// fraction that an integer type would lose.
void parse(std::string_view text, DType type, void* element);

/// With `digits` 0, a float gets enough digits to be read back bit for bit; it gets few if few
/// will do. An integer always gets all of its digits.
std::string to_string(DType type, const void* element, int digits = 0);

template <class T>
T parse(std::string_view text) {
  T value;
  parse(text, dtype_of<T>, &value);
  return value;
}

template <int Bits>
std::string to_string(const Int<Bits>& value) {
  return to_string(dtype_of<Int<Bits>>, &value);
}
template <int Bits>
std::string to_string(const Float<Bits>& value, int digits = 0) {
  return to_string(dtype_of<Float<Bits>>, &value, digits);
}

template <int Bits>
std::ostream& operator<<(std::ostream& stream, const Int<Bits>& value) {
  return stream << to_string(value);
}
template <int Bits>
std::ostream& operator<<(std::ostream& stream, const Float<Bits>& value) {
  return stream << to_string(value);
}

}  // namespace diatile::mp
