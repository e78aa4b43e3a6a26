// Launches a kernel, or throws with the reason why it cannot run. Header-only; see docs/kernels.md.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "diatile/cuda/detail/queue.hpp"
#include "diatile/error.hpp"

namespace diatile {

/// Like dim3, but a count past 32 bits is kept, and so refused instead of wrapping.
struct LaunchSize {
  template <std::integral X = int, std::integral Y = int, std::integral Z = int>
  constexpr LaunchSize(X along_x = 1, Y along_y = 1, Z along_z = 1)
      : x(static_cast<std::int64_t>(along_x)),
        y(static_cast<std::int64_t>(along_y)),
        z(static_cast<std::int64_t>(along_z)) {}
  constexpr LaunchSize(dim3 size) : LaunchSize(size.x, size.y, size.z) {}

  std::int64_t x;
  std::int64_t y;
  std::int64_t z;
};

struct LaunchOptions {
  LaunchSize grid = 1;  ///< An empty grid launches nothing.
  LaunchSize block = 1;
  std::size_t shared_bytes = 0;  ///< Dynamic. Any amount that the GPU has is opted in to.
  cudaStream_t stream = nullptr;
};

namespace detail::launches {

// From the compiler, since CUDA cannot name a kernel that it cannot load.
template <auto Kernel>
constexpr std::string_view name_of() {
  std::string_view name = __PRETTY_FUNCTION__;
  name.remove_prefix(name.find("= ") + 2);
  if (name.starts_with('&')) name.remove_prefix(1);
  return name.substr(0, std::min(name.find(';'), name.rfind(']')));
}

template <auto Kernel, class Signature = decltype(Kernel)>
struct Launcher;

template <auto Kernel, class... Parameters>
struct Launcher<Kernel, void (*)(Parameters...)> {
  void operator()(const LaunchOptions& options, Parameters... arguments) const {
    static constexpr std::string_view name = name_of<Kernel>();
    static thread_local int opted_in_device = -1;
    const auto& [grid, block, shared_bytes, stream] = options;
    void* pointers[] = {&arguments..., nullptr};

    int device = -1;
    bool is_opted_in =
        shared_bytes != 0 && cudaGetDevice(&device) == cudaSuccess && device == opted_in_device;
    queue(name, reinterpret_cast<const void*>(Kernel),
          {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes}, stream, pointers,
          is_opted_in);
    if (is_opted_in) opted_in_device = device;
  }
};

}  // namespace detail::launches

/// launch<kernel>({.grid = blocks, .block = {32, 8}}, arguments...) queues the kernel on the
/// current GPU, or throws DeviceError. Call it from the file that defines the kernel.
template <auto Kernel>
inline constexpr detail::launches::Launcher<Kernel> launch;

}  // namespace diatile
