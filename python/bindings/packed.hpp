// The memory of a diatile.mp.Array, and of any other operand in multiple precision.
#pragma once

#include <nanobind/nanobind.h>

#include "diatile/array.hpp"

namespace diatile::python {

namespace nb = nanobind;

/// Of an mp type, row-major and without gaps. No work on it is pending between calls.
struct Packed {
  Array array;
};

/// A new Packed, which holds zeros if `zeroed`.
nb::object new_packed(Device device, DType type, const Extents& shape, bool zeroed = false);

/// From a row-major array of i64 or of an mp::integer, on its device.
nb::object packed_integers(Array integers);

/// The least b with −2^b ≤ x < 2^b for each x.
Index largest_integer_bits(const Packed& packed);

/// The same values on a device: the very object, if it is there already.
nb::object moved_to(Device device, nb::handle packed);

}  // namespace diatile::python
