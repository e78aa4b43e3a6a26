#include "core/operation.hpp"

#include <ctime>
#include <utility>

namespace diatile::detail {
namespace {

constexpr std::chrono::milliseconds between_polls{50};

// Null unless there is something to poll.
thread_local Operation* polled = nullptr;

// It ticks only every few milliseconds, but takes a fifth of the time to read.
std::chrono::nanoseconds coarse_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

Operation::Operation(Backend& backend, Place place)
    : backend_(backend),
      outer_(std::exchange(polled, backend.poll() && place == Place::apart ? this : nullptr)) {
  if (polled != nullptr) due_ = coarse_now() + between_polls;
}

Operation::~Operation() {
  polled = outer_;
  backend_.return_borrowed_workspace();
}

void Operation::poll() {
  Operation* const operation = polled;
  if (operation == nullptr || coarse_now() < operation->due_) return;
  operation->is_long_ = true;
  operation->backend_.poll()();
  operation->due_ = coarse_now() + between_polls;
}

bool Operation::is_long() { return polled != nullptr && polled->is_long_; }

}  // namespace diatile::detail
