#include "lattice/lll/integers.hpp"

#include <algorithm>
#include <bit>

namespace diatile::detail::lattice {

Index signed_bits(const std::int64_t* limbs, int count) {
  const std::int64_t sign = limbs[count - 1] >> 63;
  Index top = count - 1;
  while (top > 0 && limbs[top] == sign) --top;
  return 64 * top + 65 - std::countl_zero(static_cast<std::uint64_t>(limbs[top] ^ sign));
}

void resize_into(const ConstView& from, const View& to) {
  const int have = from.dtype().size / 8;
  const int want = to.dtype().size / 8;
  const auto* source = static_cast<const std::int64_t*>(from.data());
  auto* target = static_cast<std::int64_t*>(to.data());
  for (Index left = from.size(); left > 0; --left, source += have, target += want) {
    for (int i = 0; i < want; ++i) target[i] = i < have ? source[i] : source[have - 1] >> 63;
  }
}

Array resized(const ConstView& from, DType type) {
  Array result(type, from.shape());
  resize_into(from, result);
  return result;
}

Array narrowed(Array array) {
  if (array.dtype() == i64) return array;
  const int limbs = array.dtype().size / 8;
  const auto* const entries = static_cast<const std::int64_t*>(array.view().data());
  Index bits = 0;
  for (Index i = 0, size = array.view().size(); i < size; ++i) {
    bits = std::max(bits, signed_bits(entries + i * limbs, limbs));
  }
  if (integer_type(bits) == array.dtype()) return array;
  return resized(array, integer_type(bits));
}

Array stacked(std::span<const Array> parts) {
  DType type = i64;
  Index rows = 0;
  for (const Array& part : parts) {
    if (part.dtype().size > type.size) type = part.dtype();
    rows += part.shape()[0];
  }
  Array result(type, {rows, parts[0].shape()[1]});
  for (Index row = 0; const Array& part : parts) {
    resize_into(part, result.view().sliced(0, row, row + part.shape()[0]));
    row += part.shape()[0];
  }
  return result;
}

IntegerRows to_gmp(const ConstView& matrix) {
  const IntegerMatrix source(matrix);
  IntegerRows rows(source.rows, std::vector<big::Integer>(source.columns));
  for (Index i = 0; i < source.rows; ++i) {
    for (Index j = 0; j < source.columns; ++j) {
      if (source.limbs == 1) {
        mpz_set_si(rows[i][j], *source.at(i, j));
      } else {
        mp::to_mpz(rows[i][j], matrix.dtype(), source.at(i, j));
      }
    }
  }
  return rows;
}

Array from_gmp(const IntegerRows& rows) {
  std::size_t bits = 0;
  for (const auto& row : rows) {
    for (const big::Integer& entry : row) bits = std::max(bits, mpz_sizeinbase(entry, 2));
  }
  Array result(mp::integer(static_cast<Index>(bits) + 1), {std::ssize(rows), std::ssize(rows[0])});
  const IntegerMatrix target(result.view());
  for (Index i = 0; i < target.rows; ++i) {
    for (Index j = 0; j < target.columns; ++j) {
      mp::from_mpz(rows[i][j], result.dtype(), target.at(i, j));
    }
  }
  return narrowed(std::move(result));
}

}  // namespace diatile::detail::lattice
