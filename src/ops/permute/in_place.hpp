// Transposition in place, for both back ends.
#pragma once

#include <cstddef>

#include "ops/permute/problem.hpp"

namespace diatile::detail {

/// A batch of matrices. Strides count bytes. One that is not square is row-major without gaps.
struct InPlace {
  std::byte* data;
  int element_bytes;  ///< Any size.
  Scaling scaling;
  Index rows, columns;
  Index row_stride, column_stride;
  Index batch, batch_stride;
};

void turn_in_place(Backend& backend, const InPlace& matrices);

}  // namespace diatile::detail
