#include "operand.hpp"

#include <algorithm>

#include "core/layout.hpp"
#include "diatile/copy.hpp"
#include "fail.hpp"
#include "packed.hpp"

namespace diatile::python {
namespace {

using Tensor = nb::ndarray<nb::ro>;

nb::handle part(nb::handle tuple, int index) { return nb::borrow<nb::tuple>(tuple)[index]; }

Tensor import_tensor(const Adapter& adapter, nb::handle exported, Role role) {
  if (exported.is_none()) return {};
  if (role == Role::given_output) {
    if (nb::ndarray<> writable; nb::try_cast(exported, writable, false)) return Tensor(writable);
    fail(adapter.operation(), "{} is read-only", adapter.argument());
  }
  if (Tensor tensor; nb::try_cast(exported, tensor, false)) return tensor;
  fail<TypeError>(adapter.operation(), "{} cannot be shared through DLPack", adapter.argument());
}

Device device_of(const Adapter& adapter, const Tensor& tensor) {
  switch (tensor.device_type()) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
      return Device::cpu();
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value:
      return Device::cuda(tensor.device_id());
    default:
      fail(adapter.operation(), "{} is on neither the CPU nor a CUDA GPU (DLPack device type {})",
           adapter.argument(), tensor.device_type());
  }
}

// CuPy 14 divides a negative stride in bytes by the element's size as if it had no sign.
Extents strides_of(const Tensor& tensor) {
  const auto size = static_cast<Index>(std::max<std::size_t>(tensor.itemsize(), 1));
  Extents strides(std::span(tensor.stride_ptr(), tensor.ndim()));
  for (int axis = 0; axis < strides.size(); ++axis) {
    strides[axis] = static_cast<Index>(static_cast<std::uint64_t>(strides[axis]) * size) / size;
  }
  return strides;
}

View view_of(const Adapter& adapter, const Tensor& tensor) {
  if (tensor.dtype().bits % 8 != 0 || tensor.dtype().lanes != 1) {
    fail<TypeError>(adapter.operation(), "{} has a packed type, of {} × {} bits an element",
                    adapter.argument(), tensor.dtype().lanes, tensor.dtype().bits);
  }
  const Device device = device_of(adapter, tensor);
  try {
    return {device, const_cast<void*>(tensor.data()), dtype_for(tensor.dtype()),
            Extents(std::span(tensor.shape_ptr(), tensor.ndim())), strides_of(tensor)};
  } catch (const ValueError& error) {
    fail(adapter.operation(), "{} cannot be used: {}", adapter.argument(), error.what());
  }
}

}  // namespace

Operand::Operand(const Adapter& adapter, nb::handle array, Role role)
    : Operand(adapter, role, adapter("share", array, role == Role::given_output)) {}

Operand::Operand(const Adapter& adapter, Role role, const nb::object& shared)
    : adapter_(adapter),
      role_(role),
      array_(nb::borrow(part(shared, 0))),
      tensor_(import_tensor(adapter, part(shared, 1), role)),
      view_(is_packed() ? nb::cast<Packed&>(array_).array.view() : view_of(adapter, tensor_)) {
  if (nb::cast<bool>(part(shared, 2))) view_ = view_.conjugated();
}

void Operand::require_rank(int core_rank) const {
  if (shape().size() >= core_rank) return;
  fail(adapter_.operation(), "{} must be a {} or a batch of them, but its shape is {}", name(),
       core_rank == 2 ? "matrix" : "vector", nb::repr(to_tuple(shape())).c_str());
}

void Operand::require_real() const {
  if (!is_complex(element())) return;
  fail<TypeError>(adapter_.operation(), "{} is {}, but multiple precision has no complex numbers",
                  name(), describe(element()));
}

void Operand::require_apart_from(const Operand& other) const {
  if (role_ != Role::given_output) return;
  if (&other == this) {
    if (!detail::overlaps_itself(view_)) return;
    fail(adapter_.operation(), "{} has several of its entries in one place", name());
  }
  const bool is_same =
      view_.data() == other.view_.data() && view_.strides() == other.view_.strides();
  if (is_same && (replaces_ == &other || other.replaces_ == this)) return;
  if (!detail::overlap(view_, other.view_)) return;
  fail(adapter_.operation(), "{} overlaps {}; write to separate memory", name(), other.name());
}

void Operand::convert(DType type) {
  const Element wanted = element_of(type);
  if (is_packed() || element() == wanted) return;
  *this = Operand(adapter_, adapter_("convert", array_, numpy_name(wanted)), Role::input);
}

void Operand::widen() {
  Promotion promotion;
  promotion.add(element());
  convert(promotion.result());
}

void Operand::make_convertible() {
  if (view_.dtype().kind == Kind::boolean) return convert(dtype_of<std::uint8_t>);
  if (!is_integer(element()) && view_.dtype().size < f32.size) convert(f32);
}

void Operand::stage(Context& gpu) {
  if (is_left_in_place_) return;
  staged_ = role_ == Role::input || keeps_contents_ ? copy_to(gpu, view_, gpu.device())
                                                    : Array(gpu, view_.dtype(), view_.shape());
}

void Operand::unstage(Context& gpu) {
  if (staged_ && role_ != Role::input) copy(gpu, *staged_, view_);
  staged_.reset();
}

nb::tuple to_tuple(const Extents& values) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(values.size()));
  if (!tuple.is_valid()) throw nb::python_error();
  for (int i = 0; i < values.size(); ++i) {
    PyTuple_SET_ITEM(tuple.ptr(), i, nb::int_(values[i]).release().ptr());
  }
  return tuple;
}

}  // namespace diatile::python
