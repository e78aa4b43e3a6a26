#include "support/elements.hpp"

#include <utility>

namespace diatile::support {

void store(const View& view, Index offset, Number value) {
  const auto write = [&]<class Real>(Real* parts) {
    if (view.dtype().is_complex()) {
      parts[2 * offset] = static_cast<Real>(value.real());
      parts[2 * offset + 1] =
          static_cast<Real>(view.is_conjugated() ? -value.imag() : value.imag());
    } else {
      parts[offset] = static_cast<Real>(value.real());
    }
  };
  if (view.dtype().real_part() == f32) {
    write(static_cast<float*>(view.data()));
  } else {
    write(static_cast<double*>(view.data()));
  }
}

std::vector<Index> offsets(const ConstView& view, const Extents& shape) {
  std::vector<Index> result{0};
  for (int axis = 0; axis < shape.size(); ++axis) {
    const int own_axis = axis - shape.size() + view.rank();
    const Index stride = own_axis < 0 || view.extent(own_axis) == 1 ? 0 : view.stride(own_axis);
    std::vector<Index> longer;
    longer.reserve(result.size() * shape[axis]);
    for (const Index start : result) {
      for (Index i = 0; i < shape[axis]; ++i) longer.push_back(start + i * stride);
    }
    result = std::move(longer);
  }
  return result;
}

std::vector<Number> values_of(const ConstView& view) {
  std::vector<Number> values;
  values.reserve(view.size());
  for (const Index offset : offsets(view, view.shape())) values.push_back(load(view, offset));
  return values;
}

Extents joined(Extents batch, const Extents& core) {
  for (const Index extent : core) batch.push_back(extent);
  return batch;
}

}  // namespace diatile::support
