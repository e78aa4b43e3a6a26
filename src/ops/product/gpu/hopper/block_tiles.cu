// A block for each tile, on FP64 tensor cores. Four warps stream a, d and b through shared memory
// while the others sum, and neither pauses between tiles. f32 is widened on the way.
#include "cuda/launch.hpp"
#include "ops/product/gpu/hopper/fragments.cuh"
#include "ops/product/gpu/hopper/stages.cuh"
#include "ops/product/gpu/kernels.hpp"

namespace diatile::detail::gpu {
namespace {

struct Job {
  Product p;
  Schedule schedule;
  Staging staging;
  double* partial_sums;
  Undone only;
  std::uint32_t wave, items_per_block;

  template <class Body>
  __device__ void for_each_item(Body body) const {
    std::uint32_t index = blockIdx.x / wave * wave * items_per_block + blockIdx.x % wave;
    for (std::uint32_t left = items_per_block; left > 0 && index < schedule.items;
         index += wave, --left) {
      const Item item = schedule.item(index);
      if (only.flags != nullptr && only.flag(item, item.tile_row, item.tile_column / 2) == 0)
        continue;
      body(item, Index{item.tile_row} * schedule.tile_rows,
           Index{item.tile_column} * schedule.tile_columns);
    }
  }

  template <class Body>
  __device__ void for_each_stage(cuda::Ring& ring, const Item& item, Body body) const {
    gpu::for_each_stage(ring, p.k, item.slab, schedule.slabs, staging.depth, block_granule, body);
  }
};

__device__ void load_tiles(const Job& job, const std::byte* shared, cuda::Ring ring) {
  const Product& p = job.p;
  const Staging& staging = job.staging;
  bool first_item = true;
  job.for_each_item([&](const Item& item, Index row, Index column) {
    const StripLoader a(staging.a, p.a.data, item.member, row, p.m, job.schedule.tile_rows);
    const StripLoader b(staging.b, p.b.data, item.member, column, p.n, job.schedule.tile_columns);
    const StripLoader d(staging.d, p.d.data, item.member, 0, 1, 1);
    job.for_each_stage(ring, item, [&](const Terms& terms) {
      ring.wait_until_free();
      if (first_item || !staging.a.resident) a.load(shared, terms);
      if (first_item || !staging.b.resident) b.load(shared, terms);
      if ((first_item || !staging.d.resident) && p.d.data != nullptr) d.load(shared, terms);
      ring.filled().arrive_after_copies();
    });
    first_item = false;
  });
  ptx::wait_for_own_copies();
}

// A warp's share of a tile is Strips × 16 real rows and 32 real columns.
template <class Real, bool Complex, int Strips>
__device__ void sum_tiles(const Job& job, const std::byte* shared, cuda::Ring ring, int warp) {
  constexpr int parts = Complex ? 2 : 1;
  constexpr int blocks = 4;
  constexpr int rows = 16 * Strips / parts;
  constexpr int columns = 8 * blocks / parts;
  const Product& p = job.p;
  const int warps_across = job.schedule.tile_columns / columns;
  const int own_row = warp / warps_across * rows;
  const int own_column = warp % warps_across * columns;
  const TileReader a(job.staging.a, own_row, false);
  const TileReader b(job.staging.b, own_column, Complex);
  const Weights d = weights_for(p.b, p.d);

  const auto add_granule = [&](auto& sums, const Terms& terms, int first_step) {
    constexpr int steps = block_granule / 4;
    const std::byte* const a_slot = shared + terms.offset(job.staging.a);
    const std::byte* const b_slot = shared + terms.offset(job.staging.b);
    const std::byte* const d_slot = shared + terms.offset(job.staging.d);
    Real values[steps][blocks];
#pragma unroll
    for (int s = 0; s < steps; ++s) {
#pragma unroll
      for (int j = 0; j < blocks; ++j) values[s][j] = b.read<Real>(b_slot, j, first_step + s);
    }
    weigh<Complex>(values, d, StagedWeights<Real>(d_slot, first_step));
    const auto strip = [&](int i, int s) -> ptx::Strip {
      if constexpr (Complex) {
        const auto value = a.read<Pair<Real>>(a_slot, i, first_step + s);
        return {value.x, value.y};
      } else {
        return {a.read<Real>(a_slot, 2 * i, first_step + s),
                a.read<Real>(a_slot, 2 * i + 1, first_step + s)};
      }
    };
    sums.add(strip, values);
  };

  job.for_each_item([&](const Item& item, Index row, Index column) {
    row += own_row;
    column += own_column;
    const bool needed = row < p.m && column < p.n && (p.part == Part::full || column < row + rows);
    Fragments<double, Complex, Strips, blocks> sums{};
    job.for_each_stage(ring, item, [&](const Terms& terms) {
      ring.wait_until_filled();
#pragma unroll 1
      for (int step = 0; needed && 4 * step < terms.padded; step += block_granule / 4) {
        add_granule(sums, terms, step);
      }
      ring.release();
    });
    if (needed) sums.template store<Real>(p, job.schedule, job.partial_sums, item, row, column);
  });
}

// Two small blocks share a multiprocessor. A large one has it alone, with twice the warps, each
// with twice the rows.
template <class Real, bool Complex, bool Large>
__global__ void __launch_bounds__((Large ? 256 : 128) + loading_threads, Large ? 1 : 2)
    block_tiles(const __grid_constant__ Job job) {
  extern __shared__ __align__(128) std::byte shared[];
  constexpr int summing_warps = Large ? 8 : 4;
  if (job.only.flags != nullptr && *job.only.any == 0) return;

  const cuda::Ring ring = start_ring(shared, job.staging, summing_warps);
  const int warp = ptx::warp_index();
  if (warp >= summing_warps) {
    ptx::shrink_registers<Large ? 72 : 96>();
    load_tiles(job, shared, ring);
  } else {
    ptx::grow_registers<Large ? 216 : 160>();
    sum_tiles<Real, Complex, Large ? 4 : 2>(job, shared, ring, warp);
  }
}

}  // namespace

void launch_block_tiles(cuda::Gpu& gpu, const Product& product, const Plan& plan,
                        double* partial_sums, const Undone& only) {
  const bool large = plan.method == Method::block_128;
  dispatch_parts(product.type, [&]<class Real, bool Complex>() {
    cuda::launch(gpu,
                 {"block_tiles", plan.blocks, (large ? 256U : 128U) + loading_threads,
                  plan.staging.shared_bytes()},
                 large ? block_tiles<Real, Complex, true> : block_tiles<Real, Complex, false>,
                 {product, plan.schedule, plan.staging, partial_sums, only,
                  static_cast<std::uint32_t>(plan.wave),
                  static_cast<std::uint32_t>(ceil_div(plan.schedule.items, plan.blocks))});
  });
}

}  // namespace diatile::detail::gpu
