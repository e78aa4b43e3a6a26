// The caller's arrays as kernels see them, with their types and strides known only at run time.
#pragma once

#include <array>
#include <cstddef>

#include "diatile/view.hpp"
#include "ops/fourier/numbers.hpp"

namespace diatile::detail::fourier {

inline constexpr int most_axes = 3;
using Place = std::array<Index, most_axes>;

/// Entry n of a row-major grid. Axes that it lacks have an extent of 1.
DIATILE_HOST_DEVICE inline Place unravel(Index n, Index second, Index third) {
  const Index plane = third == 1 ? n : n / third;
  const Index first = plane / second;
  return {first, plane - first * second, n - plane * third};
}

/// One coordinate of each point of a list, or one axis of a grid.
struct Axis {
  const void* data = nullptr;
  Index count = 1;
  Index stride = 0;
  bool is_single = false;

  DIATILE_HOST_DEVICE double operator[](Index i) const {
    return is_single ? static_cast<const float*>(data)[i * stride]
                     : static_cast<const double*>(data)[i * stride];
  }
  [[nodiscard]] const void* address(Index i) const {
    return static_cast<const std::byte*>(data) + i * stride * (is_single ? 4 : 8);
  }
};

struct Points {
  std::array<Axis, most_axes> axes;
  int dims = 0;
  bool is_grid = false;
  Index count = 0;

  /// Coordinates past `dims` are zero.
  DIATILE_HOST_DEVICE std::array<double, most_axes> operator[](Index n) const {
    const Place at = is_grid ? unravel(n, axes[1].count, axes[2].count) : Place{n, n, n};
    return {axes[0][at[0]], dims > 1 ? axes[1][at[1]] : 0, dims > 2 ? axes[2][at[2]] : 0};
  }
};

/// A number for each point, of any floating type. Only a complex one is written.
struct Field {
  std::byte* data = nullptr;
  DType type = c128;
  bool is_conjugated = false;
  Place extents{1, 1, 1};
  Place strides{};  ///< In bytes.
  /// Whether entry n is n·step bytes on.
  bool is_flat = true;
  Index step = 0;

  static Field of(const ConstView& view) {
    Field field{static_cast<std::byte*>(const_cast<void*>(view.data())), view.dtype(),
                view.is_conjugated()};
    Index inner = 1;
    for (int axis = view.rank() - 1; axis >= 0; --axis) {
      field.extents[axis] = view.extent(axis);
      field.strides[axis] = view.stride(axis) * view.dtype().size;
      if (inner == 1) field.step = field.strides[axis];
      if (view.extent(axis) > 1 && field.strides[axis] != inner * field.step) field.is_flat = false;
      inner *= view.extent(axis);
    }
    return field;
  }

  [[nodiscard]] DIATILE_HOST_DEVICE Index offset(Index n) const {
    if (is_flat) return n * step;
    const Place at = unravel(n, extents[1], extents[2]);
    return at[0] * strides[0] + at[1] * strides[1] + at[2] * strides[2];
  }

  [[nodiscard]] DIATILE_HOST_DEVICE Wide load(Index offset) const {
    const Wide z =
        type.real_part() == DType{Kind::real, 4} ? load_as<float>(offset) : load_as<double>(offset);
    return {z.re, is_conjugated ? -z.im : z.im};
  }

  DIATILE_HOST_DEVICE void store(Index offset, Wide z) const {
    if (is_conjugated) z.im = -z.im;
    if (type.size == sizeof(Wide)) return store_as(offset, z);
    store_as(offset, converted<float>(z));
  }

  DIATILE_HOST_DEVICE Wide operator[](Index n) const { return load(offset(n)); }
  DIATILE_HOST_DEVICE void set(Index n, Wide z) const { store(offset(n), z); }

 private:
  template <class Real>
  [[nodiscard]] DIATILE_HOST_DEVICE Wide load_as(Index offset) const {
    const auto* const parts = reinterpret_cast<const Real*>(data + offset);
    return {parts[0], type.is_complex() ? parts[1] : 0};
  }

  template <class Real>
  DIATILE_HOST_DEVICE void store_as(Index offset, Number<Real> z) const {
    auto* const parts = reinterpret_cast<Real*>(data + offset);
#ifdef __CUDA_ARCH__
    if (reinterpret_cast<std::uintptr_t>(parts) % sizeof z == 0) {
      *reinterpret_cast<Number<Real>*>(parts) = z;
      return;
    }
#endif
    parts[0] = z.re;
    parts[1] = z.im;
  }
};

/// Several fields of one layout.
struct Fields {
  Field first;
  Index stride = 0;  ///< In bytes.
  int count = 1;

  /// The first axis of `view` counts them.
  static Fields of(const ConstView& view) {
    return {Field::of(view.selected(0, 0)), view.stride(0) * view.dtype().size,
            static_cast<int>(view.extent(0))};
  }
  [[nodiscard]] DIATILE_HOST_DEVICE Wide load(int vector, Index offset) const {
    return first.load(vector * stride + offset);
  }
};

}  // namespace diatile::detail::fourier
