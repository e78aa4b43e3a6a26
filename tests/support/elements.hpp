// The elements of host views, whatever their type. Offsets count elements from data().
#pragma once

#include <complex>
#include <vector>

#include "diatile/view.hpp"

namespace diatile::support {

/// Holds a value of any of the four floating types exactly.
using Number = std::complex<double>;

inline Number load(const ConstView& view, Index offset) {
  const auto read = [&](const auto* parts) {
    if (!view.dtype().is_complex()) return Number(parts[offset]);
    const Number value(parts[2 * offset], parts[2 * offset + 1]);
    return view.is_conjugated() ? std::conj(value) : value;
  };
  return view.dtype().real_part() == f32 ? read(static_cast<const float*>(view.data()))
                                         : read(static_cast<const double*>(view.data()));
}

/// Rounds the value. A real view drops its imaginary part.
void store(const View& view, Index offset, Number value);

/// The offset of every element in row-major order, with the view broadcast to `shape`.
std::vector<Index> offsets(const ConstView& view, const Extents& shape);

std::vector<Number> values_of(const ConstView& view);

/// The batch axes, and then the others.
Extents joined(Extents batch, const Extents& core);

/// 2⁻²⁴ or 2⁻⁵³.
inline double unit_roundoff(DType type) { return type.real_part() == f32 ? 0x1p-24 : 0x1p-53; }

}  // namespace diatile::support
