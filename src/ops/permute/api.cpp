// transpose and permute: check the arguments, and hand a Permutation to a back end.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "core/batches.hpp"
#include "core/dispatch.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/operation.hpp"
#include "diatile/transpose.hpp"
#include "ops/checks.hpp"
#include "ops/mp/api.hpp"
#include "ops/permute/arguments.hpp"
#include "ops/permute/in_place.hpp"
#include "ops/permute/problem.hpp"

namespace diatile {
namespace {

using detail::Checks;
using detail::fail;
using detail::Scaling;

bool is_scaled(const TransposeOptions& options) {
  return options.scale.to_complex() != 1.0 || !options.scale.exact().empty();
}

// A product of long numbers costs so much more than their move that it is not fused.
void scale_if_mp(Context& context, const View& result, const TransposeOptions& options) {
  if (result.dtype().is_mp() && is_scaled(options)) {
    detail::big::scale_all(context, result, options.scale);
  }
}

Scaling checked_scaling(std::string_view operation, const Checks& check, const ConstView& a,
                        const ConstView& out, const TransposeOptions& options) {
  const DType type = a.dtype();
  const bool is_mp_real = type.kind == Kind::mp_real;
  if (is_scaled(options) && !detail::is_floating(type) && type != f16 && !is_mp_real) {
    fail<TypeError>(
        "{}: a is {}, but only f16, f32, f64, c64 and c128 can be scaled, or an mp::real",
        operation, to_string(type));
  }
  const std::complex<double> scale = check.scalar("scale", options.scale, {"a", a});
  Scaling scaling = detail::scaling_between(options.conjugate ? a.conjugated() : a, out);
  if (is_mp_real) return scaling;
  scaling.re = scale.real();
  scaling.im = out.is_conjugated() ? -scale.imag() : scale.imag();
  return scaling;
}

// `turned` is a with its axes in their new order.
Scaling checked_move(std::string_view operation, detail::Backend& backend, const ConstView& a,
                     const ConstView& turned, const View& out, const TransposeOptions& options) {
  const Checks check(operation, backend);
  const ConstView output = out;
  check.is_on_device({"a", a});
  check.is_writable({"out", output});
  check.same_type({"a", a}, {"out", output});
  if (out.shape() != turned.shape()) {
    fail("{}: out is {}, but the result is {} (a is {})", operation, to_string(out.shape()),
         to_string(turned.shape()), to_string(a.shape()));
  }
  check.apart({"out", output}, {"a", a}, "write to separate memory, or use transpose_in_place");
  return checked_scaling(operation, check, a, out, options);
}

void move_into(std::string_view operation, Context& context, const ConstView& a,
               const ConstView& turned, const View& out, const TransposeOptions& options) {
  detail::Backend& backend = context.backend();
  const Scaling scaling = checked_move(operation, backend, a, turned, out, options);
  const detail::Operation scope(backend);
  backend.last_method = "none";
  if (out.size() > 0) detail::run(backend, detail::Permutation(turned, out, scaling));
  scale_if_mp(context, out, options);
}

// The storage order of a's matrices, which must have no gaps.
Order dense_order(const ConstView& a) {
  const ConstView matrix(a.device(), a.data(), a.dtype(), {a.extent(-2), a.extent(-1)},
                         {a.stride(-2), a.stride(-1)});
  if (detail::is_dense(matrix, Order::row_major)) return Order::row_major;
  if (detail::is_dense(matrix, Order::column_major)) return Order::column_major;
  fail(
      "transpose_in_place: a matrix that is not square must have no gaps, but a is {} with strides "
      "({}); use transpose{}",
      to_string(a.shape()), fmt::join(a.strides(), ", "),
      a.rank() > 2 ? ", or store the matrices of the batch one after another" : "");
}

View reshaped_to_transpose(const View& a) {
  const Extents shape = a.transposed().shape();
  const int last = a.rank() - 1;
  Extents strides = a.strides();
  const Extents dense = detail::dense_strides({shape[last - 1], shape[last]},
                                              a.size() > 0 ? dense_order(a) : Order::row_major);
  strides[last - 1] = dense[0];
  strides[last] = dense[1];
  const View view(a.device(), a.data(), a.dtype(), shape, strides);
  return a.is_conjugated() ? view.conjugated() : view;
}

}  // namespace

ConstView detail::permuted(const ConstView& a, const Extents& axes) {
  const auto listed = [&] { return fmt::format("({})", fmt::join(axes, ", ")); };
  if (axes.size() != a.rank()) {
    fail("permute: the axes {} must name each of the {} axes of a (a is {})", listed(), a.rank(),
         to_string(a.shape()));
  }
  Extents shape;
  Extents strides;
  unsigned seen = 0;
  for (const Index given : axes) {
    if (given < -a.rank() || given >= a.rank()) {
      fail("permute: the axes are {}, but a has no axis {} (a is {})", listed(), given,
           to_string(a.shape()));
    }
    const auto axis = static_cast<int>(given < 0 ? given + a.rank() : given);
    if ((seen >> axis & 1U) != 0) fail("permute: the axes {} name axis {} twice", listed(), axis);
    seen |= 1U << axis;
    shape.push_back(a.extent(axis));
    strides.push_back(a.stride(axis));
  }
  const ConstView view(a.device(), a.data(), a.dtype(), shape, strides);
  return a.is_conjugated() ? view.conjugated() : view;
}

void detail::check_permute(Backend& backend, const ConstView& a, const Extents& axes,
                           const View& out, const TransposeOptions& options) {
  checked_move("permute", backend, a, permuted(a, axes), out, options);
}

void transpose(Context& context, const ConstView& a, const View& out,
               const TransposeOptions& options) {
  Checks("transpose", context.backend()).has_rank({"a", a}, 2);
  move_into("transpose", context, a, a.transposed(), out, options);
}

void permute(Context& context, const ConstView& a, const Extents& axes, const View& out,
             const TransposeOptions& options) {
  move_into("permute", context, a, detail::permuted(a, axes), out, options);
}

View transpose_in_place(Context& context, const View& a, const TransposeOptions& options) {
  constexpr std::string_view operation = "transpose_in_place";
  detail::Backend& backend = context.backend();
  const Checks check(operation, backend);
  const ConstView input = a;
  check.has_rank({"a", input}, 2);
  check.is_writable({"a", input});
  const Scaling scaling = checked_scaling(operation, check, a, a, options);
  const View result = a.extent(-2) == a.extent(-1) ? a : reshaped_to_transpose(a);
  const detail::Operation scope(backend, detail::Operation::Place::in_place);
  backend.last_method = "none";
  if (a.size() == 0) return result;

  // Memory that holds a column-major matrix holds its transpose by rows.
  const View by_rows = std::abs(a.stride(-2)) < std::abs(a.stride(-1)) ? a.transposed() : a;
  const int size = a.dtype().size;
  detail::Batches<1> batches;
  for (int axis = 0; axis < a.rank() - 2; ++axis) batches.add({a.extent(axis), {a.stride(axis)}});
  batches.for_each([&](const auto& offsets, const auto& batch) {
    detail::turn_in_place(backend,
                          {static_cast<std::byte*>(a.data()) + offsets[0] * size, size, scaling,
                           by_rows.extent(-2), by_rows.extent(-1), by_rows.stride(-2) * size,
                           by_rows.stride(-1) * size, batch.extent, batch.strides[0] * size});
  });
  scale_if_mp(context, result, options);
  return result;
}

}  // namespace diatile
