// DLPack's element types, and NumPy's rules for mixing them.
#pragma once

#include <nanobind/ndarray.h>

#include <string>

#include "diatile/dtype.hpp"
#include "diatile/scalar.hpp"

namespace diatile::python {

namespace nb = nanobind;

/// An mp type has a code that DLPack lacks, and the upper and lower parts of its count of limbs in
/// `lanes` and `bits`.
using Element = nb::dlpack::dtype;

Element element_of(DType type);

/// A type that the library does not know, such as bfloat16, becomes plain bytes.
DType dtype_for(Element element);

/// NumPy's name, such as "float32", or null if NumPy lacks the type.
const char* numpy_name(Element element);

/// That name, or a description.
std::string describe(Element element);

/// The narrowest of f32, f64, c64 and c128 to which NumPy would promote all that is added.
/// Integers alone give f64.
class Promotion {
 public:
  void add(Element element);
  /// Like a Python number in NumPy, it can make the result complex, but not wider.
  void add(const Scalar& scalar);
  [[nodiscard]] DType result() const;

 private:
  bool has_floating_ = false;
  bool is_wide_ = false;
  bool is_complex_ = false;
};

[[nodiscard]] bool is_complex(Element element);
/// Of a built-in integer type, or boolean.
[[nodiscard]] bool is_integer(Element element);

}  // namespace diatile::python
