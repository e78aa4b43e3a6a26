// Any permutation, and square matrices in place, a box at a time.
#include "cuda/launch.hpp"
#include "ops/permute/gpu/kernels.hpp"
#include "ops/permute/gpu/staged_box.cuh"

namespace diatile::detail::gpu {
namespace {

template <class Staged>
__global__ void __launch_bounds__(max_box_threads)
    move_boxes(const __grid_constant__ BoxPlan plan, const __grid_constant__ Scaling scaling) {
  const Staged box(plan, box_memory());
  box.list_runs(blockIdx.x);
  __syncthreads();
  box.load();
  Staged::wait_for_loads();
  box.store(1, scaling);
}

// Each row of boxes takes the half that follows its diagonal, going round, and their mirror images.
constexpr unsigned pairs_in_row(const Box& box) { return box.axes[0].count / 2 + 1; }

template <class Staged>
__global__ void __launch_bounds__(max_box_threads)
    swap_boxes(const __grid_constant__ BoxPlan plan, const __grid_constant__ Scaling scaling,
               int bytes_each) {
  const unsigned count = plan.box.axes[0].count;
  const unsigned distance = blockIdx.x % pairs_in_row(plan.box);
  const unsigned row = blockIdx.x / pairs_in_row(plan.box) % count;
  const unsigned members = blockIdx.x / pairs_in_row(plan.box) / count;
  const unsigned column = (row + distance) % count;
  if (2 * distance == count && column < row) return;

  const auto each_box = [&](const auto& step) {
#pragma unroll 1
    for (int mirror = 0; mirror < (distance == 0 ? 1 : 2); ++mirror) {
      step(Staged(plan, box_memory() + mirror * bytes_each),
           (members * count + (mirror ? column : row)) * count + (mirror ? row : column));
    }
  };
  each_box([](const Staged& box, unsigned number) { box.list_runs(number); });
  __syncthreads();
  each_box([](const Staged& box, unsigned) { box.load(); });
  Staged::wait_for_loads();
  each_box([&](const Staged& box, unsigned) { box.store(1, scaling); });
}

template <bool Mirrored, class Body>
void dispatch_words(const BoxPlan& plan, const Body& body) {
  dispatch_size(plan.element_bytes, [&]<int Size>() {
    if constexpr (Size < 4) {
      using Packed = StagedBox<Size, 4, packed_store_bytes(Mirrored)>;
      if (plan.load_bytes > Size) return body.template operator()<Packed>();
    }
    body.template operator()<StagedBox<Size>>();
  });
}

}  // namespace

void launch_move_boxes(cuda::Gpu& gpu, const BoxPlan& plan, const Scaling& scaling) {
  dispatch_words<false>(plan, [&]<class Staged>() {
    cuda::launch(gpu, {"move_boxes", plan.boxes(), dim3(plan.threads), plan.shared_bytes()},
                 move_boxes<Staged>, plan, scaling);
  });
}

void launch_swap_boxes(cuda::Gpu& gpu, const BoxPlan& plan, const Scaling& scaling) {
  const Index count = plan.box.axes[0].count;
  const int shared_bytes = plan.shared_bytes() * (count == 1 ? 1 : 2);
  const Index blocks = plan.boxes() / count * pairs_in_row(plan.box);
  dispatch_words<true>(plan, [&]<class Staged>() {
    cuda::launch(gpu, {"swap_boxes", blocks, dim3(plan.threads), shared_bytes}, swap_boxes<Staged>,
                 plan, scaling, plan.shared_bytes());
  });
}

}  // namespace diatile::detail::gpu
