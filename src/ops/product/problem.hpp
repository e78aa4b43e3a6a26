// The one problem that adb and gram both become, and that each back end solves.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "diatile/view.hpp"

namespace diatile::detail {

class Backend;

struct ProductViews {
  ConstView a;
  std::optional<ConstView> d;
  ConstView b;
  View c;
};

/// a or b. Its outer axis is the one that survives in c: the rows of a, the columns of b.
struct Factor {
  const std::byte* data = nullptr;
  Index batch_stride = 0;
  Index outer_stride = 0;
  Index k_stride = 0;
  bool conjugated = false;

  bool operator==(const Factor&) const = default;
};

struct Weights {
  const std::byte* data = nullptr;  ///< Null stands for ones.
  Index batch_stride = 0;
  Index stride = 0;
  bool is_complex = false;
  bool conjugated = false;

  bool operator==(const Weights&) const = default;
};

struct Output {
  std::byte* data = nullptr;
  Index batch_stride = 0;
  Index row_stride = 0;
  Index column_stride = 0;

  bool operator==(const Output&) const = default;
};

/// What is computed of c. All but `full` compute, and read, only entries with row ≥ column.
enum class Part : std::uint8_t {
  full,
  lower,      ///< The rest is untouched. c may be taller than it is wide.
  symmetric,  ///< The rest is set to the transpose.
  hermitian,  ///< The rest is set to the adjoint, and the diagonal's imaginary parts to zero.
};

/// c = alpha·a·diag(d)·b + beta·c, `batch` times over. Strides count elements and may be zero or
/// negative; an axis of one element has stride 1. batch, m and n are positive. If k is 0, only beta
/// is applied. c overlaps nothing, and is not read if beta is 0.
struct Product {
  DType type = f64;
  Index batch = 1;
  Index m = 0;
  Index n = 0;
  Index k = 0;
  Factor a;
  Weights d;
  Factor b;
  Output c;
  std::complex<double> alpha = 1;  ///< Already rounded to `type`, like beta.
  std::complex<double> beta = 0;
  Part part = Part::full;

  bool operator==(const Product&) const = default;

  /// If so, a and b are the same memory with the same strides.
  [[nodiscard]] bool is_gram() const { return part == Part::symmetric || part == Part::hermitian; }
  /// Whether b is the transpose or the adjoint of a.
  [[nodiscard]] bool has_one_operand() const {
    return m == n && a.data == b.data && a.batch_stride == b.batch_stride &&
           a.outer_stride == b.outer_stride && a.k_stride == b.k_stride;
  }
  [[nodiscard]] DType weight_type() const { return d.is_complex ? type : type.real_part(); }

  /// cᵀ = bᵀ·diag(d)·aᵀ. `part` is kept, so it now speaks of the other triangle.
  [[nodiscard]] Product transposed() const {
    Product result = *this;
    std::swap(result.m, result.n);
    std::swap(result.a, result.b);
    std::swap(result.c.row_stride, result.c.column_stride);
    return result;
  }

  /// `count` members of the batch.
  [[nodiscard]] Product members(Index first, Index count) const {
    Product result = *this;
    result.batch = count;
    result.c.data += first * c.batch_stride * type.size;
    if (k == 0) return result;
    result.a.data += first * a.batch_stride * type.size;
    result.b.data += first * b.batch_stride * type.size;
    result.d.data += first * d.batch_stride * weight_type().size;
    return result;
  }

  /// A block of c. It is `full` unless it starts on the diagonal, so it must not cross it
  /// otherwise.
  [[nodiscard]] Product block(Index row, Index rows, Index column, Index columns) const {
    Product result = *this;
    result.m = rows;
    result.n = columns;
    result.a.data += row * a.outer_stride * type.size;
    result.b.data += column * b.outer_stride * type.size;
    result.c.data += (row * c.row_stride + column * c.column_stride) * type.size;
    if (row != column) result.part = Part::full;
    return result;
  }

  /// `count` terms of the sum over k. All but the first such piece add to c.
  [[nodiscard]] Product terms(Index first, Index count) const {
    Product result = *this;
    result.k = count;
    result.a.data += first * a.k_stride * type.size;
    result.b.data += first * b.k_stride * type.size;
    result.d.data += first * d.stride * weight_type().size;
    if (first > 0) result.beta = 1;
    return result;
  }
};

void run_on_cpu(Backend& backend, const Product& product);
void run_on_gpu(Backend& backend, const Product& product);

}  // namespace diatile::detail
