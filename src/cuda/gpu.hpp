// The CUDA back end of a context.
#pragma once

#include <memory>
#include <unordered_set>

#include "core/backend.hpp"
#include "cuda/limits.hpp"

namespace diatile::detail::cuda {

class Cublas;
class Cufft;

class Gpu final : public Backend {
 public:
  Gpu(Device device, const ContextOptions& options);
  ~Gpu() override;

  /// The back end of a context whose device is a GPU.
  static Gpu& of(Backend& backend) { return static_cast<Gpu&>(backend); }

  [[nodiscard]] const Limits& limits() const { return limits_; }

  /// Loads cuBLAS on first use. Null if it is not installed, or cannot run.
  Cublas* cublas();

  /// Loads cuFFT on first use. Null if it is not installed.
  Cufft* cufft();

  /// Host memory that kernels can write, for small answers that the host waits for.
  void* mailbox();
  static constexpr Index mailbox_bytes = Index{64} * 1024;

  [[nodiscard]] int processors() const override { return limits_.multiprocessors; }
  Memory memory() override;
  bool is_capturing() override;

  void clear(void* memory, Index bytes) { fill_bytes(memory, bytes, 0); }

  void fill_bytes(void* memory, Index bytes, int value) override;
  void transfer(const void* from, void* to, Index bytes) override;
  std::byte* staging_for(const void* host) override;
  void synchronize() override;
  void check_reachable(std::string_view operation, std::string_view name,
                       const void* memory) override;

  /// Kernels that have been allowed more than the default shared memory.
  std::unordered_set<const void*> opted_in;

 private:
  std::shared_ptr<void> allocate_default(Index bytes) override;
  std::shared_ptr<void> allocate_workspace(Index bytes) override;
  void check_stream(Stream stream) override;

  Limits limits_;
  bool has_memory_pools_ = false;
  std::unique_ptr<Cublas> cublas_;
  std::unique_ptr<Cufft> cufft_;
  std::shared_ptr<void> mailbox_, staging_;
  /// Tells the workspace's deleter that the stream may be gone.
  bool closing_ = false;
};

}  // namespace diatile::detail::cuda
