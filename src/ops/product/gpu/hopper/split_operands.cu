// Splits f32 operands into pairs of FP16 numbers, and records what range that loses.
//
// Each weight is shared between the sides: b takes a power of two near its square root, and a the
// rest. Each line is then scaled by a power of four, to put its largest value in [2¹³, 2¹⁵).
#include <cuda_fp16.h>

#include "cuda/launch.hpp"
#include "cuda/ptx/wgmma.cuh"
#include "ops/product/gpu/hopper/fragments.cuh"
#include "ops/product/gpu/kernels.hpp"

namespace diatile::detail::gpu {
namespace {

constexpr int threads = 256;
constexpr int run = 8;  // Terms that a thread takes from each of its lines: 16 bytes of FP16.
constexpr int lines_per_pass = threads * run / unit_depth;

// Below this, the low half of a scaled value is subnormal and can be off by 2⁻²⁵.
constexpr float least_exact = 0.25F;
// Lost shares are summed as integers, in these units of the bound on all shares.
constexpr float lost_unit = 0x1p-32F;

__device__ std::uint32_t magnitude(Number<float> x) {
  return max(__float_as_uint(fabsf(x.re)), __float_as_uint(fabsf(x.im)));  // NaN is the largest.
}

__device__ int exponent_of(std::uint32_t bits) { return static_cast<int>(bits >> 23) - 127; }
__device__ float power_of_two(int exponent) { return __int_as_float((exponent + 127) << 23); }
__device__ int scale_exponent(std::uint32_t largest) {
  return min((14 - exponent_of(largest)) & ~1, 114);
}
// Neither side's share of any weight reaches this.
__device__ int share_bound_exponent(std::uint32_t largest_weight) {
  return (exponent_of(largest_weight) >> 1) + 3;
}

struct Job {
  Product p;
  SplitBuffers buffers;
  std::uint32_t units;   // Of the larger side.
  std::uint32_t groups;  // Of steps, one for each block.
  int steps_per_group;
};

// One thread's part of a block's unit. The two sides alternate, so that in a Gram matrix one finds
// the other's data in the L2 cache.
template <bool Complex>
struct Part {
  static constexpr int lines = unit_lines / (Complex ? 2 : 1);
  static constexpr int passes = lines / lines_per_pass;

  const Job& job;
  bool is_a;
  std::uint32_t unit, group, member;
  int piece = threadIdx.x % 4 + threadIdx.x / 32 % 2 * 4;
  int first_line = threadIdx.x % 32 / 4 + threadIdx.x / 64 * 8;

  Number<float> own_share[run];
  float other_share[run];
  std::uint32_t largest_weight = 0;
  Number<float> values[passes][run];

  __device__ Part(const Job& job, std::uint32_t block)
      : job(job),
        is_a(block % 2 == 0),
        unit(block / 2 % job.units),
        group(block / 2 / job.units % job.groups),
        member(block / 2 / job.units / job.groups) {}

  __device__ const SplitOperand& side() const { return is_a ? job.buffers.a : job.buffers.b; }
  __device__ int line(int pass) const { return first_line + pass * lines_per_pass; }
  __device__ LineRange& range(int pass) const {
    return side().ranges[(member * side().units + unit) * lines + line(pass)];
  }
  __device__ Number<float> weighted_value(int pass, int i) const {
    return weighted(values[pass][i], own_share[i], Complex && job.p.d.is_complex);
  }

  __device__ void load_step(Index step) {
    const Product& p = job.p;
    const Factor& factor = is_a ? p.a : p.b;
    const Index first = step * unit_depth + piece * run;
#pragma unroll
    for (int pass = 0; pass < passes; ++pass) {
      // Lines past the edge repeat the last, so that their sums look like any others.
      const Index outer = min(Index{unit} * lines + line(pass), (is_a ? p.m : p.n) - 1);
      load_run(values[pass], factor,
               member * factor.batch_stride + outer * factor.outer_stride + first * factor.k_stride,
               p.k - first);
    }
#pragma unroll
    for (int i = 0; i < run; ++i) {
      share(i, first + i < p.k ? load<float, Complex>(weights_for_stored_a(p), member, first + i)
                               : Number<float>{});
    }
  }

