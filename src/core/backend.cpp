#include "core/backend.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"

namespace diatile::detail {

Backend::Backend(Device device, ContextOptions options)
    : device_(device), options_(std::move(options)) {}

void Backend::set_stream(Stream stream) {
  if (stream == stream_) return;
  if (stream != nullptr) check_stream(stream);
  // Work that is still queued on the old stream may be using these.
  retire_workspace();
  statuses_.clear();
  // With nothing of ours on it, the old stream may be gone, and must not be asked.
  if (!temporaries_.empty() && is_capturing()) {
    for (const auto& [size, memory] : temporaries_) kept_for_graphs_.push_back(memory);
  }
  temporaries_.clear();
  tables.clear();
  if (recycled_ && is_capturing()) kept_for_graphs_.push_back(recycled_);
  recycled_ = nullptr;
  recycled_bytes_ = 0;
  stream_ = stream;
}

void Backend::check_stream(Stream /*stream*/) {
  fail("Context: a CUDA stream was given, but the device is the CPU");
}

std::shared_ptr<void> Backend::allocate(Index bytes) {
  if (bytes == 0) return nullptr;
  if (!options_.allocator) return allocate_default(bytes);

  const auto size = static_cast<std::size_t>(bytes);
  void* memory = options_.allocator->allocate(size, stream_);
  if (memory == nullptr) {
    fail<MemoryError>("the context's allocator could not supply {} on {}",
                      describe_bytes(static_cast<double>(bytes)), to_string(device_));
  }
  std::shared_ptr<void> owner(memory, [allocator = options_.allocator, size, stream = stream_](
                                          void* p) { allocator->deallocate(p, size, stream); });
  if (reinterpret_cast<std::uintptr_t>(memory) % 256 != 0) {
    fail("the context's allocator returned {}, which is not aligned to 256 bytes", memory);
  }
  return owner;
}

std::byte* Backend::workspace(Index bytes, Index most) {
  if (bytes > workspace_limit()) {
    fail<MemoryError>("a plan needs {} of workspace, but the context's limit is {}",
                      describe_bytes(static_cast<double>(bytes)),
                      describe_bytes(static_cast<double>(workspace_limit())));
  }
  if (bytes == 0) return nullptr;
  const bool capturing = !options_.borrow_workspace && is_capturing();
  if (bytes > workspace_bytes_) {
    retire_workspace();
    // Powers of two keep a run of growing problems from allocating at every call.
    const auto rounded = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(bytes)));
    const Index size = std::min({rounded, std::max(bytes, most), workspace_limit()});
    // During a capture, a pool may hand out memory that exists only while the graph runs.
    workspace_ = options_.allocator && !capturing ? allocate(size) : allocate_workspace(size);
    workspace_bytes_ = size;
  }
  workspace_captured_ = workspace_captured_ || capturing;
  return static_cast<std::byte*>(workspace_.get());
}

void Backend::retire_workspace() {
  // A graph holds the address, and nothing may be freed while one is being recorded.
  if (workspace_ && !options_.borrow_workspace && (workspace_captured_ || is_capturing())) {
    kept_for_graphs_.push_back(workspace_);
  }
  workspace_ = nullptr;
  workspace_bytes_ = 0;
  workspace_captured_ = false;
}

void Backend::return_borrowed_workspace() noexcept {
  if (options_.borrow_workspace) release_workspace();
}

std::shared_ptr<void> Backend::status_memory(Index bytes) {
  if (bytes == 0 || options_.borrow_workspace) return allocate(bytes);
  // A graph writes its status each time that it runs.
  if (is_capturing()) return kept_for_graphs_.emplace_back(allocate_default(bytes));
  for (const auto& [size, memory] : statuses_) {
    if (size >= bytes && memory.use_count() == 1) return memory;
  }
  constexpr std::size_t most_kept = 16;
  if (statuses_.size() == most_kept) statuses_.erase(statuses_.begin());
  const auto size = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(bytes)));
  return statuses_.emplace_back(size, allocate(size)).second;
}

std::shared_ptr<void> Backend::recycled_memory(Index bytes) {
  if (options_.allocator || bytes == 0) return allocate(bytes);
  // A graph holds the address for as long as it lives.
  if (is_capturing()) return kept_for_graphs_.emplace_back(allocate_default(bytes));
  if (bytes <= recycled_bytes_) return recycled_;
  recycled_ = nullptr;
  recycled_bytes_ = 0;
  if (bytes > memory().total / 16) return allocate(bytes);
  recycled_ = allocate(bytes);
  recycled_bytes_ = bytes;
  return recycled_;
}

std::shared_ptr<void> Backend::temporary_memory(Index bytes) {
  if (options_.allocator || bytes == 0) return allocate(bytes);
  // With few sizes, a run of shrinking problems finds blocks that fit.
  const auto power = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(bytes)));
  const Index size = std::max(4 * kib, bytes <= 64 * mib ? power : round_up(bytes, 16 * mib));
  for (const auto& [own_size, memory] : temporaries_) {
    if (own_size == size && memory.use_count() == 1) return memory;
  }
  if (most_temporary_bytes_ == 0) most_temporary_bytes_ = memory().total / 8;
  constexpr std::size_t most_blocks = 128;
  Index kept = size;
  for (const auto& [own_size, memory] : temporaries_) kept += own_size;
  while (!temporaries_.empty() &&
         (kept > most_temporary_bytes_ || temporaries_.size() >= most_blocks)) {
    kept -= temporaries_.front().first;
    temporaries_.erase(temporaries_.begin());
  }
  if (size > most_temporary_bytes_) return allocate(bytes);
  try {
    return temporaries_.emplace_back(size, allocate(size)).second;
  } catch (const MemoryError&) {
    temporaries_.clear();
    return allocate(bytes);
  }
}

Index Backend::spare_bytes() const {
  Index bytes = 0;
  for (const auto& [size, memory] : temporaries_) bytes += memory.use_count() == 1 ? size : 0;
  return bytes;
}

void Backend::transfer(const void* from, void* to, Index bytes) {
  std::memcpy(to, from, static_cast<std::size_t>(bytes));
}

void Backend::fill_bytes(void* memory, Index bytes, int value) {
  std::memset(memory, value, static_cast<std::size_t>(bytes));
}

void Backend::release_workspace() {
  workspace_ = nullptr;
  workspace_bytes_ = 0;
  kept_for_graphs_.clear();
  tables.clear();
}

}  // namespace diatile::detail
