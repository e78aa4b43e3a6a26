// The product that takes finished columns out of the rest of the matrix.
#pragma once

#include "diatile/adb.hpp"
#include "ops/ldl/factors.hpp"

namespace diatile::detail::ldl {

/// Takes pivots `first` to `next` out of the kept rows `next` to `end`. `products` holds their
/// columns of L·D from entry `next` on, as rows.
template <class T>
void update_rows(Context& context, const Factors<T>& f, Index first, Index next, Index end,
                 const T* products, Index products_pitch) {
  const auto block = [](auto* data, Index rows, Index columns, Index pitch) {
    return matrix_view(Device::cpu(), data, rows, columns, Order::row_major, pitch);
  };
  const ConstView l = block(f.lower + next * f.pitch + first, end - next, next - first, f.pitch);
  adb(context, f.is_hermitian ? l.conjugated() : l, std::nullopt,
      block(products, next - first, f.n - next, products_pitch),
      block(f.lower + next * (f.pitch + 1), end - next, f.n - next, f.pitch),
      {.alpha = -1, .beta = 1, .triangle = Triangle::upper});
}

}  // namespace diatile::detail::ldl
