#include "cuda/gpu.hpp"

#include <optional>

#include "core/fail.hpp"
#include "cuda/check.hpp"
#include "cuda/cublas.hpp"
#include "cuda/cufft.hpp"
#include "cuda/devices.hpp"

namespace diatile::detail {
namespace cuda {
namespace {

void* allocate_on(Device device, Index bytes) {
  const DeviceScope on_device(device.index());
  const SetupScope setup;
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, static_cast<std::size_t>(bytes));
  if (status != cudaErrorMemoryAllocation) {
    check(status, "allocating GPU memory");
    return memory;
  }
  discard(status);
  std::size_t free = 0;
  std::size_t total = 0;
  discard(cudaMemGetInfo(&free, &total));
  fail<MemoryError>("cannot allocate {} on {}; {} of its {} are free",
                    describe_bytes(static_cast<double>(bytes)), to_string(device),
                    describe_bytes(static_cast<double>(free)),
                    describe_bytes(static_cast<double>(total)));
}

// In the order of a stream, or else with cudaFree, which waits for every kernel.
void free_on(int device, void* memory, std::optional<Stream> stream = std::nullopt) noexcept {
  clean_up([&] {
    const DeviceScope on_device(device);
    discard(stream ? cudaFreeAsync(memory, *stream) : cudaFree(memory));
  });
}

void free_pinned(void* memory) noexcept {
  clean_up([&] { discard(cudaFreeHost(memory)); });
}

bool is_captured(Stream stream) {
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(stream, &status), "asking whether the stream is being captured");
  return status != cudaStreamCaptureStatusNone;
}

}  // namespace

Gpu::Gpu(Device device, const ContextOptions& options)
    : Backend(device, options), limits_(usable_limits(device.index())) {
  const std::string starting = "starting " + to_string(device);
  const SetupScope setup(starting);
  check(cudaInitDevice(device.index(), 0, 0), starting);
  int pools = 0;
  check(cudaDeviceGetAttribute(&pools, cudaDevAttrMemoryPoolsSupported, device.index()),
        "reading a GPU's limits");
  has_memory_pools_ = pools != 0;
}

void Gpu::check_stream(Stream stream) {
  const DeviceScope on_device(device().index());
  const SetupScope setup;
  if (is_captured(stream)) return;
  int owner = 0;
  check(cudaStreamGetDevice(stream, &owner), "Context: reading the stream's GPU");
  if (owner != device().index()) {
    fail("Context: the stream belongs to cuda:{}, but the device is {}", owner,
         to_string(device()));
  }
}

Gpu::~Gpu() {
  closing_ = true;
  release_workspace();
}

Cublas* Gpu::cublas() {
  if (limits_.is_ptx_forced) return nullptr;  // It does not start from PTX alone.
  if (!cublas_ && Cublas::is_installed()) cublas_ = std::make_unique<Cublas>();
  return cublas_.get();
}

Cufft* Gpu::cufft() {
  if (!cufft_ && Cufft::is_installed()) cufft_ = std::make_unique<Cufft>();
  return cufft_.get();
}

void* Gpu::mailbox() {
  if (mailbox_) return mailbox_.get();
  const DeviceScope on_device(device().index());
  const SetupScope setup;
  void* memory = nullptr;
  check(cudaHostAlloc(&memory, mailbox_bytes, cudaHostAllocMapped), "allocating pinned memory");
  mailbox_.reset(memory, free_pinned);
  return memory;
}

Backend::Memory Gpu::memory() {
  const DeviceScope on_device(device().index());
  const SetupScope setup;
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking how much GPU memory is free");
  return {static_cast<Index>(free), static_cast<Index>(total)};
}

void Gpu::fill_bytes(void* memory, Index bytes, int value) {
  const DeviceScope on_device(device().index());
  check(cudaMemsetAsync(memory, value, static_cast<std::size_t>(bytes), stream()),
        "clearing GPU memory");
}

void Gpu::transfer(const void* from, void* to, Index bytes) {
  const DeviceScope on_device(device().index());
  check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), cudaMemcpyDefault, stream()),
        "copy");
}

std::byte* Gpu::staging_for(const void* host) {
  const DeviceScope on_device(device().index());
  const SetupScope setup;
  cudaPointerAttributes pointer{};
  check(cudaPointerGetAttributes(&pointer, host), "copy");
  if (pointer.type != cudaMemoryTypeUnregistered) return nullptr;
  if (!staging_) {
    void* memory = nullptr;
    const cudaError_t status = cudaHostAlloc(&memory, staging_bytes, cudaHostAllocDefault);
    if (status == cudaSuccess) staging_.reset(memory, free_pinned);
    discard(status);
  }
  return static_cast<std::byte*>(staging_.get());
}

void Gpu::synchronize() {
  const DeviceScope on_device(device().index());
  check(cudaStreamSynchronize(stream()), "waiting for the GPU");
}

void Gpu::check_reachable(std::string_view operation, std::string_view name, const void* memory) {
  const DeviceScope on_device(device().index());
  cudaPointerAttributes pointer{};
  check(cudaPointerGetAttributes(&pointer, memory), operation);
  if (pointer.type == cudaMemoryTypeUnregistered) {
    fail("{}: the view of {} says {}, but {} is not memory that CUDA knows; copy it to the GPU",
         operation, name, to_string(device()), memory);
  }
  if (pointer.type == cudaMemoryTypeDevice && pointer.device != device().index()) {
    fail("{}: the view of {} says {}, but its memory is on cuda:{}", operation, name,
         to_string(device()), pointer.device);
  }
}

std::shared_ptr<void> Gpu::allocate_default(Index bytes) {
  return {allocate_on(device(), bytes),
          [index = device().index()](void* memory) { free_on(index, memory); }};
}

// An outgrown workspace is freed in stream order, so that the caller never has to wait.
std::shared_ptr<void> Gpu::allocate_workspace(Index bytes) {
  return {allocate_on(device(), bytes), [this](void* memory) {
            if (closing_ || !has_memory_pools_) return free_on(device().index(), memory);
            free_on(device().index(), memory, stream());
          }};
}

bool Gpu::is_capturing() { return is_captured(stream()); }

}  // namespace cuda

std::unique_ptr<Backend> make_cuda_backend(Device device, const ContextOptions& options) {
  return std::make_unique<cuda::Gpu>(device, options);
}

}  // namespace diatile::detail
