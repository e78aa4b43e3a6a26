// Host arrays of i64 or an mp::integer, which are both limbs in two's complement.
#pragma once

#include <cstdint>

#include "diatile/array.hpp"
#include "lattice/rank.hpp"

namespace diatile::detail::lattice {

inline constexpr DType i64 = dtype_of<std::int64_t>;

/// The narrowest that holds this many bits, with the sign.
inline DType integer_type(Index bits) { return bits <= 64 ? i64 : mp::integer(bits); }

Index signed_bits(const std::int64_t* limbs, int count);

struct IntegerMatrix {
  explicit IntegerMatrix(const ConstView& matrix)
      : data(static_cast<std::int64_t*>(const_cast<void*>(matrix.data()))),
        limbs(matrix.dtype().size / 8),
        rows(matrix.extent(0)),
        columns(matrix.extent(1)),
        row_stride(matrix.stride(0) * limbs),
        column_stride(matrix.stride(1) * limbs) {}

  [[nodiscard]] std::int64_t* at(Index row, Index column) const {
    return data + row * row_stride + column * column_stride;
  }

  std::int64_t* data;
  int limbs;
  Index rows, columns, row_stride, column_stride;
};

/// These take row-major arrays without gaps, whose entries must fit.
void resize_into(const ConstView& from, const View& to);
Array resized(const ConstView& from, DType type);
Array narrowed(Array array);
/// Matrices of one width, each below the last.
Array stacked(std::span<const Array> parts);

IntegerRows to_gmp(const ConstView& matrix);
/// `rows` is not empty.
Array from_gmp(const IntegerRows& rows);

}  // namespace diatile::detail::lattice
