#include "operand.hpp"

#include "diatile/copy.hpp"
#include "fail.hpp"

namespace diatile::python {
namespace {

using Tensor = nb::ndarray<nb::ro>;

Tensor import_tensor(const Adapter& adapter, nb::handle exported, Role role) {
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

View view_of(const Adapter& adapter, const Tensor& tensor) {
  if (tensor.dtype().bits % 8 != 0 || tensor.dtype().lanes != 1) {
    fail<TypeError>(adapter.operation(), "{} has a packed type, of {} × {} bits an element",
                    adapter.argument(), tensor.dtype().lanes, tensor.dtype().bits);
  }
  const Device device = device_of(adapter, tensor);
  try {
    return {device, const_cast<void*>(tensor.data()), dtype_for(tensor.dtype()),
            Extents(std::span(tensor.shape_ptr(), tensor.ndim())),
            Extents(std::span(tensor.stride_ptr(), tensor.ndim()))};
  } catch (const ValueError& error) {
    fail(adapter.operation(), "{} cannot be used: {}", adapter.argument(), error.what());
  }
}

}  // namespace

void Adapter::explain(const nb::python_error& error) const {
  library_.attr("explain")(error.value(), fmt::format("{}: {}", operation_, argument_).c_str());
}

Operand::Operand(Adapter adapter, nb::handle array, Role role)
    : adapter_(std::move(adapter)), role_(role) {
  const auto shared = nb::borrow<nb::tuple>(adapter_("share", array, role == Role::given_output));
  array_ = shared[0];
  tensor_ = import_tensor(adapter_, shared[1], role);
  view_ = view_of(adapter_, tensor_);
  if (nb::cast<bool>(shared[2])) view_ = view_.conjugated();
}

void Operand::require_rank(int core_rank) const {
  if (shape().size() >= core_rank) return;
  fail(adapter_.operation(), "{} must be a {} or a batch of them, but its shape is {}", name(),
       core_rank == 2 ? "matrix" : "vector", nb::repr(to_tuple(shape())).c_str());
}

void Operand::convert(DType type) {
  const Element wanted = element_of(type);
  if (element() == wanted) return;
  *this = Operand(adapter_, adapter_("convert", array_, numpy_name(wanted)), Role::input);
}

void Operand::stage(Context& gpu) {
  staged_ = role_ == Role::input || keeps_contents_ ? copy_to(gpu, view_, gpu.device())
                                                    : Array(gpu, view_.dtype(), view_.shape());
}

void Operand::unstage(Context& gpu) {
  if (staged_ && role_ != Role::input) copy(gpu, *staged_, view_);
  staged_.reset();
}

nb::tuple to_tuple(const Extents& values) {
  nb::list listed;
  for (const Index value : values) listed.append(value);
  return nb::tuple(listed);
}

}  // namespace diatile::python
