#include "core/copy_queue.hpp"

#include <vector>

#include "cuda/check.hpp"

namespace diatile::detail {
namespace cuda {
namespace {

class SecondStream final : public CopyQueue {
 public:
  SecondStream(Backend& gpu, int marks) : gpu_(gpu) {
    const DeviceScope on_device(gpu.device().index());
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream for copies");
    stream_.reset(stream, [](cudaStream_t own) { discard(cudaStreamDestroy(own)); });
    events_.reserve(marks + 1);
    for (int k = 0; k <= marks; ++k) {
      cudaEvent_t event = nullptr;
      check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
      events_.emplace_back(event, [](cudaEvent_t own) { discard(cudaEventDestroy(own)); });
    }
  }
  SecondStream(const SecondStream&) = delete;
  SecondStream& operator=(const SecondStream&) = delete;

  ~SecondStream() override {
    clean_up([&] {
      const DeviceScope on_device(gpu_.device().index());
      discard(cudaStreamSynchronize(stream_.get()));
      discard(cudaStreamSynchronize(gpu_.stream()));
    });
  }

  std::byte* pinned(Index bytes) override {
    const DeviceScope on_device(gpu_.device().index());
    void* memory = nullptr;
    check(cudaHostAlloc(&memory, static_cast<std::size_t>(bytes), cudaHostAllocDefault),
          "allocating pinned memory");
    pinned_.emplace_back(memory, [](void* own) { discard(cudaFreeHost(own)); });
    return static_cast<std::byte*>(memory);
  }

  void upload(const void* pinned, void* to, Index bytes) override {
    const DeviceScope on_device(gpu_.device().index());
    check(cudaMemcpyAsync(to, pinned, static_cast<std::size_t>(bytes), cudaMemcpyHostToDevice,
                          stream_.get()),
          "copying a slab");
    // A wait keeps what the event held when it was queued, so one event serves every copy.
    check(cudaEventRecord(events_.back().get(), stream_.get()), "copying a slab");
    check(cudaStreamWaitEvent(gpu_.stream(), events_.back().get()), "copying a slab");
  }

  void mark(int number) override {
    const DeviceScope on_device(gpu_.device().index());
    check(cudaEventRecord(events_[number].get(), gpu_.stream()), "marking a stream");
  }

  void wait_for(int number) override {
    check(cudaEventSynchronize(events_[number].get()), "waiting for the GPU");
  }

 private:
  Backend& gpu_;
  std::shared_ptr<CUstream_st> stream_;
  std::vector<std::shared_ptr<CUevent_st>> events_;
  std::vector<std::shared_ptr<void>> pinned_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<CopyQueue> make_copy_queue(Backend& gpu, int marks) {
  return std::make_unique<cuda::SecondStream>(gpu, marks);
}

}  // namespace diatile::detail
