#include "diatile/view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "core/layout.hpp"

namespace diatile {

using detail::fail;

namespace {

Extents without(const Extents& values, int axis) {
  Extents rest;
  for (int i = 0; i < values.size(); ++i) {
    if (i != axis) rest.push_back(values[i]);
  }
  return rest;
}

Extents checked_dense_strides(DType type, const Extents& shape, Order order) {
  detail::dense_bytes(type, shape);
  return detail::dense_strides(shape, order);
}

}  // namespace

Extents::Extents(std::span<const Index> values) {
  for (const Index value : values) push_back(value);
}

void Extents::push_back(Index value) {
  if (size_ == max_rank) fail("an array can have at most {} axes", max_rank);
  values_[size_++] = value;
}

std::string to_string(const Extents& shape) {
  return shape.size() == 0 ? "scalar" : fmt::format("{}", fmt::join(shape, "×"));
}

template <class Void>
BasicView<Void>::BasicView(Device device, Void* data, DType type, const Extents& shape,
                           const Extents& strides)
    : device_(device), data_(data), type_(type), shape_(shape), strides_(strides) {
  if (type.real_part().size <= 0) fail<TypeError>("view: an element has {} bytes", type.size);
  if (type.is_mp() && (type.size % 8 != 0 || type.limbs() < 1 || type.size > mp::most_bits)) {
    fail<TypeError>("view: no mp type has {} bytes; use mp::integer or mp::real", type.size);
  }
  if (shape.size() != strides.size()) {
    fail("view: the shape has {} axes, but there are {} strides", shape.size(), strides.size());
  }
  if (detail::dense_bytes(type, shape) == 0) return;
  if (data == nullptr) fail("view: the pointer is null, but the shape is {}", to_string(shape));

  const int alignment = std::gcd(type.real_part().size, 8);
  if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
    fail("view: {} data must be aligned to {} bytes, but the pointer is {}", to_string(type),
         alignment, data);
  }
  double reach = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    reach += std::abs(static_cast<double>(strides[axis])) * static_cast<double>(shape[axis]);
  }
  if (reach * type.size > 0x1p60) {
    fail("view: strides ({}) on the shape {} reach past any memory", fmt::join(strides, ", "),
         to_string(shape));
  }
}

template <class Void>
BasicView<Void>::BasicView(Device device, Void* data, DType type, const Extents& shape, Order order)
    : BasicView(device, data, type, shape, checked_dense_strides(type, shape, order)) {}

template <class Void>
Index BasicView<Void>::size() const {
  return std::accumulate(shape_.begin(), shape_.end(), Index{1}, std::multiplies<>());
}

template <class Void>
BasicView<Void> BasicView<Void>::transposed() const {
  if (rank() < 2) fail("transposed: needs two axes, but the shape is {}", to_string(shape_));
  BasicView result = *this;
  std::swap(result.shape_[rank() - 2], result.shape_[rank() - 1]);
  std::swap(result.strides_[rank() - 2], result.strides_[rank() - 1]);
  return result;
}

template <class Void>
BasicView<Void> BasicView<Void>::conjugated() const {
  BasicView result = *this;
  result.conjugated_ = type_.is_complex() && !conjugated_;
  return result;
}

template <class Void>
BasicView<Void> BasicView<Void>::sliced(int axis, Index begin, Index end, Index step) const {
  axis = checked_axis(axis);
  if (begin < 0 || begin > end || end > shape_[axis] || step < 1) {
    fail("sliced: {} to {} in steps of {} does not fit axis {} of the shape {}", begin, end, step,
         axis, to_string(shape_));
  }
  Extents shape = shape_;
  Extents strides = strides_;
  shape[axis] = begin == end ? 0 : (end - begin - 1) / step + 1;
  if (shape[axis] > 1) strides[axis] *= step;
  return with(begin * strides_[axis], shape, strides);
}

template <class Void>
BasicView<Void> BasicView<Void>::selected(int axis, Index index) const {
  axis = checked_axis(axis);
  if (index < 0 || index >= shape_[axis]) {
    fail("selected: there is no index {} on axis {} of the shape {}", index, axis,
         to_string(shape_));
  }
  return with(index * strides_[axis], without(shape_, axis), without(strides_, axis));
}

template <class Void>
BasicView<Void> BasicView<Void>::diagonal() const {
  if (rank() < 2) fail("diagonal: needs two axes, but the shape is {}", to_string(shape_));
  Extents shape = without(shape_, rank() - 1);
  Extents strides = without(strides_, rank() - 1);
  shape[rank() - 2] = std::min(extent(-2), extent(-1));
  strides[rank() - 2] += stride(-1);
  return with(0, shape, strides);
}

template <class Void>
int BasicView<Void>::checked_axis(int axis) const {
  if (axis < -rank() || axis >= rank()) {
    fail("view: there is no axis {} in the shape {}", axis, to_string(shape_));
  }
  return axis < 0 ? axis + rank() : axis;
}

template <class Void>
BasicView<Void> BasicView<Void>::with(Index offset, const Extents& shape,
                                      const Extents& strides) const {
  using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
  BasicView result = *this;
  result.shape_ = shape;
  result.strides_ = strides;
  if (result.size() > 0) result.data_ = static_cast<Byte*>(data_) + offset * type_.size;
  return result;
}

template class BasicView<void>;
template class BasicView<const void>;

Extents detail::matrix_strides(Index rows, Index columns, Order order, Index leading) {
  const bool by_rows = order == Order::row_major;
  const Index line = by_rows ? columns : rows;
  if (leading == 0) leading = std::max<Index>(line, 1);
  if (leading < line) {
    fail("matrix_view: the leading dimension is {}, but a {} of a {}×{} matrix has {} entries",
         leading, by_rows ? "row" : "column", rows, columns, line);
  }
  return by_rows ? Extents{leading, 1} : Extents{1, leading};
}

}  // namespace diatile
