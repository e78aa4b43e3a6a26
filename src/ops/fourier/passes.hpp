// Work that treats each entry of a table on its own: pass(row, column).
#pragma once

#include "ops/fourier/arrays.hpp"

namespace diatile::detail::fourier {

/// A matrix of the library's own, in c64 or c128.
struct Plane {
  std::byte* data = nullptr;
  bool is_single = false;
  Index rows = 0, columns = 0;
  Index pitch = 0;  ///< In entries.

  [[nodiscard]] DType type() const { return is_single ? c64 : c128; }
  [[nodiscard]] Index bytes() const { return rows * pitch * type().size; }
  [[nodiscard]] View view(Device device) const {
    return {device, data, type(), {rows, columns}, {pitch, 1}};
  }
  template <class Real>
  [[nodiscard]] DIATILE_HOST_DEVICE Number<Real>* row(Index index) const {
    return reinterpret_cast<Number<Real>*>(data) + index * pitch;
  }
  [[nodiscard]] DIATILE_HOST_DEVICE Wide at(Index i, Index j) const {
    return is_single ? converted<double>(row<float>(i)[j]) : row<double>(i)[j];
  }
  DIATILE_HOST_DEVICE void set(Index i, Index j, Wide z) const {
    if (is_single) {
      row<float>(i)[j] = converted<float>(z);
    } else {
      row<double>(i)[j] = z;
    }
  }
};

/// to = factor·from + earlier, where `earlier` may be null.
template <class Factor>
struct Combine {
  Field from, to;
  const Wide* earlier = nullptr;
  Factor factor{};

  DIATILE_HOST_DEVICE void operator()(Index /*row*/, Index n) const {
    const Wide term = factor(n, from[n]);
    to.set(n, earlier == nullptr ? term : term + earlier[n]);
  }
};

struct Unchanged {
  DIATILE_HOST_DEVICE Wide operator()(Index /*n*/, Wide value) const { return value; }
};

/// For a run of elements: a row of phasors for each u, one for each v, and then the weights.
struct Operands {
  Plane plane;
  Points positions;
  Axis u, v;
  Field weights;
  Index first_row = 0, first_element = 0;

  DIATILE_HOST_DEVICE void operator()(Index row, Index column) const {
    const Index i = first_row + row;
    const Index m = first_element + column;
    if (i == u.count + v.count) return plane.set(i, column, weights[m]);
    const double phase = i < u.count ? turns(positions.axes[0][m], u[i])
                                     : turns(positions.axes[1][m], v[i - u.count]);
    plane.set(i, column, phasor(phase));
  }
};

/// The phase that each height gives one slice of a grid.
struct SliceWave {
  Axis heights, axis;
  Index slice = 0;

  DIATILE_HOST_DEVICE Wide operator()(Index m, Wide value) const {
    return value * phasor(turns(heights[m], axis[slice]));
  }
};

/// A node of barycentric interpolation on [−1, 1].
struct Node {
  double at = 0, weight = 0;

  [[nodiscard]] DIATILE_HOST_DEVICE double pull(double x) const {
    return weight / (x == at ? 1e-100 : x - at);
  }
};

/// Heights, brought into [−1, 1].
struct Heights {
  Axis axis;
  double centre = 0, reach = 1;

  DIATILE_HOST_DEVICE double operator[](Index m) const { return (axis[m] - centre) / reach; }
};

struct SumPulls {
  Heights heights;
  const Node* nodes = nullptr;
  Index count = 0;
  double* sums = nullptr;

  DIATILE_HOST_DEVICE void operator()(Index /*row*/, Index m) const {
    double sum = 0;
    for (Index node = 0; node < count; ++node) sum += nodes[node].pull(heights[m]);
    sums[m] = sum;
  }
};

/// An element's share of the layer at one node.
struct LayerShare {
  Heights heights;
  Node node;
  const double* sums = nullptr;
  double other_centre = 0;

  DIATILE_HOST_DEVICE Wide operator()(Index m, Wide value) const {
    const Wide wave = phasor(turns(difference(heights.axis[m], heights.centre), other_centre));
    return value * wave * (node.pull(heights[m]) / sums[m]);
  }
};

/// The phase that a layer's height gives each direction.
struct LayerWave {
  Axis axis;
  double centre = 0;
  double base = 0, height = 0;  ///< The layer is at base + height.

  DIATILE_HOST_DEVICE Wide operator()(Index n, Wide value) const {
    return value * phasor(turns(base, axis[n]) + turns(difference(axis[n], centre), height));
  }
};

}  // namespace diatile::detail::fourier
