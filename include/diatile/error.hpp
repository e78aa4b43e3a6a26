// Everything that the library throws. A message names the operation and the offending values.
#pragma once

#include <stdexcept>

namespace diatile {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Shapes, strides, devices or options that do not fit together.
class ValueError : public Error {
 public:
  using Error::Error;
};

/// An element type that the operation does not take.
class TypeError : public Error {
 public:
  using Error::Error;
};

/// A GPU that is missing, or a failed call to CUDA or to one of its libraries.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// Too little host or device memory.
class MemoryError : public Error {
 public:
  using Error::Error;
};

}  // namespace diatile
