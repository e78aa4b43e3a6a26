// Moves the segments of an in-place transposition along their chains and cycles. A lane handles the
// same bytes of every segment, so it needs no other lane's order.
#include <algorithm>
#include <array>
#include <numeric>

#include "core/arithmetic.hpp"
#include "cuda/launch.hpp"
#include "ops/permute/gpu/kernels.hpp"
#include "ops/permute/gpu/words.cuh"

namespace diatile::detail::gpu {
namespace {

constexpr int warp_lanes = 32;
constexpr int block_warps = 4;

// Cycles are few, and each warp that shares in one must first find it.
constexpr Index enough_cycle_warps = 8192;

// What one warp moves of each segment.
template <int Bytes>
class Piece {
  static constexpr int per_lane = Bytes == 16 ? 4 : 8;

 public:
  static constexpr Index bytes = Index{Bytes} * per_lane * warp_lanes;
  using Words = std::array<Word<Bytes>, per_lane>;

  __device__ Piece(const Segments& segments, Index number)
      : offset_(number * bytes + threadIdx.x * Bytes),
        left_(static_cast<int>(std::min(segments.bytes - offset_, Index{bytes}))) {}

  __device__ Words load(const std::byte* segment) const {
    Words words{};
    const auto* const from = reinterpret_cast<const Word<Bytes>*>(segment + offset_);
#pragma unroll
    for (int i = 0; i < per_lane; ++i) {
      if (i * warp_lanes * Bytes < left_) words[i] = from[i * warp_lanes];
    }
    return words;
  }

  __device__ void store(std::byte* segment, const Words& words) const {
    auto* const to = reinterpret_cast<Word<Bytes>*>(segment + offset_);
#pragma unroll
    for (int i = 0; i < per_lane; ++i) {
      if (i * warp_lanes * Bytes < left_) to[i * warp_lanes] = words[i];
    }
  }

 private:
  Index offset_;
  int left_;
};

// Fills `place` from its source, then that from its own, until `is_last`. Returns the one left
// empty.
template <int Bytes, class IsLast>
__device__ std::byte* pull(const Segments& segments, const Piece<Bytes>& piece, Index place,
                           const IsLast& is_last) {
  std::byte* to = segments.address(place);
  while (!is_last(place)) {
    place = segments.source(place);
    std::byte* const from = segments.address(place);
    piece.store(to, piece.load(from));
    to = from;
  }
  return to;
}

// Warps have `shares` for each 32 places that may lead a cycle, and then `pieces` for each chain.
template <int Bytes>
__global__ void __launch_bounds__(block_warps* warp_lanes)
    move_segments(const __grid_constant__ Segments segments, Index pieces, Index shares,
                  Index cycle_warps) {
  const Index warp = Index{blockIdx.x} * block_warps + threadIdx.y;
  if (warp >= cycle_warps) {
    const Index chain = (warp - cycle_warps) / pieces;
    if (chain >= segments.columns) return;
    pull(segments, Piece<Bytes>(segments, (warp - cycle_warps) % pieces),
         segments.empty_place(chain), [&](Index place) { return segments.ends_chain(place); });
    return;
  }
  const Index first = segments.columns + warp / shares * warp_lanes;
  const Index own = first + threadIdx.x;
  unsigned leaders =
      __ballot_sync(~0U, own < segments.slabs * segments.columns && segments.leads_cycle(own));
  for (; leaders != 0; leaders &= leaders - 1) {
    const Index leader = first + __ffs(static_cast<int>(leaders)) - 1;
    for (Index number = warp % shares; number < pieces; number += shares) {
      const Piece<Bytes> piece(segments, number);
      const auto held = piece.load(segments.address(leader));
      const auto closes = [&](Index place) { return segments.source(place) == leader; };
      piece.store(pull(segments, piece, leader, closes), held);
    }
  }
}

}  // namespace

void launch_move_segments(cuda::Gpu& gpu, const Segments& segments) {
  const auto bits = reinterpret_cast<Index>(segments.first) |
                    reinterpret_cast<Index>(segments.spare) | segments.bytes | segments.row_bytes |
                    segments.spare_stride;
  dispatch_size(static_cast<int>(std::gcd(bits, 16)), [&]<int Bytes>() {
    const Index pieces = ceil_div(segments.bytes, Piece<Bytes>::bytes);
    const Index groups = ceil_div((segments.slabs - 1) * segments.columns, warp_lanes);
    const Index shares = std::min(pieces, ceil_div(enough_cycle_warps, std::max<Index>(groups, 1)));
    const Index blocks = ceil_div(groups * shares + segments.columns * pieces, block_warps);
    cuda::launch(gpu, {"move_segments", blocks, dim3(warp_lanes, block_warps)},
                 move_segments<Bytes>, segments, pieces, shares, groups * shares);
  });
}

}  // namespace diatile::detail::gpu
