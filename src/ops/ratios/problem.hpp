// What ratios asks of a back end. Strides count bytes.
#pragma once

#include <cstddef>

#include "diatile/triangle.hpp"
#include "diatile/view.hpp"

namespace diatile::detail {

class Backend;

/// It is never empty. Complex elements may be aligned only as their parts are.
struct Ratios {
  struct Matrices {
    std::byte* data = nullptr;
    Index batch_stride = 0, row_stride = 0, column_stride = 0;
    bool conjugate = false;  ///< An output stores the conjugate of what a's memory gives.

    [[nodiscard]] constexpr std::byte* at(Index member, Index row, Index column) const {
      return data + member * batch_stride + row * row_stride + column * column_stride;
    }
  };

  DType type;
  Index batch, rows, columns;
  Triangle triangle;
  Matrices a;    ///< Only read, unless it is `out`.
  Matrices out;  ///< Either apart from a or the same.
  /// A second output with the same entries: the transposed one, seen transposed. It may be null.
  Matrices twin;
  /// For each member, to be set to the index of its first zero. The caller has put -1 there.
  /// It may be null, with a stride of 0.
  Index* first_zeros;
  Index first_zeros_stride;  ///< In elements.

  [[nodiscard]] constexpr bool is_in_place() const { return a.data == out.data; }
  [[nodiscard]] constexpr Index diagonal() const { return rows < columns ? rows : columns; }
};

void run_on_cpu(Backend& backend, const Ratios& ratios);
void run_on_gpu(Backend& backend, const Ratios& ratios);

}  // namespace diatile::detail
