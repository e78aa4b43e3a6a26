// The one way in which the library launches a kernel.
#pragma once

#include <vector_types.h>

#include <cstdint>
#include <type_traits>

#include "cuda/gpu.hpp"

namespace diatile::detail::cuda {

struct Launch {
  const char* name;
  std::int64_t blocks;
  dim3 threads;
  int shared_bytes = 0;         ///< Dynamic. Any amount that the GPU has is opted in to.
  bool is_cooperative = false;  ///< All its blocks run at once, so they may wait for each other.
};

void launch_untyped(Gpu& gpu, const Launch& launch, const void* kernel, void** arguments);

/// Queues a kernel on the context's stream, or throws DeviceError with the reason why it cannot
/// run. The GPU must be current. Call it from the file that defines the kernel.
template <class... Parameters>
void launch(Gpu& gpu, const Launch& launch, void (*kernel)(Parameters...),
            std::type_identity_t<Parameters>... arguments) {
  void* pointers[] = {&arguments..., nullptr};  // NOLINT(modernize-avoid-c-arrays)
  launch_untyped(gpu, launch, reinterpret_cast<const void*>(kernel), pointers);
}

}  // namespace diatile::detail::cuda
