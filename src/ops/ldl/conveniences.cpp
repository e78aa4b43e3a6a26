#include "ops/ldl/conveniences.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/backend.hpp"
#include "diatile/copy.hpp"
#include "diatile/scalar.hpp"

namespace diatile::detail::ldl {
namespace {

Extents all_but_last(const Extents& shape, int count) {
  return std::span(shape.begin(), shape.end() - count);
}

// Shapes line up at their ends, and the shorter has ones in front.
Index extent_among(const Extents& shape, int axis, int rank) {
  const int own = axis - (rank - shape.size());
  return own < 0 ? 1 : shape[own];
}

std::optional<Extents> common_batch(const Extents& first, const Extents& second) {
  const int rank = std::max(first.size(), second.size());
  Extents both;
  for (int axis = 0; axis < rank; ++axis) {
    const Index a = extent_among(first, axis, rank);
    const Index b = extent_among(second, axis, rank);
    if (a != b && a != 1 && b != 1) return {};
    both.push_back(a == 1 ? b : a);
  }
  return both;
}

ConstView repeated_to(const ConstView& view, const Extents& shape) {
  Extents strides;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const bool repeats = extent_among(view.shape(), axis, shape.size()) == 1;
    strides.push_back(repeats ? 0 : view.stride(axis - shape.size()));
  }
  const ConstView whole(view.device(), view.data(), view.dtype(), shape, strides);
  return view.is_conjugated() ? whole.conjugated() : whole;
}

// The place in the diagonals of k, of which the lower triangle is read.
template <class Real>
std::optional<Index> first_unreal(Context& context, const ConstView& k) {
  using Entry = std::complex<Real>;
  constexpr Real rounding = 256 * std::numeric_limits<Real>::epsilon();
  const Index n = k.extent(-1);
  const auto on_host = [&](const ConstView& view) {
    Array host(view.dtype(), view.shape());
    copy(context, view, host);
    return host;
  };
  const Array diagonals = on_host(k.diagonal());
  std::optional<Array> whole;  // Seldom needed.
  for (Index place = 0; place < diagonals.view().size(); ++place) {
    const Entry own = diagonals.data<Entry>()[place];
    const Real imaginary = std::abs(own.imag());
    if (imaginary <= rounding * std::abs(own.real())) continue;
    if (!std::isfinite(own.real())) continue;  // The factor's status tells of that.
    if (!whole) whole = on_host(k);
    const Index i = place % n;
    const Entry* const matrix = whole->data<Entry>() + (place - i) * n;
    Real largest = 0;
    for (Index j = 0; j < n; ++j) {
      if (j == i) continue;
      largest = std::max(largest, std::abs(matrix[std::max(i, j) * n + std::min(i, j)]));
    }
    if (!(imaginary <= rounding * largest)) return place;
  }
  return {};
}

}  // namespace

std::optional<RightSides> read_right_sides(const Extents& k, const Extents& b) {
  const Extents batch = all_but_last(k, 2);
  const Index n = k[k.size() - 1];
  if (b.size() == 0) return {};
  if ((b.size() == 1 || b.size() == k.size() - 1) && b[b.size() - 1] == n &&
      common_batch(batch, all_but_last(b, 1)) == batch) {
    return RightSides{true, all_but_last(k, 1)};
  }
  if (b.size() == 1 || b[b.size() - 2] != n) return {};
  std::optional<Extents> solution = common_batch(batch, all_but_last(b, 2));
  if (!solution) return {};
  solution->push_back(n);
  solution->push_back(b[b.size() - 1]);
  return RightSides{false, *solution};
}

