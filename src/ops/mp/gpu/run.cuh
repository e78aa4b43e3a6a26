// A thread for each item. Its scratch limbs are in shared memory, or in global if they are many.
#pragma once

#include "cuda/check.hpp"
#include "cuda/passes.cuh"
#include "ops/mp/gpu/run.hpp"
#include "ops/mp/grid.hpp"

namespace diatile::detail::big {

inline constexpr int most_threads = 128;

template <class Pass>
__global__ void __launch_bounds__(most_threads)
    each_number(const __grid_constant__ Pass pass, int pitch, Limb* spilled) {
  extern __shared__ Limb shared[];
  const Index first = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  Limb* const scratch = spilled == nullptr ? shared + threadIdx.x * pitch : spilled + first * pitch;
  const Index items = pass.items();
  for (Index item = first; item < items; item += Index{gridDim.x} * blockDim.x) {
    pass.template apply<limbs::Rolled>(item, scratch);
  }
}

template <class Pass>
void run_on_gpu(Context& context, const Pass& pass) {
  cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  const cuda::DeviceScope on_device(gpu.device().index());
  if constexpr (Reduces<Pass>) {
    cuda::run_pass(gpu, "mp_reduce", pass, pass.length());
  } else {
    // An odd pitch keeps a warp's threads in different banks.
    const int pitch = pass.scratch() == 0 ? 0 : pass.scratch() | 1;
    const Index bytes = Index{sizeof(Limb)} * pitch;
    // Small blocks spread a few long items over all multiprocessors.
    int threads = most_threads;
    while (threads > 32 && pass.items() < 4 * threads * gpu.processors()) threads /= 2;
    while (threads > 4 && threads * bytes > 48 * kib) threads /= 2;
    const bool spills = threads * bytes > 48 * kib;
    const Index most_blocks = (spills ? 8 : 256) * Index{gpu.processors()};
    const Index blocks = std::min(ceil_div(pass.items(), threads), most_blocks);
    const std::shared_ptr<void> spilled = gpu.temporary_memory(spills ? blocks * threads * bytes : 0);
    const int shared_bytes = spills ? 0 : static_cast<int>(threads * bytes);
    cuda::launch(gpu, {"mp_pass", blocks, dim3(threads), shared_bytes}, each_number<Pass>, pass,
                 pitch, static_cast<Limb*>(spilled.get()));
  }
}

}  // namespace diatile::detail::big
