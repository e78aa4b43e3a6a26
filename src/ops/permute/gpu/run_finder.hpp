// Where one run of one box begins and ends. Kernels call this, and tests do on the host.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/host_device.hpp"
#include "ops/permute/gpu/box.hpp"

namespace diatile::detail::gpu {

/// Calls `visit(axis, place)` with a box's place along each axis, counted in boxes.
template <class Visit>
DIATILE_HOST_DEVICE void for_each_place(const Box& box, unsigned number, const Visit& visit) {
  DIATILE_ROLLED
  for (int i = 0; i < box.rank; ++i) {
    const int axis = box.order[i];
    const unsigned rest = number / box.axes[axis].count;
    visit(axis, number - rest * box.axes[axis].count);
    number = rest;
  }
}

/// The sizes are those of a BoxPlan. A run's line is all the elements that continue it.
template <int Size, int LoadBytes, int StoreBytes>
class RunFinder {
  static constexpr bool is_packed = LoadBytes > Size;

 public:
  DIATILE_HOST_DEVICE RunFinder(const Box& box, const Side& side, unsigned number, int run)
      : side_(side), start_(side.data) {
    Index along = 0;
    unsigned drift = box.drift;
    bool inside = true;
    for_each_place(box, number, [&](int axis, unsigned place) {
      const Box::Axis& cut = box.axes[axis];
      const int rest = side.digits[axis].quotient(run);
      const int digit = run - rest * side.digits[axis].value;
      const Index index = Index{place} * cut.step + digit;
      run = rest;
      inside &= index < cut.extent;
      start_ += index * side.strides[axis];
      shared_ += digit * cut.shared;
      drift += place * cut.drift;
      if (axis == side.last) along = index;
    });
    const auto elements = [&](Index count) {
      return static_cast<int>(std::min(count, Index{SmallDivisor::limit})) * side.inner;
    };
    if (is_packed) shared_ += static_cast<int>(drift & 3U);
    before_ = elements(along);
    after_ = inside ? elements(box.axes[side.last].extent - along) : 0;
  }

  /// A word that holds an end of the run is loaded whole, unless it reaches past the line. Then
  /// its elements go to `load_alone(offset in shared memory, address)`.
  template <class LoadAlone>
  [[nodiscard]] DIATILE_HOST_DEVICE Run input(const LoadAlone& load_alone) const {
    const int length = std::min(after_, side_.length);
    int begin = 0;
    int end = length;
    if (is_packed && length > 0) {
      constexpr unsigned mask = LoadBytes - 1;
      const int early = past(0, mask);
      const int late = short_of(length, mask);
      begin = early <= before_ ? -early : short_of(0, mask);
      end = std::max(begin, length + late <= after_ ? length + late : length - past(length, mask));
      DIATILE_ROLLED
      for (int i = 0; i < std::min(begin, length); ++i) load_alone(shared_ + i * Size, address(i));
      DIATILE_ROLLED
      for (int i = std::max(end, 0); i < length; ++i) load_alone(shared_ + i * Size, address(i));
    }
    Run run{};
    run.start = address(begin);
    run.shared = shared_ + begin * Size;
    run.words = (end - begin) / (LoadBytes / Size);
    return run;
  }

  [[nodiscard]] DIATILE_HOST_DEVICE Run output() const {
    constexpr unsigned mask = is_packed ? StoreBytes - 1 : 0;
    constexpr int per_word = StoreBytes / Size;
    const int end = std::min(after_, side_.length + short_of(side_.length, side_.cut_mask));
    const int begin = std::min(end, before_ > 0 ? short_of(0, side_.cut_mask) : 0);
    const int first = std::min(end, begin + short_of(begin, mask));
    Run run{};
    run.start = address(first);
    run.shared = shared_;
    run.first = first;
    run.words = (end - first) / per_word;
    run.idle_lanes = past(first, side_.lane_mask) / per_word;
    run.head = first - begin;
    run.tail = (end - first) % per_word;
    return run;
  }

 private:
  // Past element 0, only for a run without gaps.
  [[nodiscard]] DIATILE_HOST_DEVICE std::byte* address(int index) const {
    return start_ + Index{index} * Size;
  }

  // Elements from the last address without the bits of `mask`, and to the next one.
  [[nodiscard]] DIATILE_HOST_DEVICE int past(int index, unsigned mask) const {
    return static_cast<int>((reinterpret_cast<std::uintptr_t>(address(index)) & mask) / Size);
  }
  [[nodiscard]] DIATILE_HOST_DEVICE int short_of(int index, unsigned mask) const {
    return static_cast<int>((-reinterpret_cast<std::uintptr_t>(address(index)) & mask) / Size);
  }

  const Side& side_;
  std::byte* start_;
  int shared_ = 0;
  int before_ = 0, after_ = 0;  // The line's elements before the run, and from its start. Capped.
};

}  // namespace diatile::detail::gpu
