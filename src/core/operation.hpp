// What lasts for one call of the public API.
#pragma once

#include <chrono>
#include <cstdint>

#include "core/backend.hpp"

namespace diatile::detail {

class Operation {
 public:
  /// Work in place is never abandoned, since that would lose its input.
  enum class Place : std::uint8_t { apart, in_place };

  explicit Operation(Backend& backend, Place place = Place::apart);
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  /// Hands back a borrowed workspace.
  ~Operation();

  /// Calls the context's `poll` if this thread is in an operation and that is due. It may throw.
  static void poll();
  /// Whether this thread's operation has lasted long enough to be polled.
  static bool is_long();

 private:
  Backend& backend_;
  Operation* outer_;
  std::chrono::nanoseconds due_{};
  bool is_long_ = false;
};

}  // namespace diatile::detail
