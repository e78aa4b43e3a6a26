// f32 products from FP16 halves: high·high + high·low + low·high, on 256×128 tiles.
//
// Tensor cores truncate as they add. So each step of 64 terms starts from zero, takes its small
// products first, and joins the total by an ordinary, rounded addition.
#include "cuda/launch.hpp"
#include "cuda/ptx/async_copy.cuh"
#include "cuda/ptx/wgmma.cuh"
#include "cuda/ring.cuh"
#include "ops/product/gpu/hopper/fragments.cuh"
#include "ops/product/gpu/kernels.hpp"

namespace diatile::detail::gpu {
namespace {

// A step takes three slots of the ring: a unit of b, and the upper and lower units of a. Each of
// two groups of warps has 64 lines of both.
constexpr int slots = 7;
constexpr int group_threads = 128;
constexpr int group_lines = unit_lines / 2;
constexpr int threads = 3 * group_threads;
constexpr int swizzle_alignment = 1024;
constexpr int shared_bytes = slots * (unit_bytes + 16) + swizzle_alignment;
constexpr int steps_per_witness = 8;

struct Job {
  Product p;
  Schedule schedule;
  SplitBuffers buffers;

  // A tile at the bottom edge, or on the diagonal, needs only one of its two units of a.
  template <class Body>
  __device__ void for_each_item(Body body) const {
    const std::uint32_t units_per_tile = schedule.growth;
    for (std::uint32_t index = blockIdx.x; index < schedule.items; index += gridDim.x) {
      const Item item = schedule.item(index);
      const Index top = Index{item.tile_row} * units_per_tile;
      const Index first = schedule.lower ? max(top, Index{item.tile_column}) : top;
      const Index end = min(top + units_per_tile, buffers.a.units);
      body(item, first, end - first == 2);
    }
  }
};

__device__ void load_units(const Job& job, ptx::Shared shared, cuda::Ring ring) {
  const SplitBuffers& buffers = job.buffers;
  job.for_each_item([&](const Item& item, Index a_unit, bool two_units) {
    for (Index step = item.slab; step < buffers.steps; step += job.schedule.slabs) {
      const auto load = [&](const SplitOperand& side, Index unit) {
        const Index index = (item.member * side.units + unit) * buffers.steps + step;
        ring.wait_until_free();
        ring.filled().arrive_expecting(unit_bytes);
        ptx::copy_bulk(shared + ring.slot() * unit_bytes, side.halves + index * unit_bytes,
                       unit_bytes, ring.filled());
        ring.advance();
      };
      load(buffers.b, item.tile_column);
      load(buffers.a, a_unit);
      if (two_units) load(buffers.a, a_unit + 1);
    }
  });
}

// A group's 64×128 piece of a tile.
template <bool Complex>
struct Piece {
  static constexpr int parts = Complex ? 2 : 1;

  Fragments<float, Complex, 1, 16> total{};
  // Every one of this thread's entries has been at least this large, so its |a|·|d|·|b| is too.
  // That vouches for entries which end up small only because their terms cancel.
  float witness = 0;

  __device__ float size(int block, int i) const {
    const auto& four = total.sum[0][block];
    if (!Complex) return fabsf(four[i]);
    return fmaxf(fmaxf(fabsf(four[0]), fabsf(four[1])), fmaxf(fabsf(four[2]), fabsf(four[3])));
  }

  __device__ void add(const float (&step)[16][4], bool update_witness) {
#pragma unroll
    for (int i = 0; i < 64; ++i) total.sum[0][i / 4][i % 4] += step[i / 4][i % 4];
    if (!update_witness) return;
    float least[4] = {INFINITY, INFINITY, INFINITY, INFINITY};
#pragma unroll
    for (int i = 0; i < 64; ++i) least[i % 4] = fminf(least[i % 4], size(i / 4, i % 4));
    witness = fmaxf(witness, fminf(fminf(least[0], least[1]), fminf(least[2], least[3])));
  }

  // Undoes the scaling, and tells whether the range that was lost could show in any entry.
  __device__ bool unscale(const LineScale* rows, const LineScale* columns) {
    const ptx::Lane lane;
    const LineScale own_rows[2] = {rows[lane.group], rows[lane.group + (Complex ? 0 : 8)]};
    bool doubtful = false;
#pragma unroll
    for (int block = 0; block < 16; ++block) {
      const LineScale* pair = columns + (8 * block + 2 * lane.member) / parts;
      const LineScale own_columns[2] = {pair[0], pair[Complex ? 0 : 1]};
#pragma unroll
      for (int i = 0; i < (Complex ? 1 : 4); ++i) {
        const LineScale& row = own_rows[i / 2];
        const LineScale& column = own_columns[i % 2];
        const float needed = row.lost * column.reach + column.lost * row.reach;
        doubtful |= !(needed <= fmaxf(size(block, i), witness));
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float root = own_rows[i / 2].root * own_columns[i % 2].root;
        total.sum[0][block][i] = total.sum[0][block][i] * root * root;
      }
    }
    return doubtful;
  }