 private:
  __device__ static void load_run(Number<float> (&to)[run], const Factor& factor, Index index,
                                  Index terms_left) {
    const auto* vectors = reinterpret_cast<const float4*>(factor.data + index * (Complex ? 8 : 4));
    if (factor.k_stride != 1 || terms_left < run || reinterpret_cast<std::uintptr_t>(vectors) % 16) {
#pragma unroll
      for (int i = 0; i < run; ++i) {
        to[i] = i < terms_left ? load<float, Complex>(factor.data, index + i * factor.k_stride, false)
                               : Number<float>{};
      }
    } else if constexpr (Complex) {
#pragma unroll
      for (int i = 0; i < run; i += 2) {
        const float4 four = __ldg(vectors + i / 2);
        to[i] = {four.x, four.y};
        to[i + 1] = {four.z, four.w};
      }
    } else {
#pragma unroll
      for (int i = 0; i < run; i += 4) {
        const float4 four = __ldg(vectors + i / 4);
        to[i] = {four.x, 0};
        to[i + 1] = {four.y, 0};
        to[i + 2] = {four.z, 0};
        to[i + 3] = {four.w, 0};
      }
    }
  }

  __device__ void share(int i, Number<float> weight) {
    const std::uint32_t size = magnitude(weight);
    const int half = exponent_of(size) >> 1;
    const float of_b = size == 0 ? 0 : power_of_two(half);
    const Number<float> of_a{weight.re * power_of_two(-half), weight.im * power_of_two(-half)};
    own_share[i] = is_a ? of_a : Number<float>{of_b, 0};
    other_share[i] = is_a ? of_b : fabsf(of_a.re) + fabsf(of_a.im);
    largest_weight = max(largest_weight, size);
  }
};

// Over the four lanes that share a line.
template <class Value, class Combine>
__device__ Value over_line(Value value, Combine combine) {
  value = combine(value, __shfl_xor_sync(~0U, value, 1));
  return combine(value, __shfl_xor_sync(~0U, value, 2));
}

template <bool Complex>
__global__ void __launch_bounds__(threads) find_ranges(const __grid_constant__ Job job) {
  Part<Complex> part(job, blockIdx.x);
  if (part.unit >= part.side().units) return;

  std::uint32_t weighted[part.passes] = {};
  std::uint32_t unweighted[part.passes] = {};
  const Index first = Index{part.group} * job.steps_per_group;
  for (Index step = first; step < min(first + job.steps_per_group, job.buffers.steps); ++step) {
    part.load_step(step);
#pragma unroll
    for (int pass = 0; pass < part.passes; ++pass) {
#pragma unroll
      for (int i = 0; i < run; ++i) {
        weighted[pass] = max(weighted[pass], magnitude(part.weighted_value(pass, i)));
        unweighted[pass] = max(unweighted[pass], magnitude(part.values[pass][i]));
      }
    }
  }
  const auto larger = [](std::uint32_t x, std::uint32_t y) { return max(x, y); };
#pragma unroll
  for (int pass = 0; pass < part.passes; ++pass) {
    const std::uint32_t largest_weighted = over_line(weighted[pass], larger);
    const std::uint32_t largest_unweighted = over_line(unweighted[pass], larger);
    if (threadIdx.x % 4 == 0) atomicMax(&part.range(pass).largest_weighted, largest_weighted);
    if (threadIdx.x % 4 == 1) atomicMax(&part.range(pass).largest_unweighted, largest_unweighted);
  }
  if (part.is_a && part.unit == 0 && part.first_line == 0) {
    atomicMax(job.buffers.largest_weights + part.member, part.largest_weight);
  }
}

__device__ void store_halves(std::byte* unit, int real_line, int piece, const float (&values)[run]) {
  alignas(16) __half2 high[run / 2];
  alignas(16) __half2 low[run / 2];
#pragma unroll
  for (int i = 0; i < run / 2; ++i) {
    high[i] = __floats2half2_rn(values[2 * i], values[2 * i + 1]);
    const float2 kept = __half22float2(high[i]);
    low[i] = __floats2half2_rn(values[2 * i] - kept.x, values[2 * i + 1] - kept.y);
  }
  std::byte* const to = unit + ptx::swizzled_offset(real_line, piece);
  *reinterpret_cast<uint4*>(to) = *reinterpret_cast<const uint4*>(high);
  *reinterpret_cast<uint4*>(to + unit_half_bytes) = *reinterpret_cast<const uint4*>(low);
}

// Runs backward, to start on what find_ranges left in the L2 cache.
template <bool Complex>
__global__ void __launch_bounds__(threads) split_units(const __grid_constant__ Job job) {
  Part<Complex> part(job, gridDim.x - 1 - blockIdx.x);
  const SplitOperand& side = part.side();
  if (part.unit >= side.units) return;
  std::byte* const unit =
      side.halves + ((part.member * side.units + part.unit) * job.buffers.steps + part.group) * unit_bytes;
  const float to_lost_units =
      power_of_two(-share_bound_exponent(job.buffers.largest_weights[part.member])) / lost_unit;
  float scales[part.passes];
#pragma unroll
  for (int pass = 0; pass < part.passes; ++pass) {
    scales[pass] = power_of_two(scale_exponent(part.range(pass).largest_weighted));
  }
  part.load_step(part.group);

#pragma unroll
  for (int pass = 0; pass < part.passes; ++pass) {
    float re[run];
    float im[run];
    float lost = 0;
#pragma unroll
    for (int i = 0; i < run; ++i) {
      const Number<float> value = part.weighted_value(pass, i);
      re[i] = value.re * scales[pass];
      im[i] = Complex ? value.im * scales[pass] : 0;
      const bool small = fmaxf(fabsf(re[i]), fabsf(im[i])) < least_exact;
      if (small && magnitude(part.values[pass][i]) != 0) lost += part.other_share[i];
    }
    const int line = part.line(pass);
    if constexpr (Complex) {
      // In the order that fragments.cuh describes.
      const int real_line = part.is_a ? line / 8 * 16 + line % 8 : 2 * line;
      store_halves(unit, real_line, part.piece, re);
      store_halves(unit, real_line + (part.is_a ? 8 : 1), part.piece, im);
    } else {
      store_halves(unit, line, part.piece, re);
    }
    lost = over_line(lost, [](float x, float y) { return x + y; });
    if (threadIdx.x % 4 == 0 && lost > 0) {
      atomicAdd(&part.range(pass).lost, __float2ull_rz(lost * to_lost_units) + 1);
    }
  }
}

// A block for each unit's lines.
__global__ void finish_scales(const __grid_constant__ SplitBuffers buffers, Index members) {
  const bool is_a = blockIdx.x < members * buffers.a.units;
  const SplitOperand& side = is_a ? buffers.a : buffers.b;
  const Index unit = is_a ? blockIdx.x : blockIdx.x - members * buffers.a.units;
  const LineRange range = side.ranges[unit * blockDim.x + threadIdx.x];
  const int scale = scale_exponent(range.largest_weighted);
  const int bound = share_bound_exponent(buffers.largest_weights[unit / side.units]);

  // An error of 2⁻²⁵ is hidden by a sum 2²⁴ times as large. NaN fails every test.
  const bool finite = isfinite(__uint_as_float(range.largest_weighted));
  side.scales[unit * blockDim.x + threadIdx.x] = {
      power_of_two(-scale / 2), finite ? static_cast<float>(range.lost) * lost_unit / 2 : NAN,
      ldexpf(__uint_as_float(range.largest_unweighted), scale + bound)};
}

}  // namespace

void launch_split_operands(cuda::Gpu& gpu, const Product& product, const SplitBuffers& buffers) {
  const bool complex = product.type.is_complex();
  const Index units = std::max(buffers.a.units, buffers.b.units);
  const auto run_pass = [&](const char* name, void (*kernel)(Job), Index steps_per_group) {
    const Index groups = ceil_div(buffers.steps, steps_per_group);
    cuda::launch(gpu, {name, 2 * units * groups * product.batch, threads}, kernel,
                 {product, buffers, static_cast<std::uint32_t>(units),
                  static_cast<std::uint32_t>(groups), static_cast<int>(steps_per_group)});
  };
  // Longer runs mean fewer atomics, as long as enough blocks remain to fill the GPU.
  const Index all_units = product.batch * (buffers.a.units + buffers.b.units) * buffers.steps;
  const Index steps_per_group =
      std::clamp<Index>(all_units / (16 * gpu.limits().multiprocessors), 1, 4);

  gpu.clear(buffers.undone.any, buffers.cleared_bytes);
  run_pass("find_ranges", complex ? find_ranges<true> : find_ranges<false>, steps_per_group);
  run_pass("split_units", complex ? split_units<true> : split_units<false>, 1);
  cuda::launch(gpu,
               {"finish_scales", product.batch * (buffers.a.units + buffers.b.units),
                static_cast<unsigned>(unit_lines / parts_of(product.type))},
               finish_scales, buffers, product.batch);
}

}  // namespace diatile::detail::gpu
