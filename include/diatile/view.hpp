// Views: typed, strided windows on memory that someone else owns.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <type_traits>

#include "diatile/device.hpp"
#include "diatile/dtype.hpp"

namespace diatile {

using Index = std::int64_t;

inline constexpr int max_rank = 8;

/// One number for each axis: a shape, or strides counted in elements.
class Extents {
 public:
  Extents() = default;
  Extents(std::span<const Index> values);
  Extents(std::initializer_list<Index> values)
      : Extents(std::span<const Index>(values.begin(), values.size())) {}

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] const Index* begin() const { return values_.data(); }
  [[nodiscard]] const Index* end() const { return values_.data() + size_; }
  Index operator[](int axis) const { return values_[axis]; }
  Index& operator[](int axis) { return values_[axis]; }
  void push_back(Index value);
  friend bool operator==(const Extents&, const Extents&) = default;

 private:
  std::array<Index, max_rank> values_{};
  int size_ = 0;
};

/// "1000×512", or "scalar" for no axes.
std::string to_string(const Extents& shape);

enum class Order : std::uint8_t { row_major, column_major };

/// Use it as View or ConstView. An axis may be counted from the end: -1 is the last.
template <class Void>
class BasicView {
 public:
  /// Strides may be negative or zero. `data` must be aligned as one real number of `type`.
  BasicView(Device device, Void* data, DType type, const Extents& shape, const Extents& strides);
  /// Elements packed without gaps.
  BasicView(Device device, Void* data, DType type, const Extents& shape,
            Order order = Order::row_major);

  template <class Mutable>
    requires(std::is_const_v<Void> && !std::is_const_v<Mutable>)
  BasicView(const BasicView<Mutable>& view)
      : device_(view.device()),
        data_(view.data()),
        type_(view.dtype()),
        shape_(view.shape()),
        strides_(view.strides()),
        conjugated_(view.is_conjugated()) {}

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] Void* data() const { return data_; }
  [[nodiscard]] DType dtype() const { return type_; }
  [[nodiscard]] int rank() const { return shape_.size(); }
  [[nodiscard]] const Extents& shape() const { return shape_; }
  [[nodiscard]] const Extents& strides() const { return strides_; }
  [[nodiscard]] Index extent(int axis) const { return shape_[checked_axis(axis)]; }
  [[nodiscard]] Index stride(int axis) const { return strides_[checked_axis(axis)]; }
  /// The number of elements.
  [[nodiscard]] Index size() const;
  /// Whether an element's value is the conjugate of what memory holds. Never for a real type.
  [[nodiscard]] bool is_conjugated() const { return conjugated_; }

  /// The last two axes exchanged.
  [[nodiscard]] BasicView transposed() const;
  [[nodiscard]] BasicView conjugated() const;
  [[nodiscard]] BasicView adjoint() const { return transposed().conjugated(); }
  /// Indices begin, begin + step, … below `end` along one axis.
  [[nodiscard]] BasicView sliced(int axis, Index begin, Index end, Index step = 1) const;
  /// One index along an axis, which is dropped: a matrix of a batch, or a row of a matrix.
  [[nodiscard]] BasicView selected(int axis, Index index) const;
  /// The diagonal of the last two axes.
  [[nodiscard]] BasicView diagonal() const;

 private:
  [[nodiscard]] int checked_axis(int axis) const;
  [[nodiscard]] BasicView with(Index offset, const Extents& shape, const Extents& strides) const;

  Device device_;
  Void* data_;
  DType type_;
  Extents shape_;
  Extents strides_;
  bool conjugated_ = false;
};

using View = BasicView<void>;
using ConstView = BasicView<const void>;

namespace detail {

template <class T>
using ViewOf = std::conditional_t<std::is_const_v<T>, ConstView, View>;

Extents matrix_strides(Index rows, Index columns, Order order, Index leading);

}  // namespace detail

/// A matrix whose rows (or columns, if column-major) start `leading` elements apart; 0 is no gap.
template <class T>
detail::ViewOf<T> matrix_view(Device device, T* data, Index rows, Index columns,
                              Order order = Order::row_major, Index leading = 0) {
  return {device, data, dtype_of<T>, Extents{rows, columns},
          detail::matrix_strides(rows, columns, order, leading)};
}

template <class T>
detail::ViewOf<T> vector_view(Device device, T* data, Index size, Index stride = 1) {
  return {device, data, dtype_of<T>, Extents{size}, Extents{stride}};
}

}  // namespace diatile
