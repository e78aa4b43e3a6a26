#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include "diatile/device.hpp"

namespace diatile {

/// A source of memory on a context's device, such as a framework's pool. Both calls are ordered on
/// `stream`: work already queued there may still use memory that is handed back. So the stream must
/// outlive that memory.
class Allocator {
 public:
  virtual ~Allocator() = default;
  /// Memory aligned to 256 bytes. On failure, throw or return null.
  virtual void* allocate(std::size_t bytes, Stream stream) = 0;
  virtual void deallocate(void* memory, std::size_t bytes, Stream stream) noexcept = 0;
};

struct ContextOptions {
  /// CPU threads. 0 follows the process's affinity and OMP_NUM_THREADS.
  int threads = 0;
  /// The most scratch memory that an operation may use; at least 1 MiB.
  std::size_t workspace_limit = std::size_t{256} << 20U;
  /// Supplies the workspace and this context's arrays. Null is the library's own.
  std::shared_ptr<Allocator> allocator = nullptr;
  /// Each call takes its workspace from `allocator` and hands it back, in a graph capture too. The
  /// allocator must then keep a graph's memory for that graph, as PyTorch's pool does.
  bool borrow_workspace = false;
  /// Called on the caller's thread every 50 ms or so of long CPU work. If it throws, the call is
  /// abandoned with that exception and its output is undefined. Work in place is never polled.
  std::function<void()> poll = nullptr;
};

namespace detail {
class Backend;
}

/// A device, a stream and reusable workspace. Use a context from one thread at a time (from one
/// thread only, with cudaStreamPerThread). A CUDA graph that captured its work shares its
/// workspace: keep the context alive, and do not run the graph beside the context's other work.
class Context {
 public:
  /// Throws DeviceError, with the reason, if the device cannot be used.
  explicit Context(Device device = Device::cpu(), const ContextOptions& options = {});
  Context(Device device, Stream stream, const ContextOptions& options = {});
  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;
  ~Context();

  [[nodiscard]] Device device() const;
  [[nodiscard]] Stream stream() const;
  [[nodiscard]] int threads() const;
  /// The name of the method that the latest operation used, for reports. Names may change.
  [[nodiscard]] std::string_view last_method() const;

  /// Queues later work on another stream of the device, and lets go of the workspace. The old
  /// stream must still exist, unless the workspace is borrowed.
  void set_stream(Stream stream);

  /// Waits for the stream, and throws DeviceError if queued work failed.
  void synchronize();

  /// For the library's own use.
  [[nodiscard]] detail::Backend& backend() const;

 private:
  std::unique_ptr<detail::Backend> backend_;
};

}  // namespace diatile
