// One array of a call: the Python object, its library's adapter, and a view of its memory.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "adapter.hpp"
#include "diatile/array.hpp"
#include "element.hpp"

namespace diatile::python {

enum class Role : std::uint8_t {
  input,
  given_output,  ///< The caller's array, which must be writable.
  new_output,
};

class Operand {
 public:
  Operand(const Adapter& adapter, nb::handle array, Role role);
  /// From what the adapter's `share` or `create` returned.
  Operand(const Adapter& adapter, Role role, const nb::object& shared);

  [[nodiscard]] const Adapter& adapter() const { return adapter_; }
  [[nodiscard]] std::string_view name() const { return adapter_.argument(); }
  [[nodiscard]] const nb::object& array() const { return array_; }
  [[nodiscard]] Element element() const {
    return is_packed() ? element_of(view_.dtype()) : tensor_.dtype();
  }
  /// Whether the array is a Packed, which DLPack cannot describe.
  [[nodiscard]] bool is_packed() const { return !tensor_.is_valid(); }
  [[nodiscard]] const Extents& shape() const { return view_.shape(); }
  [[nodiscard]] Device device() const { return view_.device(); }

  [[nodiscard]] double bytes() const {
    return static_cast<double>(view_.size()) * view_.dtype().size;
  }

  /// Throws unless there are `core_rank` axes, 1 or 2, after any batch axes.
  void require_rank(int core_rank) const;
  /// Throws if this is complex, for work in multiple precision.
  void require_real() const;
  /// Throws if this is an output of the caller's that overlaps the other, or itself.
  void require_apart_from(const Operand& other) const;
  /// Lets this output be the very same array as an input.
  void may_replace(const Operand& input) { replaces_ = &input; }
  /// Replaces an input by a converted copy, unless it is of that type. The package has already
  /// given a Packed a type that will do.
  void convert(DType type);
  /// Converts an input to f32, f64, c64 or c128, whichever it alone promotes to.
  void widen();
  /// Widens a real input, exactly, if `diatile::convert` does not take its type.
  void make_convertible();

  /// What the work reads or writes: the array itself, or its stand-in on the GPU.
  [[nodiscard]] View view() { return staged_ ? staged_->view() : view_; }
  /// Says that the work reads this output, or leaves part of it as it is.
  void keep_contents() { keeps_contents_ = true; }
  /// Says that work on a GPU takes this input from the host by itself.
  void leave_in_place() { is_left_in_place_ = true; }
  void stage(Context& gpu);
  void unstage(Context& gpu);

 private:
  Adapter adapter_;
  Role role_;
  nb::object array_;
  nb::ndarray<nb::ro> tensor_;
  View view_;
  const Operand* replaces_ = nullptr;
  bool keeps_contents_ = false;
  bool is_left_in_place_ = false;
  std::optional<Array> staged_;
};

nb::tuple to_tuple(const Extents& values);

template <class T>
nb::bytes as_bytes(const std::vector<T>& values) {
  return nb::bytes(values.data(), values.size() * sizeof(T));
}

}  // namespace diatile::python
