// C++ objects that Python owns, and NumPy arrays over their memory.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "diatile/array.hpp"

namespace diatile::python {

namespace nb = nanobind;

/// A capsule, since nanobind prints a warning if an instance of one of its classes outlives Python.
template <class T>
nb::capsule held(T value) {
  return {new T(std::move(value)), [](void* owned) noexcept { delete static_cast<T*>(owned); }};
}

template <class T>
T& held_in(nb::handle capsule) {
  return *static_cast<T*>(nb::cast<nb::capsule>(capsule).data());
}

/// A flat NumPy array that keeps `owner` alive. It is read-only if T is const.
template <class T>
nb::object numpy_view(T* values, std::size_t count, nb::handle owner) {
  return nb::cast(nb::ndarray<nb::numpy, T>(values, {count}, owner), nb::rv_policy::reference);
}

template <class T>
nb::object numpy_array(std::vector<T> values) {
  const nb::capsule owner = held(std::move(values));
  auto& kept = held_in<std::vector<T>>(owner);
  return numpy_view(kept.data(), kept.size(), owner);
}

/// From a row-major array of i64 on the host.
inline nb::object numpy_integers(Array integers) {
  const nb::capsule owner = held(std::move(integers));
  auto& kept = held_in<Array>(owner);
  std::array<std::size_t, max_rank> shape{};
  std::ranges::copy(kept.shape(), shape.begin());
  const nb::ndarray<nb::numpy, std::int64_t> array(kept.data<std::int64_t>(), kept.shape().size(),
                                                   shape.data(), owner);
  return nb::cast(array, nb::rv_policy::reference);
}

}  // namespace diatile::python
