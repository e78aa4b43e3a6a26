// The ways in which a GPU can compute a product. plan.hpp chooses among them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace diatile::detail::gpu {

enum class Method : std::uint8_t {
  portable,     ///< Plain multiply-adds, for any GPU and any layout.
  cublas,       ///< cuBLAS on scaled panels.
  warp_16,      ///< Hopper: a warp for each 16×16 tile, loading straight from global memory.
  warp_32,      ///< The same, 32×32.
  short_sums,   ///< Hopper: four such warps, whose tile is stored in long runs.
  block_64,     ///< Hopper: a block for each 64×64 tile, staged through shared memory.
  block_128,    ///< The same, 128×128.
  gram_slabs,   ///< Hopper: a block holds a whole lower triangle and sums a slab of rows.
  gram_stairs,  ///< Hopper: gram_slabs along the diagonal, and block_128 below it.
  split_fp16,   ///< Hopper: f32 as pairs of FP16 numbers on tensor cores.
};

/// In the order of Method. Backend::forced_method takes these names.
inline constexpr std::array<std::string_view, 10> method_names{
    "portable", "cublas",    "warp-16",    "warp-32",     "short-sums",
    "block-64", "block-128", "gram-slabs", "gram-stairs", "split-fp16"};

}  // namespace diatile::detail::gpu
