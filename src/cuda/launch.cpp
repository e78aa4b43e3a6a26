#include "cuda/launch.hpp"

#include "diatile/cuda/detail/queue.hpp"

namespace diatile::detail::cuda {

void launch_untyped(Gpu& gpu, const Launch& launch, const void* kernel, void** arguments) {
  if (launch.blocks == 0) return;
  const launches::Shape shape{{launch.blocks, 1, 1},
                              {launch.threads.x, launch.threads.y, launch.threads.z},
                              static_cast<std::size_t>(launch.shared_bytes)};
  bool is_opted_in = gpu.opted_in.contains(kernel);
  launches::queue(launch.name, kernel, shape, gpu.stream(), arguments, is_opted_in,
                  launch.is_cooperative);
  if (is_opted_in) gpu.opted_in.insert(kernel);
}

}  // namespace diatile::detail::cuda
