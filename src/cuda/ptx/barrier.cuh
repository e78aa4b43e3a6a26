// Hopper's barriers, and the hand-over of registers between warps with different jobs.
#pragma once

#include <cstdint>

namespace diatile::detail::ptx {

/// An address in shared memory, as PTX counts it.
using Shared = std::uint32_t;

__device__ inline Shared shared_address(const void* pointer) {
  return static_cast<Shared>(__cvta_generic_to_shared(pointer));
}

/// Eight bytes of shared memory that flip phase each time a set number of arrivals is in.
struct Barrier {
  Shared address;

  __device__ void init(int arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals)
                 : "memory");
  }

  __device__ void arrive() const {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
  }

  /// Arrives, and makes the phase wait for that many bytes of bulk copies too.
  __device__ void arrive_expecting(int bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes)
                 : "memory");
  }

  /// Arrives later, when this thread's copy_async calls so far have landed.
  __device__ void arrive_after_copies() const {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(address) : "memory");
  }

  /// Waits until the phase of that parity is over.
  __device__ void wait(int parity) const {
    asm volatile(
        "{\n"
        ".reg .pred over;\n"
        "again: mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1;\n"
        "@!over bra again;\n"
        "}" ::"r"(address),
        "r"(parity)
        : "memory");
  }
};

/// __syncthreads for some of a block's warps. `id` is from 1 to 15.
__device__ inline void sync_group(int id, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

/// sync_group that also tells whether any thread's `vote` is true.
__device__ inline bool any_in_group(int id, int threads, bool vote) {
  int any;
  asm volatile(
      "{\n"
      ".reg .pred p;\n"
      "setp.ne.s32 p, %3, 0;\n"
      "bar.red.or.pred p, %1, %2, p;\n"
      "selp.s32 %0, 1, 0, p;\n"
      "}"
      : "=r"(any)
      : "r"(id), "r"(threads), "r"(int{vote})
      : "memory");
  return any != 0;
}

template <int Registers>
__device__ void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}

template <int Registers>
__device__ void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

/// The warp's index in its block, in a form that the compiler knows all lanes share.
__device__ inline int warp_index() { return __shfl_sync(~0U, threadIdx.x / 32, 0); }

}  // namespace diatile::detail::ptx
