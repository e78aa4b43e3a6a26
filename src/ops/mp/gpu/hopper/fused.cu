// A warp takes 32 entries. Each lane cuts or carries the digits of one, in shared memory, and the
// tensor cores turn digits into residues or back.
#include <algorithm>
#include <optional>

#include "core/arithmetic.hpp"
#include "cuda/check.hpp"
#include "cuda/launch.hpp"
#include "cuda/ptx/mma_f64.cuh"
#include "ops/mp/gpu/fused.hpp"

namespace diatile::detail::big {
namespace {

constexpr int block_warps = 2;
// From one digit to the next. It spreads the fragments' loads over all banks.
constexpr int digit_pitch = warp_entries + 2;

// A lane's four entries, 2·group and the next in each half of the warp's, for one term or column.
struct Quad {
  double2 half[2];

  __device__ static Quad load(const double* row, ptx::Lane lane) {
    const auto* const pairs = reinterpret_cast<const double2*>(row) + lane.group;
    return {{pairs[0], pairs[8]}};
  }
  __device__ void store(double* row, ptx::Lane lane) const {
    auto* const pairs = reinterpret_cast<double2*>(row) + lane.group;
    pairs[0] = half[0];
    pairs[8] = half[1];
  }
  template <class Function>
  __device__ Quad mapped(const Function& f) const {
    return {{{f(half[0].x), f(half[0].y)}, {f(half[1].x), f(half[1].y)}}};
  }
};

// Sums over terms of the warp's entries times 8·Tiles rows of a table, from `first_row`.
// `entries_at(term)` gives a Quad, and `finish(row, quad)` takes one.
template <int Tiles, class Load, class Finish>
__device__ void multiply_by_table(const Grid& table, int first_row, int terms,
                                  const Load& entries_at, const Finish& finish) {
  const ptx::Lane lane;
  double sums[2][Tiles][4] = {};
  const auto* const factors = table.at<std::byte>({0, first_row + lane.group, 2 * lane.member});
#pragma unroll 2
  for (int first = 0; first < terms; first += 8) {
    const Quad one = entries_at(first + 2 * lane.member);
    const Quad next = entries_at(first + 2 * lane.member + 1);
#pragma unroll
    for (int tile = 0; tile < Tiles; ++tile) {
      const double2 b = __ldg(
          reinterpret_cast<const double2*>(factors + 8 * tile * table.row_stride) + first / 2);
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        ptx::mma_16x8x8(sums[h][tile], {one.half[h].x, one.half[h].y},
                        {next.half[h].x, next.half[h].y}, b.x, b.y);
      }
    }
  }
#pragma unroll
  for (int tile = 0; tile < Tiles; ++tile) {
#pragma unroll
    for (int j = 0; j < 2; ++j) {
      finish(first_row + 8 * tile + 2 * lane.member + j,
             Quad{{{sums[0][tile][j], sums[0][tile][j + 2]},
                   {sums[1][tile][j], sums[1][tile][j + 2]}}});
    }
  }
}

__device__ Index first_entry(unsigned block) {
  return (Index{block} * block_warps + threadIdx.x / 32) * warp_entries;
}

__device__ double* own_shared(int words_of_a_warp) {
  extern __shared__ double2 pairs[];
  return reinterpret_cast<double*>(pairs) + threadIdx.x / 32 * words_of_a_warp;
}

constexpr int prime_tiles = 4;

// `sharing` blocks take the same entries, and turns at the primes.
__global__ void __launch_bounds__(32 * block_warps, 8)
    numbers_to_residues(const __grid_constant__ Digits cut, const __grid_constant__ Grid powers,
                        const __grid_constant__ Modulo out, int sharing) {
  const Index first = first_entry(blockIdx.x / sharing);
  if (first >= out.entries) return;
  const ptx::Lane lane;
  double* const digits = own_shared(cut.table.digits * digit_pitch);
  cut.write(smaller<Index>(first + threadIdx.x % 32, out.entries - 1), digits + threadIdx.x % 32);
  __syncwarp();
  for (int turn = blockIdx.x % sharing; 8 * prime_tiles * turn < out.count; turn += sharing) {
    multiply_by_table<prime_tiles>(
        powers, 8 * prime_tiles * turn, cut.table.digits,
        [&](int digit) { return Quad::load(digits + digit * digit_pitch, lane); },
        [&](int l, const Quad& sums) {
          if (l >= out.count) return;
          const Prime prime = out.primes[l];
          sums.mapped([&](double x) { return prime.reduce(x); })
              .store(out.data + l * out.stride + first, lane);
        });
  }
}

template <int Tiles>
__global__ void __launch_bounds__(32 * block_warps, Tiles > 2 ? 5 : 8)
    residues_to_numbers(const __grid_constant__ Modulo in, const __grid_constant__ Grid others,
                        const __grid_constant__ Rebuild rebuild, int scratch_pitch) {
  const Index first = first_entry(blockIdx.x);
  if (first >= in.entries) return;
  const ptx::Lane lane;
  const int count = rebuild.table.digits;
  double* const digits = own_shared(count * digit_pitch + warp_entries * scratch_pitch);
  for (int first_digit = 0; first_digit < count; first_digit += 8 * Tiles) {
    multiply_by_table<Tiles>(
        others, first_digit, in.count,
        [&](int term) {
          // Past the last prime the table is zero.
          const int l = smaller(term, in.count - 1);
          const Prime prime = in.primes[l];
          return Quad::load(in.data + l * in.stride + first, lane).mapped([&](double x) {
            return prime.reduce(prime.reduce(x) * prime.inverse);
          });
        },
        [&](int digit, const Quad& sums) {
          if (digit < count) sums.store(digits + digit * digit_pitch, lane);
        });
  }
  __syncwarp();
  const int own = threadIdx.x % 32;
  if (first + own >= in.entries) return;
  auto* const scratch = reinterpret_cast<Limb*>(digits + count * digit_pitch);
  rebuild.store<limbs::Rolled>(first + own, digits + own, scratch + own * scratch_pitch);
}

// None if too few warps would fit a multiprocessor, or too few entries would keep them busy.
std::optional<cuda::Launch> launch_for(Context& context, const char* name, Index entries,
                                       Index words_of_a_warp) {
  const cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  const Index bytes = 8 * words_of_a_warp;
  const Index blocks = ceil_div(entries, block_warps * warp_entries);
  const bool is_worth = bytes <= 32 * kib || (bytes <= 64 * kib && blocks > 4 * gpu.processors());
  if (!gpu.limits().runs_hopper_kernels() || !is_worth || gpu.forced_method == "mp-passes") {
    return std::nullopt;
  }
  return cuda::Launch{name, blocks, 32 * block_warps, static_cast<int>(block_warps * bytes)};
}

}  // namespace

