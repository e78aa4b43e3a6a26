#include "ops/streaming/ferry.hpp"

#include <algorithm>
#include <numeric>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "cpu/threads.hpp"
#include "diatile/copy.hpp"

namespace diatile::detail::streaming {
namespace {

// Each element once: a repeated axis has the extent 1.
template <class Void>
BasicView<Void> without_repeats(BasicView<Void> view) {
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.stride(axis) == 0 && view.extent(axis) > 1) view = view.sliced(axis, 0, 1);
  }
  return view;
}

}  // namespace

void Access::read(Context& host, const ConstView& part, const View& packed) {
  if (part.strides() != packed.strides()) return copy(host, part, packed);
  cpu::copy_bytes(host.threads(), part.data(), packed.data(), part.size() * part.dtype().size);
}

void Access::write(Context& host, const ConstView& packed, const View& part) {
  copy(host, packed, part);
}

Index Slabs::bytes_on(Context& context) const {
  if (context.backend().is_capturing()) {
    fail("work in slabs waits for its results, so a graph cannot capture it");
  }
  return memory_limit > 0 ? memory_limit : context.backend().memory().free / 2;
}

View packed_like(const ConstView& part, DType type, Device device, void* memory) {
  std::vector<int> axes(part.rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, {},
                    [&](int axis) { return std::pair{std::abs(part.stride(axis)), -axis}; });
  Extents strides = part.strides();
  Index step = 1;
  for (const int axis : axes) {
    if (strides[axis] == 0) continue;
    strides[axis] = step;
    step *= std::max<Index>(part.extent(axis), 1);
  }
  return {device, memory, type, part.shape(), strides};
}

Index packed_bytes(const ConstView& part, DType type) {
  return round_up(without_repeats(part).size() * type.size, Index{256});
}

Ferry::Ferry(Context& context, Access& access, Index bytes_in, Index bytes_out)
    : context_(context),
      access_(access),
      host_(Device::cpu(),
            {.threads = context.threads(), .workspace_limit = std::size_t{1} << 20U}),
      sets_(sets_on(context)) {
  if (context.device().is_cuda()) queue_ = make_copy_queue(context.backend(), sets_on(context));
  for (Set& set : sets_) {
    set.on_device = context.backend().allocate(std::max<Index>(bytes_in, 1));
    set.in = queue_ ? queue_->pinned(std::max<Index>(bytes_in + bytes_out, 1))
                    : static_cast<std::byte*>(set.on_device.get());
    set.out = set.in + bytes_in;
  }
  // An allocator may have lent memory that queued work still uses, and copies do not wait for that.
  context.synchronize();
}

void Ferry::next_step() {
  cpu::checkpoint();
  used_in_ = used_out_ = 0;
  if (!queue_) return;
  queue_->mark(current_);
  current_ = (current_ + 1) % sets_on(context_);
  queue_->wait_for(current_);
  for (const auto& [packed, part] : std::exchange(sets_[current_].deliveries, {})) {
    access_.write(host_, packed, part);
  }
}

ConstView Ferry::bring(const ConstView& part, DType type) {
  if (!queue_ && part.dtype() == type && access_.is_at_hand(part)) return part;
  const Set& set = sets_[current_];
  const Index at = std::exchange(used_in_, used_in_ + packed_bytes(part, type));
  void* const there = static_cast<std::byte*>(set.on_device.get()) + at;
  const ConstView stored = without_repeats(part.is_conjugated() ? part.conjugated() : part);
  if (stored.size() > 0) {
    access_.read(host_, stored, packed_like(stored, type, Device::cpu(), set.in + at));
    if (queue_) queue_->upload(set.in + at, there, stored.size() * type.size);
  }
  const ConstView brought = packed_like(part, type, context_.device(), there);
  return part.is_conjugated() ? brought.conjugated() : brought;
}

void Ferry::send_back(const ConstView& result, const View& part) {
  if (!queue_) return access_.write(host_, result, part);
  Set& set = sets_[current_];
  std::byte* const pinned =
      set.out + std::exchange(used_out_, used_out_ + packed_bytes(part, part.dtype()));
  context_.backend().transfer(result.data(), pinned, part.size() * part.dtype().size);
  set.deliveries.push_back({packed_like(part, part.dtype(), Device::cpu(), pinned), part});
}

void Ferry::finish() {
  for (int set = 0; set < sets_on(context_); ++set) next_step();
  context_.synchronize();
}

}  // namespace diatile::detail::streaming
