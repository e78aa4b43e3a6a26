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

/// The same values on a device: the very object, if it is there already.
nb::object moved_to(Device device, nb::handle packed);

}  // namespace diatile::python
