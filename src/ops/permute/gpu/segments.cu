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
constexpr int block_threads = block_warps * warp_lanes;

// Cycles are few, and each warp that shares in one must first find it.
constexpr Index enough_cycle_warps = 8192;

// A chain can be hundreds of moves long, so a warp waits for several loads at once.
constexpr int moves_in_flight = 4;

// What one warp moves of each segment.
template <int Bytes>
class Piece {
  static constexpr int per_lane = std::min(8, 32 / Bytes);

 public:
  static constexpr Index bytes = Index{Bytes} * per_lane * warp_lanes;
  using Words = std::array<Word<Bytes>, per_lane>;

  __device__ Piece(const Segments& segments, Index number)
      : offset_(number * bytes + threadIdx.x * Bytes),
        left_(static_cast<int>(std::min(segments.bytes - offset_, Index{bytes}))) {}

  // A null segment is skipped.
  __device__ Words load(const std::byte* segment) const {
    const int left = segment == nullptr ? 0 : left_;
    Words words{};
    const auto* const from = reinterpret_cast<const Word<Bytes>*>(segment + offset_);
#pragma unroll
    for (int i = 0; i < per_lane; ++i) {
      if (i * warp_lanes * Bytes < left) words[i] = from[i * warp_lanes];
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

// Fills `start` from its source, then that from its own, to the end of a chain or round a cycle.
// Returns the segment that is left empty.
template <int Bytes>
__device__ std::byte* pull(const Segments& segments, const Piece<Bytes>& piece, Index start) {
  std::byte* to = segments.address(start);
  for (Index next = segments.source(start); next != start;) {
    std::array<std::byte*, moves_in_flight> from{};
    std::array<typename Piece<Bytes>::Words, moves_in_flight> words;
#pragma unroll
    for (int i = 0; i < moves_in_flight; ++i) {
      if (next == start) continue;
      from[i] = segments.address(next);
      next = segments.ends_chain(next) ? start : segments.source(next);
    }
#pragma unroll
    for (int i = 0; i < moves_in_flight; ++i) words[i] = piece.load(from[i]);
#pragma unroll
    for (int i = 0; i < moves_in_flight; ++i) {
      if (from[i] == nullptr) continue;
      piece.store(to, words[i]);
      to = from[i];
    }
  }
  return to;
}

// The grid has `shares` warps for each 32 places that may lead a cycle, and then a warp for each
// piece of each chain.
template <int Bytes>
__global__ void __launch_bounds__(block_threads)
    move_segments(const __grid_constant__ Segments segments, Index pieces, Index shares,
                  Index cycle_warps) {
  const Index warp = Index{blockIdx.x} * block_warps + threadIdx.y;
  const bool has_chain = warp >= cycle_warps;
  const Index sharers = has_chain ? pieces : shares;
  const Index rank = has_chain ? warp - cycle_warps : warp;
  const Index job = rank / sharers;

  // Bit i stands for the place first + i.
  const Index first = has_chain ? segments.empty_place(job) : segments.columns + job * warp_lanes;
  const Index own = first + threadIdx.x;
  unsigned starts = __ballot_sync(
      ~0U, has_chain ? threadIdx.x == 0 && job < segments.columns
                     : own < segments.slabs * segments.columns && segments.leads_cycle(own));
  for (; starts != 0; starts &= starts - 1) {
    const Index start = first + __ffs(static_cast<int>(starts)) - 1;
    for (Index number = rank - job * sharers; number < pieces; number += sharers) {
      const Piece<Bytes> piece(segments, number);
      const auto held = piece.load(has_chain ? nullptr : segments.address(start));
      std::byte* const emptied = pull(segments, piece, start);
      if (!has_chain) piece.store(emptied, held);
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