bool convert_in_one_pass(Context& context, const Digits& digits, const Grid& powers,
                         const Modulo& modulo) {
  Digits cut = digits;
  cut.table.digits = round_up(digits.table.digits, 8);
  cut.table.digit_stride = digit_pitch;
  auto launch = launch_for(context, "numbers_to_residues", modulo.entries,
                           Index{cut.table.digits} * digit_pitch);
  if (!launch) return false;
  const cuda::DeviceScope on_device(context.device().index());
  cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  const auto sharing = static_cast<int>(std::clamp<Index>(4 * gpu.processors() / launch->blocks, 1,
                                                          ceil_div(modulo.count, 8 * prime_tiles)));
  launch->blocks *= sharing;
  cuda::launch(gpu, *launch, numbers_to_residues, cut, powers, modulo, sharing);
  return true;
}

bool rebuild_in_one_pass(Context& context, const Modulo& modulo, const Grid& others,
                         const Rebuild& rebuild) {
  Rebuild own = rebuild;
  own.table.digit_stride = digit_pitch;
  const int pitch = rebuild.scratch() | 1;
  const auto launch =
      launch_for(context, "residues_to_numbers", modulo.entries,
                 Index{own.table.digits} * digit_pitch + Index{warp_entries} * pitch);
  if (!launch) return false;
  const cuda::DeviceScope on_device(context.device().index());
  cuda::launch(cuda::Gpu::of(context.backend()), *launch,
               own.table.digits <= 16 ? residues_to_numbers<2> : residues_to_numbers<6>, modulo,
               others, own, pitch);
  return true;
}

}  // namespace diatile::detail::big
