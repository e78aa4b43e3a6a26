#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/operation.hpp"
#include "cpu/threads.hpp"
#include "diatile/copy.hpp"
#include "ops/permute/problem.hpp"

namespace diatile {
namespace {

using detail::fail;
using detail::is_dense;

Order natural_order(const ConstView& view) {
  const bool by_columns = !is_dense(view, Order::row_major) && is_dense(view, Order::column_major);
  return by_columns ? Order::column_major : Order::row_major;
}

bool same_bytes_in_order(const ConstView& from, const ConstView& to) {
  const Order order = natural_order(from);
  return is_dense(from, order) && is_dense(to, order) && from.is_conjugated() == to.is_conjugated();
}

// CUDA moves pageable memory through one thread, at a fifth of the bus's speed. Here all threads
// fill or empty one half of a pinned buffer while the other half crosses the bus.
void cross_bus(detail::Backend& gpu, const ConstView& from, const View& to) {
  constexpr Index half = detail::Backend::staging_bytes / 2;
  const bool is_upload = to.device().is_cuda();
  const Index bytes = from.size() * from.dtype().size;
  const bool is_large = bytes >= 4 * half && gpu.threads() > 1;
  std::byte* const pinned =
      is_large ? gpu.staging_for(is_upload ? from.data() : to.data()) : nullptr;
  if (pinned == nullptr) return gpu.transfer(from.data(), to.data(), bytes);

  // The target may be an array that was worked on in place, which half a copy would spoil.
  const detail::Operation unbroken(gpu, detail::Operation::Place::in_place);
  const auto* const source = static_cast<const std::byte*>(from.data());
  auto* const target = static_cast<std::byte*>(to.data());
  const auto buffer = [&](Index at) { return pinned + at % (2 * half); };
  const auto length = [&](Index at) { return std::min(half, bytes - at); };
  if (!is_upload) gpu.transfer(source, buffer(0), length(0));
  gpu.synchronize();
  for (Index at = 0; at < bytes; at += half) {
    if (is_upload) {
      detail::cpu::copy_bytes(gpu.threads(), source + at, buffer(at), length(at));
      gpu.synchronize();
      gpu.transfer(buffer(at), target + at, length(at));
    } else {
      const Index next = at + half;
      if (next < bytes) gpu.transfer(source + next, buffer(next), length(next));
      detail::cpu::copy_bytes(gpu.threads(), buffer(at), target + at, length(at));
      gpu.synchronize();
    }
  }
}

// NOLINTNEXTLINE(misc-no-recursion): at most two hops through packed copies.
void run(Context& context, const ConstView& from, const View& to) {
  detail::Backend& backend = context.backend();
  if (from.device() == to.device()) {
    const detail::Permutation permutation(from, to, detail::scaling_between(from, to));
    // A report names the method of the work, not that of the copy which fetched its result.
    const std::string_view method = backend.last_method;
    if (from.device().is_cuda()) {
      detail::run_on_gpu(backend, permutation);
    } else {
      detail::run_on_cpu(backend, permutation);
    }
    backend.last_method = method;
  } else if (same_bytes_in_order(from, to)) {
    cross_bus(backend, from, to);
    backend.synchronize();
  } else {
    // Only packed bytes cross the bus: pack them first, or else unpack them after.
    const Order order = natural_order(from);
    const Device side = is_dense(from, order) ? to.device() : from.device();
    Array packed = side.is_cuda() ? Array(context, from.dtype(), from.shape(), order)
                                  : Array(from.dtype(), from.shape(), order);
    const View middle = from.is_conjugated() ? packed.view().conjugated() : packed.view();
    run(context, from, middle);
    run(context, middle, to);
    backend.synchronize();
  }
}

void check_device(Context& context, std::string_view name, Device device) {
  if (device.is_cuda() && device != context.device()) {
    fail("copy: {} is on {}, but the context is on {}", name, to_string(device),
         to_string(context.device()));
  }
}

}  // namespace

void copy(Context& context, const ConstView& from, const View& to) {
  if (from.dtype() != to.dtype()) {
    fail<TypeError>("copy: from is {}, but to is {}", to_string(from.dtype()),
                    to_string(to.dtype()));
  }
  if (from.shape() != to.shape()) {
    fail("copy: from is {}, but to is {}", to_string(from.shape()), to_string(to.shape()));
  }
  for (const auto& [name, view] : {std::pair{"from", from}, std::pair{"to", ConstView(to)}}) {
    check_device(context, name, view.device());
    if (view.device().is_cuda() && view.size() > 0) {
      context.backend().check_reachable("copy", name, view.data());
    }
  }
  if (detail::overlaps_itself(to)) {
    fail("copy: the strides of to put several of its entries in one place");
  }
  if (detail::overlap(from, to)) fail("copy: to overlaps from; write to separate memory");
  const detail::Operation scope(context.backend());
  if (from.size() > 0) run(context, from, to);
}

Array copy_to(Context& context, const ConstView& from, Device device) {
  check_device(context, "to", device);
  const Order order = natural_order(from);
  Array result = device == context.device() ? Array(context, from.dtype(), from.shape(), order)
                                            : Array(from.dtype(), from.shape(), order);
  copy(context, from, result);
  return result;
}

}  // namespace diatile
