// A ring of shared-memory slots that some warps fill and others drain, with no block-wide barrier.
#pragma once

#include "cuda/ptx/barrier.cuh"

namespace diatile::detail::cuda {

/// Each thread walks its own copy round the slots.
class Ring {
 public:
  /// `barriers` has 16 bytes for each slot.
  __device__ Ring(const void* barriers, int slots)
      : barriers_(ptx::shared_address(barriers)), slots_(slots) {}

  /// For one thread, before a __syncthreads.
  __device__ void init(int filling_threads, int draining_warps) const {
    for (Ring at = *this; at.lap_ == 0; at.advance()) {
      at.filled().init(filling_threads);
      at.drained().init(32 * draining_warps);
    }
  }

  __device__ int slot() const { return slot_; }
  __device__ ptx::Barrier filled() const { return {barriers_ + 16 * slot_}; }

  __device__ void wait_until_free() const { drained().wait(lap_ ^ 1); }
  __device__ void wait_until_filled() const { filled().wait(lap_); }

  /// Each lane says that it has finished reading the slot. Were one to speak for its warp,
  /// racecheck would not follow.
  __device__ void release() const { drained().arrive(); }

  __device__ void advance() {
    if (++slot_ == slots_) {
      slot_ = 0;
      lap_ ^= 1;
    }
  }

 private:
  __device__ ptx::Barrier drained() const { return {barriers_ + 16 * slot_ + 8}; }

  ptx::Shared barriers_;
  int slots_;
  int slot_ = 0;
  int lap_ = 0;
};

}  // namespace diatile::detail::cuda