  // Stores the piece, or else leaves c as it is and flags the piece for block_tiles.
  __device__ void finish(const Job& job, const Item& item, Index a_unit, int warp) {
    const SplitBuffers& buffers = job.buffers;
    constexpr int lines = unit_lines / parts;
    const Index row = a_unit * lines + warp * 16 / parts;
    const Index column = Index{item.tile_column} * lines;
    const Index layer = item.member * buffers.slabs + item.slab;
    const bool doubtful = unscale(buffers.a.scales + layer * buffers.a.units * lines + row,
                                  buffers.b.scales + layer * buffers.b.units * lines + column);
    const bool undone = ptx::any_in_group(1 + warp / 4, group_threads, doubtful);
    if (threadIdx.x % group_threads == 0) {
      buffers.undone.flag(item, 2 * a_unit + warp / 4, item.tile_column) = undone;
      if (undone) atomicOr(buffers.undone.any, 1);
    }
    if (undone) return;
    total.template store<float>(job.p, job.schedule, buffers.partial_sums, item, row, column);
  }
};

__device__ void multiply_step(float (&step)[16][4], ptx::Shared a_lines, ptx::Shared b_unit) {
  constexpr std::uint64_t to_low = unit_half_bytes / 16;
  const std::uint64_t a = ptx::describe_tile(a_lines);
  const std::uint64_t b = ptx::describe_tile(b_unit);
  ptx::wgmma_begin(step);
#pragma unroll
  for (int i = 0; i < 12; ++i) {
    const int along = i % 4 * 2;
    ptx::wgmma_64x128x16(step, a + along + (i / 4 == 0 ? to_low : 0),
                         b + along + (i / 4 == 1 ? to_low : 0), i > 0);
  }
  ptx::wgmma_finish(step);
}

template <bool Complex>
__device__ void sum_units(const Job& job, ptx::Shared shared, cuda::Ring ring, int warp) {
  const ptx::Shared own_lines = shared + warp / 4 * group_lines * unit_depth * 2;
  job.for_each_item([&](const Item& item, Index a_unit, bool two_units) {
    Piece<Complex> upper;
    Piece<Complex> lower;
    float step[16][4] = {};
    const int steps = static_cast<int>(ceil_div(job.buffers.steps - item.slab, job.schedule.slabs));
    for (int i = 0; i < steps; ++i) {
      const cuda::Ring b = ring;
      b.wait_until_filled();
      ring.advance();
      const auto add_to = [&](Piece<Complex>& piece) {
        ring.wait_until_filled();
        multiply_step(step, own_lines + ring.slot() * unit_bytes, shared + b.slot() * unit_bytes);
        ring.release();
        ring.advance();
        piece.add(step, i % steps_per_witness == 0);
      };
      add_to(upper);
      if (two_units) add_to(lower);
      b.release();
    }
    upper.finish(job, item, a_unit, warp);
    if (two_units) lower.finish(job, item, a_unit + 1, warp);
  });
}

template <bool Complex>
__global__ void __launch_bounds__(threads, 1) split_tiles(const __grid_constant__ Job job) {
  extern __shared__ __align__(128) std::byte memory[];
  const ptx::Shared shared = round_up(ptx::shared_address(memory), swizzle_alignment);
  const cuda::Ring ring(memory + shared_bytes - 16 * slots, slots);
  if (threadIdx.x == 0) {
    ring.init(1, 8);
    ptx::fence_for_bulk_copies();
  }
  __syncthreads();

  const int warp = ptx::warp_index();
  if (warp >= 8) {
    ptx::shrink_registers<24>();
    if (threadIdx.x == 2 * group_threads) load_units(job, shared, ring);
  } else {
    ptx::grow_registers<240>();
    sum_units<Complex>(job, shared, ring, warp);
  }
}

}  // namespace

void launch_split_tiles(cuda::Gpu& gpu, const Product& product, const Schedule& schedule,
                        const SplitBuffers& buffers) {
  const Index blocks = std::min<Index>(schedule.items, gpu.limits().multiprocessors);
  cuda::launch(gpu, {"split_tiles", blocks, threads, shared_bytes},
               product.type.is_complex() ? split_tiles<true> : split_tiles<false>,
               {product, schedule, buffers});
}

}  // namespace diatile::detail::gpu