SolveStatus solve_broadcast(Context& context, const LdlFactor& factor, const ConstView& b,
                            const View& x, bool are_vectors, const SolveOptions& options) {
  const ConstView given = repeated_to(b, x.shape());
  const int rows_axis = x.rank() - (are_vectors ? 1 : 2);
  const Extents own = all_but_last(factor.shape(), 1);
  if (x.dtype() == factor.dtype() && all_but_last(x.shape(), are_vectors ? 0 : 1) == own) {
    return factor.solve(context, given, x, options);
  }

  // Axes that the factor lacks, and the two parts of a complex number, become more columns.
  Extents strides = x.strides();
  Index step = 1;
  const auto lay_out = [&](bool are_columns) {
    for (int axis = x.rank() - 1; axis >= 0; --axis) {
      const bool is_column =
          axis > rows_axis || extent_among(own, axis, rows_axis + 1) != x.extent(axis);
      if (is_column != are_columns) continue;
      strides[axis] = step;
      step *= x.extent(axis);
    }
  };
  lay_out(true);
  Extents folded = own;
  folded.push_back(step * (x.dtype().size / factor.dtype().size));
  lay_out(false);

  Array columns(context, factor.dtype(), folded);
  const View unfolded(context.device(), columns.view().data(), x.dtype(), x.shape(), strides);
  if (x.size() > 0) copy(context, given, unfolded);
  SolveStatus status = factor.solve(context, columns, columns, options);
  if (x.size() > 0) copy(context, unfolded, x);
  return status;
}

double largest_good_error(DType type) {
  if (type.is_mp()) {
    return std::max(std::ldexp(2000.0, -type.bits()), std::numeric_limits<double>::denorm_min());
  }
  return 1000 * (type.real_part() == f32 ? double{std::numeric_limits<float>::epsilon()}
                                         : std::numeric_limits<double>::epsilon());
}

void write_block_diagonal(Context& context, const LdlFactor& factor, bool conjugate,
                          const View& out) {
  if (out.size() == 0) return;
  context.backend().fill_bytes(out.data(), out.size() * out.dtype().size, 0);
  Array subdiagonal(context, factor.dtype(), all_but_last(factor.shape(), 1));
  factor.blocks(context, out.diagonal(), subdiagonal);
  const Index n = out.extent(-1);
  const ConstView below = subdiagonal.view().sliced(-1, 0, n - 1);
  copy(context, below, out.sliced(-2, 1, n).sliced(-1, 0, n - 1).diagonal());
  copy(context, conjugate ? below.conjugated() : below,
       out.sliced(-2, 0, n - 1).sliced(-1, 1, n).diagonal());
}

Extents index_in(const Extents& shape, Index place) {
  Extents index = shape;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    index[axis] = place % shape[axis];
    place /= shape[axis];
  }
  return index;
}

Extents blamed_entry(const Extents& k, Index matrix, const LdlSummary& summary, Triangle triangle) {
  Extents index = index_in(all_but_last(k, 2), matrix);
  if (summary.row < 0) return index;
  const bool is_mirror = (triangle == Triangle::lower && summary.row < summary.column) ||
                         (triangle == Triangle::upper && summary.row > summary.column);
  index.push_back(is_mirror ? summary.column : summary.row);
  index.push_back(is_mirror ? summary.row : summary.column);
  return index;
}

std::optional<Extents> find_unreal_diagonal(Context& context, const ConstView& k,
                                            const LdlOptions& options) {
  if (!k.dtype().is_complex() || !options.conjugate || options.triangle == Triangle::both) {
    return {};
  }
  const ConstView lower = options.triangle == Triangle::upper ? k.transposed() : k;
  const std::optional<Index> place =
      k.dtype() == c64 ? first_unreal<float>(context, lower) : first_unreal<double>(context, lower);
  if (!place) return {};
  Extents index = index_in(all_but_last(k.shape(), 1), *place);
  index.push_back(*place % k.extent(-1));
  return index;
}

std::complex<double> fetch_entry(Context& context, ConstView array, const Extents& index) {
  for (int axis = 0; axis < index.size(); ++axis) {
    array = array.sliced(axis, index[axis], index[axis] + 1);
  }
  const Array host = copy_to(context, array, Device::cpu());
  if (host.dtype().is_mp()) return Scalar(host.dtype(), host.view().data()).to_complex();
  if (host.dtype() == f32) return *host.data<float>();
  if (host.dtype() == f64) return *host.data<double>();
  if (host.dtype() == c64) return *host.data<std::complex<float>>();
  return *host.data<std::complex<double>>();
}

}  // namespace diatile::detail::ldl
