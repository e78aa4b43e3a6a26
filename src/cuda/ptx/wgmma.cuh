// Hopper's FP16 tensor-core product, which four warps issue together.
#pragma once

#include <cstdint>

#include "cuda/ptx/barrier.cuh"

namespace diatile::detail::ptx {

/// Where the 16-byte piece `piece` of a row lies in a tile whose rows are 128 bytes.
constexpr int swizzled_offset(int row, int piece) { return row * 128 + (piece ^ row % 8) * 16; }

/// Describes such a tile, which is aligned to 1024 bytes. Adding 2 moves 16 terms along its rows.
__device__ inline std::uint64_t describe_tile(Shared tile) {
  constexpr std::uint64_t swizzle_128 = 1ULL << 62;
  constexpr std::uint64_t eight_rows = (1024ULL / 16) << 32;
  constexpr std::uint64_t unused_leading_offset = 1ULL << 16;
  return swizzle_128 | eight_rows | unused_leading_offset | (tile & 0x3FFFF) / 16;
}

#define DIATILE_FRAGMENT(j) "+f"(sum[j][0]), "+f"(sum[j][1]), "+f"(sum[j][2]), "+f"(sum[j][3])
#define DIATILE_FRAGMENTS(j) \
  DIATILE_FRAGMENT(j), DIATILE_FRAGMENT(j + 1), DIATILE_FRAGMENT(j + 2), DIATILE_FRAGMENT(j + 3)
#define DIATILE_SUM \
  DIATILE_FRAGMENTS(0), DIATILE_FRAGMENTS(4), DIATILE_FRAGMENTS(8), DIATILE_FRAGMENTS(12)

/// Comes before a run of wgmma calls on `sum`.
__device__ inline void wgmma_begin(float (&sum)[16][4]) {
  asm volatile("wgmma.fence.sync.aligned;" : DIATILE_SUM::"memory");
}

/// Starts sum (64×128) = a (64×16) · bᵀ (16×128), plus the old sum if `add`. Each warp holds 16
/// rows, as sixteen fragments laid out like those of mma_16x8x8.
__device__ inline void wgmma_64x128x16(float (&sum)[16][4], std::uint64_t a, std::uint64_t b,
                                       bool add) {
  asm volatile(
      "{\n"
      ".reg .pred add;\n"
      "setp.ne.s32 add, %66, 0;\n"
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,"
      " %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31,"
      " %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47,"
      " %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63},"
      " %64, %65, add, 1, 1, 0, 0;\n"
      "}"
      : DIATILE_SUM
      : "l"(a), "l"(b), "r"(int{add}));
}

/// Waits for the run, after which `sum` may be read.
__device__ inline void wgmma_finish(float (&sum)[16][4]) {
  asm volatile(
      "wgmma.commit_group.sync.aligned;\n"
      "wgmma.wait_group.sync.aligned 0;"
      : DIATILE_SUM::"memory");
}

#undef DIATILE_SUM
#undef DIATILE_FRAGMENTS
#undef DIATILE_FRAGMENT

}  // namespace diatile::detail::ptx
