// What a context is inside. The core declares it, and each back end completes it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "diatile/context.hpp"
#include "diatile/view.hpp"

namespace diatile::detail {

class Backend {
 public:
  Backend(Device device, ContextOptions options);
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] Stream stream() const { return stream_; }
  [[nodiscard]] int threads() const { return options_.threads; }
  [[nodiscard]] Index workspace_limit() const {
    return static_cast<Index>(options_.workspace_limit);
  }
  [[nodiscard]] const std::function<void()>& poll() const { return options_.poll; }

  void set_stream(Stream stream);

  /// Lowers the number of threads while it lives.
  class ThreadLimit {
   public:
    ThreadLimit(Backend& backend, int most)
        : threads_(backend.options_.threads),
          before_(std::exchange(threads_, std::min(threads_, most))) {}
    ThreadLimit(const ThreadLimit&) = delete;
    ThreadLimit& operator=(const ThreadLimit&) = delete;
    ~ThreadLimit() { threads_ = before_; }

   private:
    int& threads_;
    int before_;
  };

  /// Memory aligned to 256 bytes, which may outlive the back end. Throws MemoryError.
  std::shared_ptr<void> allocate(Index bytes);

  /// Scratch memory of at most workspace_limit() bytes, aligned to 256. Its contents are undefined,
  /// and the next call may replace it. It grows with room to spare, but not past `most`.
  std::byte* workspace(Index bytes, Index most = std::numeric_limits<Index>::max());
  void return_borrowed_workspace() noexcept;

  /// Memory for a status that a call returns. It is used again once the caller has let go of it, so
  /// that a call neither allocates nor waits.
  std::shared_ptr<void> status_memory(Index bytes);

  /// Memory for a plan that lasts for one call, and so is used only on the context's stream. The
  /// latest block of the library's own is kept for the next call, unless it is very large.
  std::shared_ptr<void> recycled_memory(Index bytes);
  /// What recycled_memory can supply with no allocation.
  [[nodiscard]] Index recycled_bytes() const { return recycled_bytes_; }

  /// Memory for use on the context's stream, outside any capture. Once the caller has let go of
  /// it, it is kept for a later call, up to an eighth of the device's memory in all.
  std::shared_ptr<void> temporary_memory(Index bytes);
  /// What temporary_memory keeps and nobody uses.
  [[nodiscard]] Index spare_bytes() const;

  /// Threads, or a GPU's multiprocessors.
  [[nodiscard]] virtual int processors() const { return threads(); }
  struct Memory {
    Index free, total;
  };
  virtual Memory memory() = 0;
  /// Whether work is being recorded into a graph, which can run at any later time.
  virtual bool is_capturing() { return false; }

  /// Queues a plain copy to, from or within the device.
  virtual void transfer(const void* from, void* to, Index bytes);
  /// Pinned memory through which to move `host`, or null if that is pinned itself or there is none.
  virtual std::byte* staging_for(const void* /*host*/) { return nullptr; }
  static constexpr Index staging_bytes = Index{32} << 20;
  /// Queues setting each of `bytes` of the device's memory to `value`.
  virtual void fill_bytes(void* memory, Index bytes, int value);
  virtual void synchronize() {}
  /// Throws ValueError if the device cannot reach memory that a view claims to be on it.
  virtual void check_reachable(std::string_view /*operation*/, std::string_view /*name*/,
                               const void* /*memory*/) {}

  /// Tables on the device that are costly to make, each under a key. A new stream drops them.
  std::vector<std::pair<Index, std::shared_ptr<const void>>> tables;

  /// Tests and benchmarks name a method here. It is used wherever it can do the problem.
  std::string forced_method;
  /// A string literal, set by each operation.
  std::string_view last_method;

 protected:
  virtual std::shared_ptr<void> allocate_default(Index bytes) = 0;
  virtual std::shared_ptr<void> allocate_workspace(Index bytes) { return allocate_default(bytes); }
  /// Throws ValueError unless the stream, which is not null, belongs to the device.
  virtual void check_stream(Stream stream);
  /// For destructors of back ends that the workspace depends on.
  void release_workspace();

 private:
  void retire_workspace();

  Device device_;
  Stream stream_ = nullptr;
  ContextOptions options_;
  std::shared_ptr<void> workspace_;
  Index workspace_bytes_ = 0;
  bool workspace_captured_ = false;
  std::vector<std::shared_ptr<void>> kept_for_graphs_;
  std::vector<std::pair<Index, std::shared_ptr<void>>> statuses_;     // Each with its size.
  std::vector<std::pair<Index, std::shared_ptr<void>>> temporaries_;  // Likewise, oldest first.
  Index most_temporary_bytes_ = 0;
  std::shared_ptr<void> recycled_;
  Index recycled_bytes_ = 0;
};

// Defined in src/cpu.
std::unique_ptr<Backend> make_cpu_backend(const ContextOptions& options);
DeviceInfo describe_cpu();
int default_thread_count();

// Defined in src/cuda, or by its stub in a CPU-only build.
std::unique_ptr<Backend> make_cuda_backend(Device device, const ContextOptions& options);
DeviceList list_gpus();

}  // namespace diatile::detail
