#include "diatile/array.hpp"

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/host_memory.hpp"
#include "core/layout.hpp"

namespace diatile {
namespace {

Array owning(const std::shared_ptr<void>& memory, Device device, DType type, const Extents& shape,
             Order order) {
  return {View(device, memory.get(), type, shape, order), memory};
}

}  // namespace

Array::Array(DType type, const Extents& shape, Order order)
    : Array(owning(detail::allocate_host(detail::dense_bytes(type, shape)), Device::cpu(), type,
                   shape, order)) {}

Array::Array(Context& context, DType type, const Extents& shape, Order order)
    : Array(owning(context.backend().allocate(detail::dense_bytes(type, shape)), context.device(),
                   type, shape, order)) {}

Array::Array(Array&& other) noexcept : view_(other.view_) { *this = std::move(other); }

// NOLINTNEXTLINE(bugprone-exception-escape): an empty view of a valid type passes every check.
Array& Array::operator=(Array&& other) noexcept {
  view_ = std::exchange(other.view_, View(other.device(), nullptr, other.dtype(), Extents{0}));
  owner_ = std::move(other.owner_);
  return *this;
}

void* Array::data_as(DType type) const {
  if (type != dtype()) {
    detail::fail<TypeError>("Array::data: asked for {}, but the array holds {}", to_string(type),
                            to_string(dtype()));
  }
  return view_.data();
}

}  // namespace diatile
