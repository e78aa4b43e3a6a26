// Host data where a context's kernels can reach it. On the CPU nothing is copied.
#pragma once

#include <memory>
#include <span>

#include "core/backend.hpp"
#include "core/host_memory.hpp"

namespace diatile::detail::antenna {

/// Uninitialised host memory that only grows, since fresh pages cost more than filling them.
template <class T>
class Scratch {
 public:
  std::span<T> take(Index count) {
    if (count > capacity_) {
      memory_ = nullptr;
      memory_ = allocate_host(count * Index{sizeof(T)});
      capacity_ = count;
    }
    return {static_cast<T*>(memory_.get()), static_cast<std::size_t>(count)};
  }

 private:
  std::shared_ptr<void> memory_;
  Index capacity_ = 0;
};

/// The counterpart of one host array at a time.
template <class T>
class Staged {
 public:
  explicit Staged(Context& context) : backend_(context.backend()) {}

  std::span<const T> send(std::span<const T> host) {
    if (!backend_.device().is_cuda() || host.empty()) return host;
    const std::span<T> copy = reserve(host.size());
    backend_.transfer(host.data(), copy.data(), static_cast<Index>(host.size_bytes()));
    backend_.synchronize();
    return copy;
  }

  /// Calls `fill` with memory on the device, and leaves what it wrote in `host`.
  template <class Fill>
  void receive(std::span<T> host, const Fill& fill) {
    if (!backend_.device().is_cuda()) return fill(host);
    const std::span<T> copy = reserve(host.size());
    fill(copy);
    backend_.transfer(copy.data(), host.data(), static_cast<Index>(host.size_bytes()));
    backend_.synchronize();
  }

 private:
  std::span<T> reserve(std::size_t count) {
    if (count > capacity_) {
      memory_ = backend_.allocate(static_cast<Index>(count * sizeof(T)));
      capacity_ = count;
    }
    return {static_cast<T*>(memory_.get()), count};
  }

  Backend& backend_;
  std::shared_ptr<void> memory_;
  std::size_t capacity_ = 0;
};

}  // namespace diatile::detail::antenna
