// ratios: check the arguments, and hand Ratios to a back end.
#include <algorithm>

#include "core/batches.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/operation.hpp"
#include "diatile/copy.hpp"
#include "diatile/ratios.hpp"
#include "ops/checks.hpp"
#include "ops/mp/api.hpp"
#include "ops/ratios/problem.hpp"

namespace diatile {
namespace {

using detail::fail;
using detail::Ratios;

constexpr DType index_type = dtype_of<Index>;

bool is_same_view(const ConstView& first, const ConstView& second) {
  for (int axis = 0; axis < first.rank(); ++axis) {
    if (first.extent(axis) > 1 && first.stride(axis) != second.stride(axis)) return false;
  }
  return first.data() == second.data() && first.is_conjugated() == second.is_conjugated();
}

void check_arguments(detail::Backend& backend, const ConstView& a, const ConstView& out,
                     const RatiosOptions& options) {
  const detail::Checks check("ratios", backend);
  const detail::Named input{"a", a};
  check.has_rank(input, 2);
  check.is_floating_or_mp(input);
  check.is_on_device(input);
  const auto check_output = [&](const detail::Named& output, const Extents& shape) {
    check.is_writable(output);
    check.same_type(input, output);
    if (output.view.shape() != shape) {
      fail("ratios: {} is {}, but must be {} (a is {})", output.name,
           to_string(output.view.shape()), to_string(shape), to_string(a.shape()));
    }
  };
  check_output({"out", out}, a.shape());
  if (!is_same_view(a, out)) {
    check.apart({"out", out}, input, "give the same view for both, or separate memory");
  }
  if (options.transposed) {
    const ConstView transposed = *options.transposed;
    check_output({"transposed", transposed}, a.transposed().shape());
    check.apart({"transposed", transposed}, input);
    check.apart({"transposed", transposed}, {"out", out});
  }
  if (options.triangle != Triangle::lower && a.size() > 0 && a.extent(-2) < a.extent(-1)) {
    fail(
        "ratios: a is {}, so column {} has no diagonal entry; only its lower triangle can be "
        "divided",
        to_string(a.shape()), a.extent(-2));
  }
}

// `offset` and `batch_stride` count elements.
Ratios::Matrices matrices(const ConstView& view, const ConstView& a, Index offset,
                          Index batch_stride) {
  const Index size = view.dtype().size;
  return {static_cast<std::byte*>(const_cast<void*>(view.data())) + offset * size,
          batch_stride * size, view.stride(-2) * size, view.stride(-1) * size,
          view.is_conjugated() != a.is_conjugated()};
}

Array status_without_zeros(detail::Backend& backend, const Extents& batch_shape) {
  const Index bytes = detail::dense_bytes(index_type, batch_shape);
  const std::shared_ptr<void> memory = backend.status_memory(bytes);
  if (bytes > 0) backend.fill_bytes(memory.get(), bytes, 0xff);
  return {View(backend.device(), memory.get(), index_type, batch_shape), memory};
}

}  // namespace

RatiosStatus ratios(Context& context, const ConstView& a, const View& out,
                    const RatiosOptions& options) {
  detail::Backend& backend = context.backend();
  check_arguments(backend, a, out, options);
  using Place = detail::Operation::Place;
  const detail::Operation scope(backend, a.data() == out.data() ? Place::in_place : Place::apart);

  const Extents batch_shape(std::span(a.shape().begin(), a.shape().end() - 2));
  const Extents status_strides = detail::dense_strides(batch_shape, Order::row_major);
  std::optional<Array> status;
  if (options.find_zeros) status = status_without_zeros(backend, batch_shape);

  backend.last_method = "none";
  if (a.size() > 0 && a.dtype().is_mp()) {
    detail::big::divide_by_diagonal(context, a, out, options,
                                    status ? std::optional(status->view()) : std::nullopt);
  } else if (a.size() > 0) {
    const View twin = options.transposed ? options.transposed->transposed() : out;
    detail::Batches<4> batches;
    for (int axis = 0; axis < batch_shape.size(); ++axis) {
      batches.add({a.extent(axis),
                   {a.stride(axis), out.stride(axis), twin.stride(axis), status_strides[axis]}});
    }
    batches.for_each([&](const auto& offsets, const auto& batch) {
      const Ratios problem{
          a.dtype(),
          batch.extent,
          a.extent(-2),
          a.extent(-1),
          options.triangle,
          matrices(a, a, offsets[0], batch.strides[0]),
          matrices(out, a, offsets[1], batch.strides[1]),
          options.transposed ? matrices(twin, a, offsets[2], batch.strides[2]) : Ratios::Matrices{},
          status ? status->data<Index>() + offsets[3] : nullptr,
          status ? batch.strides[3] : 0};
      if (backend.device().is_cuda()) return detail::run_on_gpu(backend, problem);
      detail::run_on_cpu(backend, problem);
    });
  }
  return {std::move(status), backend.stream()};
}

ConstView RatiosStatus::first_zeros() const& {
  if (!first_zeros_) fail("ratios was called with find_zeros false, so its status is empty");
  return *first_zeros_;
}

std::optional<DiagonalZero> RatiosStatus::first_zero(Context& context) const {
  if (first_zeros().device().is_cuda() && context.stream() != stream_) {
    fail("first_zero: the context is not on the stream that ran ratios, and would not wait for it");
  }
  const Array on_host = copy_to(context, first_zeros(), Device::cpu());
  const std::span indices(on_host.data<Index>(), static_cast<std::size_t>(on_host.view().size()));
  const auto found = std::ranges::find_if(indices, [](Index index) { return index >= 0; });
  if (found == indices.end()) return std::nullopt;
  return DiagonalZero{found - indices.begin(), *found};
}

}  // namespace diatile
