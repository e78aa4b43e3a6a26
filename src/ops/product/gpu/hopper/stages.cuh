// Filling and reading the stages that staging.hpp lays out.
#pragma once

#include "cuda/ptx/async_copy.cuh"
#include "cuda/ptx/mma_f64.cuh"
#include "cuda/ring.cuh"
#include "ops/product/gpu/hopper/fragments.cuh"
#include "ops/product/gpu/staging.hpp"

namespace diatile::detail::gpu {

/// The ring over a block's stages, ready for use. Every thread of the block calls it.
__device__ inline cuda::Ring start_ring(const std::byte* shared, const Staging& staging,
                                        int summing_warps) {
  const cuda::Ring ring(shared + staging.barriers, staging.stages);
  if (threadIdx.x == 0) ring.init(loading_threads, summing_warps);
  __syncthreads();
  return ring;
}

/// One step along k: `real` terms exist, and zeros follow up to `padded`.
struct Terms {
  Index first;
  int real, padded;
  int slot;           ///< Of the ring.
  int resident_slot;  ///< The number of steps before this one.

  /// Where a tile holds these terms, in bytes from the start of shared memory.
  __device__ int offset(const StagedTile& tile) const {
    return tile.offset + (tile.resident ? resident_slot : slot) * tile.slot_bytes;
  }
};

/// Calls body(terms) for each step of a slab, and moves the ring on after it.
template <class Body>
__device__ void for_each_stage(cuda::Ring& ring, Index k, Index slab, Index slabs, int depth,
                               int granule, Body body) {
  Terms terms{slab * depth, depth, depth, 0, 0};
  for (; terms.first < k; terms.first += slabs * depth, ++terms.resident_slot, ring.advance()) {
    if (terms.first > k - depth) {
      terms.real = static_cast<int>(k - terms.first);
      terms.padded = round_up(terms.real, granule);
    }
    terms.slot = ring.slot();
    body(terms);
  }
}

/// One loading thread's share of the copies of a strip of an operand.
class StripLoader {
 public:
  /// The strip is `width` rows of a, or columns of b, from `first`, out of `outers`.
  __device__ StripLoader(const StagedTile& tile, const std::byte* data, Index member, Index first,
                         Index outers, int width)
      : tile_(tile),
        start_(data + member * tile.batch_stride + first * tile.outer_stride),
        width_(static_cast<int>(min(outers - first, Index{width}))) {}

  __device__ void load(const std::byte* shared, const Terms& terms) const {
    const ptx::Shared slot = ptx::shared_address(shared) + terms.offset(tile_);
    if (tile_.chunk == 16) {
      copy<16>(slot, terms);
    } else if (tile_.chunk == 8) {
      copy<8>(slot, terms);
    } else {
      copy<4>(slot, terms);
    }
  }

 private:
  template <int Chunk>
  __device__ void copy(ptx::Shared slot, const Terms& terms) const {
    const bool terms_are_lines = !tile_.along_k && !tile_.flat;
    const int other_lines = tile_.flat ? 1 : width_;
    const int lines = terms_are_lines ? terms.padded : other_lines;
    const int real_lines = terms_are_lines ? terms.real : other_lines;
    const int bytes =
        terms_are_lines ? width_ * tile_.element : terms.padded * tile_.shared_k_stride();
    const int real_bytes = terms_are_lines ? bytes : terms.real * tile_.shared_k_stride();

    const int thread = threadIdx.x % loading_threads;
    const int lanes = 1 << tile_.lane_shift;
    const int first_line = thread >> tile_.lane_shift;
    const int line_step = loading_threads >> tile_.lane_shift;
    if (first_line >= lines) return;
    const std::byte* from = start_ + terms.first * tile_.k_stride + first_line * tile_.line_stride;
    const ptx::Shared to = slot + first_line * tile_.pitch;

    int chunk = thread & (lanes - 1);
    if (lines == 1) {
      const int whole = (real_bytes / Chunk - chunk + lanes - 1) >> tile_.lane_shift;
      copy_run<Chunk>(to + chunk * Chunk, lanes * Chunk, from + chunk * tile_.chunk_stride,
                      lanes * tile_.chunk_stride, whole, true);
      chunk += whole * lanes;
    }
    const auto own_lines = [&](int all) {
      return ((all - first_line + line_step - 1) << tile_.lane_shift) / loading_threads;
    };
#pragma unroll 1
    for (; chunk * Chunk < bytes; chunk += lanes) {
      const int valid = max(0, min(real_bytes - chunk * Chunk, Chunk));
      const auto copy_piece = [&]<int Piece>(int offset) {
        copy_run<Piece>(to + chunk * Chunk + offset, line_step * tile_.pitch,
                        from + chunk * tile_.chunk_stride + offset, line_step * tile_.line_stride,
                        own_lines(real_lines), offset < valid);
      };
      if (Chunk == 4 || valid % Chunk == 0) {
        copy_piece.template operator()<Chunk>(0);
      } else {
        // Word by word, so that nothing past the end of the operand is touched.
#pragma unroll 1
        for (int offset = 0; offset < Chunk; offset += 4) copy_piece.template operator()<4>(offset);
      }
#pragma unroll 1
      for (int i = own_lines(real_lines); i < own_lines(lines); ++i) {
        ptx::copy_async<Chunk>(to + chunk * Chunk + i * line_step * tile_.pitch, start_, false);
      }
    }
  }

  template <int Chunk>
  __device__ static void copy_run(ptx::Shared to, int to_step, const std::byte* from,
                                  Index from_step, int count, bool real) {
#pragma unroll 4
    for (int i = 0; i < count; ++i, to += to_step, from += from_step) {
      ptx::copy_async<Chunk>(to, from, real);
    }
  }

  const StagedTile& tile_;
  const std::byte* start_;
  int width_;
};

/// Where a lane finds its values of a staged tile, in bytes from the start of a slot.
struct TileReader {
  int first;       ///< For the first 8 lines and 4 terms.
  int block_step;  ///< To the next 8 lines.
  int k_step;      ///< To the next 4 terms.

  /// With `interleaved`, the real and imaginary parts of an element count as two lines.
  __device__ TileReader(const StagedTile& tile, int first_outer, bool interleaved) {
    const ptx::Lane lane;
    const int outer = first_outer + (interleaved ? lane.group / 2 : lane.group);
    const int part = interleaved ? lane.group % 2 * (tile.element / 2) : 0;
    first = outer * tile.shared_outer_stride() + lane.member * tile.shared_k_stride() + part;
    block_step = (interleaved ? 4 : 8) * tile.shared_outer_stride();
    k_step = 4 * tile.shared_k_stride();
  }

  template <class Value>
  __device__ Value read(const std::byte* slot, int block, int step) const {
    return *reinterpret_cast<const Value*>(slot + first + step * k_step + block * block_step);
  }
};

/// The weights of a lane's terms, in steps of four terms from `first_step`.
template <class Real>
struct StagedWeights {
  const std::byte* slot;
  int first_term;

  __device__ StagedWeights(const std::byte* slot, int first_step)
      : slot(slot), first_term(4 * first_step + ptx::Lane().member) {}

  __device__ Real real(int step) const {
    return reinterpret_cast<const Real*>(slot)[first_term + 4 * step];
  }
  __device__ Pair<Real> complex(int step) const {
    return reinterpret_cast<const Pair<Real>*>(slot)[first_term + 4 * step];
  }
};

}  // namespace diatile::detail::gpu
