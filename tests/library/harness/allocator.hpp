#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "diatile/copy.hpp"

namespace diatile::test {

/// Hands out memory that is full of NaN, and keeps the books.
class CountingAllocator final : public Allocator {
 public:
  explicit CountingAllocator(Device device) : source_(device) {}

  void* allocate(std::size_t bytes, Stream /*stream*/) override {
    ++calls;
    if (refuses) return nullptr;
    const std::vector<std::uint8_t> poison(bytes + misalignment, 0xff);
    Array block = copy_to(source_, vector_view(Device::cpu(), poison.data(), std::ssize(poison)),
                          source_.device());
    void* memory = block.data<std::uint8_t>() + misalignment;
    blocks_.emplace(memory, std::move(block));
    live_bytes += bytes;
    peak_bytes = std::max(peak_bytes, live_bytes);
    return memory;
  }

  void deallocate(void* memory, std::size_t bytes, Stream /*stream*/) noexcept override {
    EXPECT_EQ(blocks_.erase(memory), 1U);
    live_bytes -= bytes;
  }

  bool refuses = false;
  std::size_t misalignment = 0;
  int calls = 0;
  std::size_t live_bytes = 0;
  std::size_t peak_bytes = 0;

 private:
  Context source_;
  std::map<void*, Array> blocks_;
};

}  // namespace diatile::test
