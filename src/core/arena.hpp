// Several arrays in one allocation.
#pragma once

#include <cstddef>
#include <memory>

#include "core/arithmetic.hpp"
#include "core/backend.hpp"

namespace diatile::detail {

/// Shares out one block of memory. With no block, it only counts.
class Arena {
 public:
  explicit Arena(void* block = nullptr) : block_(static_cast<std::byte*>(block)) {}

  template <class T>
  T* take(Index count) {
    std::byte* const start = block_ == nullptr ? nullptr : block_ + bytes_;
    bytes_ += round_up(count * Index{sizeof(T)}, 256);
    return reinterpret_cast<T*>(start);
  }
  [[nodiscard]] Index bytes() const { return bytes_; }

 private:
  std::byte* block_;
  Index bytes_ = 0;
};

/// Calls `lay_out(arena)` once to count, and again on memory from `allocate(bytes)`.
template <class Allocate, class LayOut>
std::shared_ptr<void> laid_out(const Allocate& allocate, const LayOut& lay_out) {
  Arena counting;
  lay_out(counting);
  std::shared_ptr<void> memory = allocate(counting.bytes());
  Arena arena(memory.get());
  lay_out(arena);
  return memory;
}

/// The same, on memory for one call. The next such call may take it over.
template <class LayOut>
std::shared_ptr<void> scratch(Context& context, const LayOut& lay_out) {
  return laid_out([&](Index bytes) { return context.backend().recycled_memory(bytes); }, lay_out);
}

}  // namespace diatile::detail
