#pragma once

#include <memory>
#include <utility>

#include "diatile/context.hpp"
#include "diatile/view.hpp"

namespace diatile {

/// Memory with an owner. It converts to a view, which must not outlive it. It may outlive the
/// context that made it.
class Array {
 public:
  /// Uninitialised elements on the host.
  Array(DType type, const Extents& shape, Order order = Order::row_major);
  /// Uninitialised elements on the context's device.
  Array(Context& context, DType type, const Extents& shape, Order order = Order::row_major);
  /// Memory from elsewhere, such as a mapped file, which `owner` keeps alive.
  Array(const View& view, std::shared_ptr<void> owner) : view_(view), owner_(std::move(owner)) {}

  /// The source is left with no elements.
  Array(Array&& other) noexcept;
  Array& operator=(Array&& other) noexcept;

  [[nodiscard]] View view() { return view_; }
  [[nodiscard]] ConstView view() const { return view_; }
  operator View() { return view_; }
  operator ConstView() const { return view_; }

  [[nodiscard]] Device device() const { return view_.device(); }
  [[nodiscard]] DType dtype() const { return view_.dtype(); }
  [[nodiscard]] const Extents& shape() const { return view_.shape(); }

  /// The first element. Throws TypeError unless T is the element type.
  template <class T>
  [[nodiscard]] T* data() {
    return static_cast<T*>(data_as(dtype_of<T>));
  }
  template <class T>
  [[nodiscard]] const T* data() const {
    return static_cast<const T*>(data_as(dtype_of<T>));
  }

 private:
  [[nodiscard]] void* data_as(DType type) const;

  View view_;
  std::shared_ptr<void> owner_;
};

}  // namespace diatile
