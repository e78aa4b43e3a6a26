// Row FFTs by FFTW, a row to a call, on the context's threads.
#include <fftw3.h>

#include <cstring>
#include <list>
#include <mutex>

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/host_memory.hpp"
#include "cpu/threads.hpp"
#include "ops/fourier/cpu/kernels.hpp"

namespace diatile::detail::fourier {
namespace {

// FFTW's planner serves one thread at a time. The lock is never destroyed, since a static
// FourierPlan may outlive this file's objects.
std::recursive_mutex& planner_lock() {
  static auto* const lock = new std::recursive_mutex;
  return *lock;
}

// From one array to another. Estimated and not timed, so that every run gives the same bits.
class FftwPlan {
 public:
  FftwPlan(int length, bool is_single) : length_(length), is_single_(is_single) {
    // The planner looks only at their alignment.
    const auto from = allocate_host(Index{length} * c128.size);
    const auto to = allocate_host(Index{length} * c128.size);
    constexpr unsigned flags = FFTW_ESTIMATE | FFTW_PRESERVE_INPUT;
    if (is_single) {
      single_ = fftwf_plan_dft_1d(length, static_cast<fftwf_complex*>(from.get()),
                                  static_cast<fftwf_complex*>(to.get()), FFTW_BACKWARD, flags);
    } else {
      double_ = fftw_plan_dft_1d(length, static_cast<fftw_complex*>(from.get()),
                                 static_cast<fftw_complex*>(to.get()), FFTW_BACKWARD, flags);
    }
    if (single_ == nullptr && double_ == nullptr) {
      fail<DeviceError>("FFTW could not plan a transform of length {}", length);
    }
  }
  FftwPlan(const FftwPlan&) = delete;
  FftwPlan& operator=(const FftwPlan&) = delete;
  ~FftwPlan() {
    const std::scoped_lock lock(planner_lock());
    is_single_ ? fftwf_destroy_plan(single_) : fftw_destroy_plan(double_);
  }

  /// The latest are kept, since making one takes longer than a small sum.
  static std::shared_ptr<const FftwPlan> find(int length, bool is_single) {
    constexpr std::size_t most_kept = 16;
    const std::scoped_lock lock(planner_lock());
    static std::list<std::shared_ptr<const FftwPlan>> latest;
    const auto found = std::ranges::find_if(latest, [&](const auto& plan) {
      return plan->length_ == length && plan->is_single_ == is_single;
    });
    if (found != latest.end()) {
      latest.splice(latest.begin(), latest, found);
    } else {
      latest.push_front(std::make_shared<FftwPlan>(length, is_single));
      if (latest.size() > most_kept) latest.pop_back();
    }
    return latest.front();
  }

  void run(void* from, void* to) const {
    if (is_single_) {
      fftwf_execute_dft(single_, static_cast<fftwf_complex*>(from),
                        static_cast<fftwf_complex*>(to));
    } else {
      fftw_execute_dft(double_, static_cast<fftw_complex*>(from), static_cast<fftw_complex*>(to));
    }
  }

 private:
  int length_;
  bool is_single_;
  fftwf_plan single_ = nullptr;
  fftw_plan double_ = nullptr;
};

// Each worker has a row of its own, whose margins stay zero.
class FftwRows final : public RowFft {
 public:
  FftwRows(const Plane& plane, int threads)
      : plan_(FftwPlan::find(static_cast<int>(plane.columns), plane.is_single)),
        row_bytes_(plane.columns * plane.type().size),
        rows_in_task_(ceil_div(16 * kib, plane.columns)),
        workers_(static_cast<int>(std::min<Index>(threads, ceil_div(plane.rows, rows_in_task_)))) {}

  [[nodiscard]] Index work_bytes() const override { return workers_ * row_bytes_; }

  void run(Context& context, const Plane& plane, Span filled, std::byte* work) const override {
    const Index entry = plane.type().size;
    std::vector<char> is_clear(workers_);
    const int workers = std::min(workers_, context.threads());
    cpu::parallel_for(workers, ceil_div(plane.rows, rows_in_task_), [&](Index task, int worker) {
      std::byte* const own = work + worker * row_bytes_;
      if (std::exchange(is_clear[worker], 1) == 0) std::memset(own, 0, row_bytes_);
      const Index end = std::min(plane.rows, (task + 1) * rows_in_task_);
      for (Index row = task * rows_in_task_; row < end; ++row) {
        std::byte* const cells = plane.data + row * plane.pitch * entry;
        std::memcpy(own + filled.first * entry, cells + filled.first * entry, filled.count * entry);
        plan_->run(own, cells);
      }
    });
  }

 private:
  std::shared_ptr<const FftwPlan> plan_;
  Index row_bytes_, rows_in_task_;
  int workers_;
};

}  // namespace

std::unique_ptr<RowFft> CpuKernels::plan_fft(Context& context, const Plane& plane) const {
  return std::make_unique<FftwRows>(plane, context.threads());
}

}  // namespace diatile::detail::fourier
