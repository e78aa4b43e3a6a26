// A thread for each item, or a warp. Its scratch limbs are in shared memory, or in global if they
// are many.
#pragma once

#include "cuda/check.hpp"
#include "cuda/passes.cuh"
#include "ops/mp/gpu/run.hpp"
#include "ops/mp/gpu/thread.cuh"
#include "ops/mp/gpu/warp.cuh"
#include "ops/mp/grid.hpp"

namespace diatile::detail::big {

inline constexpr int most_threads = 128;

template <class Pass, int Lanes>
__global__ void __launch_bounds__(most_threads, 1)
    each_number(const __grid_constant__ Pass pass, int pitch, Limb* spilled) {
  extern __shared__ Limb shared[];
  const int in_block = blockDim.x / Lanes;
  const int own = threadIdx.x / Lanes;
  const Index first = Index{blockIdx.x} * in_block + own;
  Limb* const scratch = spilled == nullptr ? shared + own * pitch : spilled + first * pitch;
  const Index items = pass.items();
  for (Index item = first; item < items; item += Index{gridDim.x} * in_block) {
    pass.template apply<std::conditional_t<Lanes == 1, Thread, Warp>>(item, scratch);
    if constexpr (Lanes > 1) __syncwarp();
  }
}

template <int Lanes, class Pass>
void launch_each_number(cuda::Gpu& gpu, const Pass& pass) {
  // An odd pitch keeps a warp's threads in different banks.
  const int pitch = pass.scratch() == 0 ? 0 : pass.scratch() | 1;
  const Index bytes = Index{sizeof(Limb)} * pitch;
  // Small blocks spread a few long items over all multiprocessors.
  int in_block = most_threads / Lanes;
  while (in_block * Lanes > 32 && pass.items() < 4 * in_block * gpu.processors()) in_block /= 2;
  while (in_block > 1 && in_block * bytes > 48 * kib) in_block /= 2;
  const bool spills = bytes > 48 * kib;
  const Index most_blocks = (spills ? 8 : 256) * Index{gpu.processors()};
  const Index blocks = std::min(ceil_div(pass.items(), in_block), most_blocks);
  const std::shared_ptr<void> spilled = gpu.temporary_memory(spills ? blocks * bytes : 0);
  const int shared_bytes = spills ? 0 : static_cast<int>(in_block * bytes);
  cuda::launch(gpu, {"mp_pass", blocks, dim3(in_block * Lanes), shared_bytes},
               each_number<Pass, Lanes>, pass, pitch, static_cast<Limb*>(spilled.get()));
}

template <class Pass>
void run_on_gpu(Context& context, const Pass& pass) {
  cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  const cuda::DeviceScope on_device(gpu.device().index());
  if constexpr (Reduces<Pass>) {
    cuda::run_pass(gpu, "mp_reduce", pass, pass.length());
  } else {
    if constexpr (requires { pass.shared_limbs(); }) {
      if (takes_warps(gpu, pass.items(), pass.shared_limbs()))
        return launch_each_number<32>(gpu, pass);
    }
    launch_each_number<1>(gpu, pass);
  }
}

}  // namespace diatile::detail::big
