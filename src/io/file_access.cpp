#include "io/file_access.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

#include "core/layout.hpp"
#include "cpu/threads.hpp"
#include "diatile/copy.hpp"
#include "io/elements.hpp"
#include "io/formats.hpp"

namespace diatile::io {
namespace {

// What one thread reads or converts at a time, and the gaps that are cheaper to read than to skip.
constexpr Index piece_bytes = Index{1} << 18, widest_gap = 4096;

Index offset_in(const void* start, const ConstView& part) {
  return static_cast<Index>(reinterpret_cast<std::uintptr_t>(part.data()) -
                            reinterpret_cast<std::uintptr_t>(start));
}

struct Spread {
  Index bytes, gap;  // From the first byte to the last, and the widest between two runs.
};

Spread spread_of(const ConstView& part) {
  std::vector<std::pair<Index, Index>> axes;
  for (int axis = 0; axis < part.rank(); ++axis) {
    if (part.extent(axis) > 1) axes.emplace_back(std::abs(part.stride(axis)), part.extent(axis));
  }
  std::ranges::sort(axes);
  Index span = 1, gap = 0;
  for (const auto& [stride, extent] : axes) {
    gap = std::max(gap, stride - span);
    span += stride * (extent - 1);
  }
  return {span * part.dtype().size, gap * part.dtype().size};
}

// Halves both views along the slowest axis until `will_do` the first, and visits those pieces.
template <class Place, class Packed, class Test, class Visit>
void for_each_piece(const Place& part, const Packed& packed, const Test& will_do,
                    const Visit& visit) {
  std::vector<std::pair<Place, Packed>> left{{part, packed}};
  while (!left.empty()) {
    const auto [one, other] = left.back();
    left.pop_back();
    if (one.size() == 1 || will_do(one)) {
      visit(one, other);
      continue;
    }
    int slowest = -1;
    for (int axis = 0; axis < one.rank(); ++axis) {
      if (one.extent(axis) == 1) continue;
      if (slowest < 0 || std::abs(one.stride(axis)) > std::abs(one.stride(slowest))) slowest = axis;
    }
    const Index end = one.extent(slowest);
    left.emplace_back(one.sliced(slowest, end / 2, end), other.sliced(slowest, end / 2, end));
    left.emplace_back(one.sliced(slowest, 0, end / 2), other.sliced(slowest, 0, end / 2));
  }
}

void read_bytes(const std::string& name, int descriptor, Index offset, void* to, Index bytes) {
  for (Index done = 0; done < bytes;) {
    const ssize_t count =
        pread(descriptor, static_cast<char*>(to) + done, bytes - done, offset + done);
    if (count == 0) fail<DiskError>("{}: it was cut short while it was being read", name);
    if (count < 0 && errno != EINTR)
      fail<DiskError>("{}: cannot be read: {}", name, system_message(errno));
    done += std::max<Index>(count, 0);
  }
}

ConstView as_one_run(const ConstView& packed) {
  return {packed.device(), packed.data(), packed.dtype(), {packed.size()}};
}

}  // namespace

void FileAccess::add_input(const InputFile& file) {
  if (!file.reopen) return;
  Descriptor descriptor = file.reopen();
  if (descriptor.is_open()) inputs_.push_back({file, std::move(descriptor)});
}

View FileAccess::add_result(const OutputPath& path, DType type, const Extents& shape) {
  result_bytes_ = detail::dense_bytes(type, shape);
  void* const start =
      mmap(nullptr, result_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) {
    fail<MemoryError>("{}: the result, of {}, is past this process's addresses", path.name(),
                      detail::describe_bytes(static_cast<double>(result_bytes_)));
  }
  result_addresses_.reset(start, [size = result_bytes_](void* own) { munmap(own, size); });
  const View result(Device::cpu(), start, type, shape);
  const std::string header = npy_header(result);
  header_bytes_ = std::ssize(header);
  result_file_.emplace(path).reserve(header_bytes_ + result_bytes_);
  result_file_->write_at(0, header);
  name(result, path.name());
  return result;
}

const FileAccess::Input* FileAccess::input_of(const ConstView& part) const {
  for (const Input& input : inputs_) {
    const Index offset = offset_in(input.file.bytes.data(), part);
    if (offset >= 0 && offset < std::ssize(input.file.bytes)) return &input;
  }
  return nullptr;
}

bool FileAccess::is_at_hand(const ConstView& part) const { return input_of(part) == nullptr; }

std::pair<std::string, std::string> FileAccess::locate(const ConstView& part,
                                                       const ConstView& packed,
                                                       Index offset) const {
  const Extents index = index_at(packed, offset);
  for (const auto& [array, name] : names_) {
    Index at = offset_in(array.data(), part) / array.dtype().size;
    if (at >= array.size() || part.data() < array.data()) continue;
    for (int axis = 0; axis < part.rank(); ++axis) at += index[axis] * part.stride(axis);
    return {name, describe_place(index_at(array, at))};
  }
  return {"an input", "an entry"};
}

void FileAccess::read_piece(Context& alone, const ConstView& part, const View& packed) {
  const Input* const input = input_of(part);
  const Spread spread = spread_of(part);
  const auto fetch = [&](void* to) {
    read_bytes(input->file.name, input->descriptor.get(), offset_in(input->file.bytes.data(), part),
               to, spread.bytes);
  };
  const bool converts = part.dtype() != packed.dtype();
  if (input != nullptr && spread.gap == 0 && !converts) return fetch(packed.data());

  std::optional<Array> span;
  ConstView stored = part;
  if (input != nullptr) {
    fetch(span.emplace(part.dtype(), Extents{spread.bytes / part.dtype().size}).view().data());
    stored = {Device::cpu(), span->view().data(), part.dtype(), part.shape(), part.strides()};
  }
  if (!converts) return copy(alone, stored, packed);
  Array own(part.dtype(), {part.size()});
  const View gathered =
      detail::streaming::packed_like(part, part.dtype(), Device::cpu(), own.view().data());
  copy(alone, stored, gathered);
  const auto place = [&](Index offset) {
    const auto [name, entry] = locate(part, gathered, offset);
    return name + ": " + entry;
  };
  const Array converted = convert(own, packed.dtype(), place, [&](const std::string& warning) {
    if (!has_vanished_.exchange(true)) warn_(warning);
  });
  copy(alone,
       detail::streaming::packed_like(part, packed.dtype(), Device::cpu(),
                                      const_cast<void*>(converted.view().data())),
       packed);
}

void FileAccess::read(Context& host, const ConstView& part, const View& packed) {
  if (is_at_hand(part) && part.dtype() == packed.dtype()) return Access::read(host, part, packed);
  std::vector<std::pair<ConstView, View>> tasks;
  const Index size = std::max(part.dtype().size, packed.dtype().size);
  for_each_piece(
      part, packed, [&](const ConstView& piece) { return piece.size() * size <= piece_bytes; },
      [&](const ConstView& piece, const View& room) { tasks.emplace_back(piece, room); });
  const auto is_one_read = [](const ConstView& piece) {
    const Spread spread = spread_of(piece);
    return spread.gap <= widest_gap && spread.bytes <= piece_bytes;
  };
  // Each thread holds a few pieces at a time, which must stay small beside the slab.
  const int workers = static_cast<int>(std::clamp<Index>(std::ssize(tasks) / 8, 1, host.threads()));
  detail::cpu::PerWorker<Context> contexts(workers);
  detail::cpu::parallel_for(workers, std::ssize(tasks), [&](Index task, int worker) {
    Context& alone = contexts.get(worker, Device::cpu(), ContextOptions{.threads = 1});
    for_each_piece(
        tasks[task].first, tasks[task].second, is_one_read,
        [&](const ConstView& piece, const View& room) { read_piece(alone, piece, room); });
  });
}

void FileAccess::write(Context& host, const ConstView& packed, const View& part) {
  const Index offset = offset_in(result_addresses_.get(), part);
  if (!result_file_ || offset < 0 || offset >= result_bytes_)
    return Access::write(host, packed, part);
  if (watches_ && !non_finite_) {
    non_finite_ = find_non_finite(as_one_run(packed),
                                  [&](Index at) { return locate(part, packed, at).second; });
  }
  for_each_piece(
      ConstView(part), packed, [](const ConstView& piece) { return spread_of(piece).gap == 0; },
      [&](const ConstView& piece, const ConstView& run) {
        result_file_->write_at(header_bytes_ + offset_in(result_addresses_.get(), piece),
                               {static_cast<const char*>(run.data()),
                                static_cast<std::size_t>(run.size() * run.dtype().size)});
      });
}

}  // namespace diatile::io
