// Carries out a plan.
#include "cuda/check.hpp"
#include "ops/permute/gpu/kernels.hpp"

namespace diatile::detail {

void run_on_gpu(Backend& backend, const Permutation& permutation) {
  cuda::Gpu& gpu = cuda::Gpu::of(backend);
  const cuda::DeviceScope scope(gpu.device().index());
  const gpu::MovePlan plan = gpu::plan_move(permutation, gpu.limits(), gpu.forced_method);
  if (const auto* const boxes = std::get_if<gpu::BoxPlan>(&plan)) {
    gpu::launch_move_boxes(gpu, *boxes, permutation.scaling);
  } else if (const auto* const matrices = std::get_if<gpu::Matrices>(&plan)) {
    gpu::launch_transpose_tiles(gpu, *matrices, permutation.scaling);
  } else {
    gpu.transfer(permutation.from, permutation.to, std::get<gpu::PlainCopy>(plan).bytes);
  }
  gpu.last_method = gpu::method_name(plan);
}

void run_on_gpu(Backend& backend, const Squares& squares) {
  cuda::Gpu& gpu = cuda::Gpu::of(backend);
  const cuda::DeviceScope scope(gpu.device().index());
  gpu::launch_swap_boxes(gpu, gpu::plan_swap(squares, gpu.limits()), squares.scaling);
}

void run_on_gpu(Backend& backend, const Segments& segments) {
  cuda::Gpu& gpu = cuda::Gpu::of(backend);
  const cuda::DeviceScope scope(gpu.device().index());
  gpu::launch_move_segments(gpu, segments);
}

}  // namespace diatile::detail
