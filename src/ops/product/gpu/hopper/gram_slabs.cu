// The Gram matrix of a narrow x, in one pass over it. A block keeps the whole lower triangle in
// registers and sums one slab of rows. A complex x is read as a real one of twice the width.
#include <utility>

#include "cuda/launch.hpp"
#include "ops/product/gpu/hopper/fragments.cuh"
#include "ops/product/gpu/hopper/stages.cuh"
#include "ops/product/gpu/kernels.hpp"

namespace diatile::detail::gpu {
namespace {

constexpr int summing_warps = 8;
constexpr int summing_threads = 32 * summing_warps;

// A triangle of 8×8 blocks, cut from the bottom into strips of two rows of blocks. A team of warps,
// one in each role, shares the strips; the teams take turns along k.
template <int Blocks>
struct Triangle {
  static constexpr int strips = (Blocks + 1) / 2;
  static constexpr int roles = gram_roles(Blocks);
  static constexpr int teams = summing_warps / roles;

  static constexpr int last_block(int strip) { return Blocks - 1 - 2 * strip; }

  // Each strip, longest first, goes to the role with the least work so far.
  static constexpr unsigned strips_of(int role) {
    int work[roles] = {};
    unsigned own = 0;
    for (int strip = 0; strip < strips; ++strip) {
      int idlest = 0;
      for (int other = 1; other < roles; ++other) {
        if (work[other] < work[idlest]) idlest = other;
      }
      work[idlest] += last_block(strip) + 1;
      if (idlest == role) own |= 1U << strip;
    }
    return own;
  }

  template <unsigned Own, class Body>
  __device__ static void for_each_fragment(Body body) {
#pragma unroll
    for (int block = 0; block < Blocks; ++block) {
#pragma unroll
      for (int strip = 0; strip < strips; ++strip) {
        if ((Own >> strip & 1) != 0 && block <= last_block(strip)) body(strip, block);
      }
    }
  }
};

struct Job {
  Product p;
  Staging staging;
  std::uint32_t slabs;
  double* partial_sums;

