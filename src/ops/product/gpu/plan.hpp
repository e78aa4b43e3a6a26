// Which kernel, on what tiles: a pure function of the problem and of the GPU's limits.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "cuda/limits.hpp"
#include "ops/product/gpu/methods.hpp"
#include "ops/product/gpu/panels.hpp"
#include "ops/product/gpu/schedule.hpp"
#include "ops/product/gpu/staging.hpp"

namespace diatile::detail::gpu {

struct Environment {
  cuda::Limits limits;
  Index workspace_limit = 0;
  bool has_cublas = true;
  std::optional<Method> forced = std::nullopt;  ///< Chosen if it can do the problem.

  bool operator==(const Environment&) const = default;
};

struct Plan {
  Method method = Method::portable;
  Schedule schedule{};  ///< For split-fp16, that of the first panel.
  Staging staging{};
  /// For block_tiles: each `wave` of the `blocks` takes turns through its own run of the items.
  Index blocks = 0;
  Index wave = 0;
  Panels panels{};
  Index workspace = 0;
  double seconds = 0;  ///< An estimate, good only for comparing plans.
};

Plan choose_plan(const Product& product, const Environment& environment);
/// The same, without the search if this thread has lately planned a product that differs only in
/// where it lies. A search takes the host as long as a small product takes the GPU.
Plan recall_plan(const Product& product, const Environment& environment);

/// Tiles for one panel of a split-fp16 plan.
Schedule split_schedule(const Product& panel, const Plan& plan);
/// The block-64 plan that redoes what split-fp16 left undone of a panel.
Plan repair_plan(const Product& panel, Index slabs, const cuda::Limits& limits);

/// A triangle as two of half the size, and a rectangle that GEMM can do.
struct TriangleHalves {
  Product first, rectangle, second;

  explicit TriangleHalves(const Product& triangle);
};

/// A Gram matrix as square blocks on its diagonal, and whole tiles of that size below them.
struct GramStairs {
  Product diagonal;  ///< A batch of the whole blocks.
  Product corner;    ///< The last, smaller block. It may be empty.
  Product stairs;    ///< Only its tiles on and below its own diagonal count.

  explicit GramStairs(const Product& gram);
};

std::string to_string(const Plan& plan);

// What the kernels and their plans must agree on.

inline constexpr int portable_depth = 32;
constexpr int portable_tile(bool complex) { return complex ? 32 : 64; }

inline constexpr int warp_depth = 16;
inline constexpr int short_sums_tile = 64;  ///< Real rows and columns.
inline constexpr int block_granule = 16;    ///< block_tiles sums this many terms at a time.

/// The compiled widths of gram_slabs, in blocks of 8 real columns.
inline constexpr std::array gram_widths{1, 2, 4, 6, 7, 8, 10, 12, 14, 16};
/// The warps that share one triangle, so that none needs more than 18 fragments of registers.
constexpr int gram_roles(int blocks) { return blocks <= 7 ? 1 : blocks <= 10 ? 2 : 4; }
constexpr int gram_teams(int blocks) { return 8 / gram_roles(blocks); }
/// The terms that its eight warps take at a time, 16 to a team.
constexpr int gram_granule(int blocks) { return 16 * gram_teams(blocks); }
constexpr int gram_total_pitch(int blocks) { return 8 * blocks + 2; }

/// cublas leaves triangles this small to the fused kernels.
inline constexpr Index largest_fused_triangle = 256;
/// The part of the workspace that cuBLAS itself gets.
constexpr Index cublas_workspace(Index limit) { return std::min(32 * mib, limit / 2048 * 256); }

}  // namespace diatile::detail::gpu
