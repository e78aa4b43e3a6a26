#include "ops/fourier/cpu/fftw_plan.hpp"

#include <algorithm>
#include <list>
#include <mutex>

#include "core/fail.hpp"
#include "core/host_memory.hpp"

namespace diatile::detail::fourier {
namespace {

// FFTW's planner serves one thread at a time. The lock is never destroyed, since a static
// FourierPlan may outlive this file's objects.
std::recursive_mutex& planner_lock() {
  static auto* const lock = new std::recursive_mutex;
  return *lock;
}

}  // namespace

FftwPlan::FftwPlan(int length, bool is_single) : length_(length), is_single_(is_single) {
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

FftwPlan::~FftwPlan() {
  const std::scoped_lock lock(planner_lock());
  is_single_ ? fftwf_destroy_plan(single_) : fftw_destroy_plan(double_);
}

std::shared_ptr<const FftwPlan> FftwPlan::find(int length, bool is_single) {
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

void FftwPlan::run(void* from, void* to) const {
  if (is_single_) {
    fftwf_execute_dft(single_, static_cast<fftwf_complex*>(from), static_cast<fftwf_complex*>(to));
  } else {
    fftw_execute_dft(double_, static_cast<fftw_complex*>(from), static_cast<fftw_complex*>(to));
  }
}

}  // namespace diatile::detail::fourier