  template <class Body>
  __device__ void for_each_stage(cuda::Ring& ring, int granule, Body body) const {
    gpu::for_each_stage(ring, p.k, blockIdx.x % slabs, slabs, staging.depth, granule, body);
  }
};

__device__ void load_slab(const Job& job, const std::byte* shared, cuda::Ring ring, int granule) {
  const Product& p = job.p;
  const Staging& staging = job.staging;
  const Index member = blockIdx.x / job.slabs;
  const StripLoader x(staging.b, p.b.data, member, 0, p.n, static_cast<int>(p.n));
  const StripLoader d(staging.d, p.d.data, member, 0, 1, 1);
  job.for_each_stage(ring, granule, [&](const Terms& terms) {
    ring.wait_until_free();
    x.load(shared, terms);
    if (p.d.data != nullptr) d.load(shared, terms);
    ring.filled().arrive_after_copies();
  });
  ptx::wait_for_own_copies();
}

// Sums one role's strips, and leaves the block's total in shared memory.
template <class Real, int Blocks, int Role>
__device__ void sum_slab(const Job& job, std::byte* shared, cuda::Ring ring, int team) {
  using Shape = Triangle<Blocks>;
  constexpr unsigned own = Shape::strips_of(Role);
  const TileReader reader(job.staging.b, 0, job.p.type.is_complex());

  double sums[Shape::strips][Blocks][4] = {};
  // As many steps are weighed together as the registers allow.
  constexpr int steps = sizeof(Real) == 8 && (Blocks == 7 || Blocks == 10 || Blocks == 16) ? 2 : 4;
  const auto add_steps = [&](const Terms& terms, int first_step) {
    const auto read = [&](int block, int s) {
      return reader.read<Real>(shared + terms.offset(job.staging.b), block, first_step + s);
    };
    // The compiler drops the rows of other roles.
    Real rows[steps][Blocks];
#pragma unroll
    for (int s = 0; s < steps; ++s) {
#pragma unroll
      for (int block = 0; block < Blocks; ++block) rows[s][block] = read(block, s);
    }
    weigh<false>(rows, job.p.d,
                 StagedWeights<Real>(shared + terms.offset(job.staging.d), first_step));
#pragma unroll
    for (int s = 0; s < steps; s += 2) {
      Shape::template for_each_fragment<own>([&](int strip, int block) {
        const int last = Shape::last_block(strip);
        const int top = max(last - 1, 0);
        ptx::mma_16x8x8(sums[strip][block], {rows[s][top], rows[s][last]},
                        {rows[s + 1][top], rows[s + 1][last]}, read(block, s), read(block, s + 1));
      });
    }
  };
  job.for_each_stage(ring, gram_granule(Blocks), [&](const Terms& terms) {
    ring.wait_until_filled();
#pragma unroll 1
    for (int step = 4 * team; 4 * step < terms.padded; step += 4 * Shape::teams) {
#pragma unroll
      for (int s = 0; s < 4; s += steps) add_steps(terms, step + s);
    }
    ring.release();
  });

  // The stages are free now, and the teams add up there one after another.
  const ptx::Lane lane;
  auto* const total = reinterpret_cast<double (*)[gram_total_pitch(Blocks)]>(shared);
#pragma unroll 1
  for (int turn = 0; turn < Shape::teams; ++turn) {
    ptx::sync_group(1, summing_threads);
    if (turn != team) continue;
    const auto for_each_entry = [&](auto body) {
      Shape::template for_each_fragment<own>([&](int strip, int block) {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          const int block_row = Shape::last_block(strip) - 1 + i / 2;
          if (block_row < block) continue;
          body(sums[strip][block][i],
               total[8 * block_row + lane.group][8 * block + 2 * lane.member + i % 2]);
        }
      });
    };
    if (team > 0) for_each_entry([](double& sum, double entry) { sum += entry; });
    for_each_entry([](double sum, double& entry) { entry = sum; });
  }
}

__device__ void store_total(const Job& job, const double* total, int pitch) {
  const int n = static_cast<int>(job.p.n);
  const int parts = parts_of(job.p.type);
  double* const slab = job.partial_sums + Index{blockIdx.x} * n * n * parts;
  for (int row = threadIdx.x / 32; row < n; row += summing_warps) {
    for (int column = threadIdx.x % 32; column <= row; column += 32) {
      const double* at = total + (row * pitch + column) * parts;
      if (parts == 1) {
        slab[row * n + column] = *at;
      } else {
        const auto entry = combine_parts(job.p, at[0], at[1], at[pitch], at[pitch + 1]);
        reinterpret_cast<double2*>(slab)[row * n + column] = {entry.re, entry.im};
      }
    }
  }
}

// The only slab goes straight to c.
template <class Real, bool Complex>
__device__ void finish_total(const Product& p, const double* total, int pitch) {
  constexpr int parts = Complex ? 2 : 1;
#pragma unroll 1
  for (int row = threadIdx.x / 32; row < p.n; row += summing_warps) {
#pragma unroll 1
    for (int column = threadIdx.x % 32 * 2 / parts; column <= row; column += 64 / parts) {
      const double* at = total + (row * pitch + column) * parts;
      Number<double> pair{at[0], at[1]};
      if constexpr (Complex) pair = combine_parts(p, at[0], at[1], at[pitch], at[pitch + 1]);
      Patch<double, Complex, 1, 1, 2, 2> patch{{{{pair.re, pair.im}}}};
      patch.template finish<Real>(p, blockIdx.x, row, column);
    }
  }
}

template <class Real, int Blocks, int Role = 0>
__device__ void sum_slab_as(int role, const Job& job, std::byte* shared, cuda::Ring ring,
                            int team) {
  if constexpr (Role + 1 < Triangle<Blocks>::roles) {
    if (role != Role) return sum_slab_as<Real, Blocks, Role + 1>(role, job, shared, ring, team);
  }
  sum_slab<Real, Blocks, Role>(job, shared, ring, team);
}

template <class Real, int Blocks>
__global__ void __launch_bounds__(summing_threads + loading_threads, 1)
    gram_slabs(const __grid_constant__ Job job) {
  extern __shared__ __align__(128) std::byte shared[];
  constexpr int teams = Triangle<Blocks>::teams;
  const cuda::Ring ring = start_ring(shared, job.staging, summing_warps);
  const int warp = ptx::warp_index();
  if (warp >= summing_warps) {
    ptx::shrink_registers<56>();
    load_slab(job, shared, ring, gram_granule(Blocks));
  } else {
    ptx::grow_registers<224>();
    sum_slab_as<Real, Blocks>(warp / teams, job, shared, ring, warp % teams);
    ptx::sync_group(1, summing_threads);
    const auto* const total = reinterpret_cast<const double*>(shared);
    if (job.slabs > 1) {
      store_total(job, total, gram_total_pitch(Blocks));
    } else if (job.p.type.is_complex()) {
      finish_total<Real, true>(job.p, total, gram_total_pitch(Blocks));
    } else {
      finish_total<Real, false>(job.p, total, gram_total_pitch(Blocks));
    }
  }
}

template <class Real, std::size_t... Width>
auto kernel_for(int blocks, std::index_sequence<Width...>) {
  void (*kernel)(Job) = nullptr;
  ((kernel = blocks == gram_widths[Width] ? gram_slabs<Real, gram_widths[Width]> : kernel), ...);
  return kernel;
}

}  // namespace

void launch_gram_slabs(cuda::Gpu& gpu, const Product& product, const Plan& plan,
                       double* partial_sums) {
  const int blocks = plan.schedule.tile_columns * parts_of(product.type) / 8;
  constexpr std::make_index_sequence<gram_widths.size()> widths;
  cuda::launch(
      gpu,
      {"gram_slabs", plan.schedule.items, summing_threads + loading_threads,
       plan.staging.shared_bytes()},
      product.type.real_part() == f32 ? kernel_for<float>(blocks, widths)
                                      : kernel_for<double>(blocks, widths),
      {product, plan.staging, static_cast<std::uint32_t>(plan.schedule.slabs), partial_sums});
}

}  // namespace diatile::detail::gpu
