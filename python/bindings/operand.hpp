// One array of a call: the Python object, its library's adapter, and a view of its memory.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "diatile/array.hpp"
#include "element.hpp"
#include "gil.hpp"

namespace diatile::python {

/// An adapter of diatile._libraries, at work on one argument.
class Adapter {
 public:
  Adapter(std::string_view operation, std::string_view argument, nb::object library)
      : operation_(operation), argument_(argument), library_(std::move(library)) {}

  /// Calls a method. The adapter turns a failure into an error that names the argument.
  template <class... Arguments>
  nb::object operator()(const char* method, const Arguments&... arguments) const {
    try {
      return call_python(library_.attr(method), arguments...);
    } catch (const nb::python_error& error) {
      explain(error);
      throw;
    }
  }

  [[nodiscard]] Adapter for_argument(std::string_view argument) const {
    return {operation_, argument, library_};
  }
  [[nodiscard]] std::string_view operation() const { return operation_; }
  [[nodiscard]] std::string_view argument() const { return argument_; }
  [[nodiscard]] nb::handle library() const { return library_; }

 private:
  void explain(const nb::python_error& error) const;

  std::string_view operation_;
  std::string_view argument_;
  nb::object library_;
};

enum class Role : std::uint8_t {
  input,
  given_output,  ///< The caller's array, which must be writable.
  new_output,
};

class Operand {
 public:
  Operand(Adapter adapter, nb::handle array, Role role);

  [[nodiscard]] const Adapter& adapter() const { return adapter_; }
  [[nodiscard]] std::string_view name() const { return adapter_.argument(); }
  [[nodiscard]] const nb::object& array() const { return array_; }
  [[nodiscard]] Element element() const { return tensor_.dtype(); }
  [[nodiscard]] const Extents& shape() const { return view_.shape(); }
  [[nodiscard]] Device device() const { return view_.device(); }

  /// Throws unless there are `core_rank` axes, 1 or 2, after any batch axes.
  void require_rank(int core_rank) const;
  /// Replaces an input by a converted copy, unless it is of that type.
  void convert(DType type);

  /// What the work reads or writes: the array itself, or its stand-in on the GPU.
  [[nodiscard]] View view() { return staged_ ? staged_->view() : view_; }
  /// Says that the work reads this output, or leaves part of it as it is.
  void keep_contents() { keeps_contents_ = true; }
  void stage(Context& gpu);
  void unstage(Context& gpu);

 private:
  Adapter adapter_;
  Role role_;
  nb::object array_;
  nb::ndarray<nb::ro> tensor_;
  View view_{Device::cpu(), nullptr, f64, Extents{0}};
  bool keeps_contents_ = false;
  std::optional<Array> staged_;
};

nb::tuple to_tuple(const Extents& values);

}  // namespace diatile::python
