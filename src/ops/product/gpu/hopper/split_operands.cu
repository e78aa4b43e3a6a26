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
  bool same_operand;  // One read then serves both sides, and b has no blocks of its own.
  std::uint32_t units;
  std::uint32_t groups;  // Of a slab's steps, one for each block.
  int steps_per_group;
};

// One thread's part of a block's units.
template <bool Complex>
struct Part {
  static constexpr int lines = unit_lines / (Complex ? 2 : 1);
  static constexpr int passes = lines / lines_per_pass;

  const Job& job;
  bool reads_a;
  std::uint32_t unit, layer, member;
  Index first_step;
  int piece = threadIdx.x % 4 + threadIdx.x / 32 % 2 * 4;
  int first_line = threadIdx.x % 32 / 4 + threadIdx.x / 64 * 8;

  Number<float> a_share[run];
  float b_share[run];
  std::uint32_t largest_weight = 0;
  Number<float> values[passes][run];

  __device__ Part(const Job& job, std::uint32_t block) : job(job) {
    const auto take = [&](std::uint32_t count) {
      const std::uint32_t taken = block % count;
      block /= count;
      return taken;
    };
    const auto slabs = static_cast<std::uint32_t>(job.buffers.slabs);
    unit = take(job.units);
    reads_a = unit < job.buffers.a.units;
    if (!reads_a) unit -= job.buffers.a.units;
    const std::uint32_t slab = take(slabs);
    first_step = Index{take(job.groups)} * job.steps_per_group * slabs + slab;
    member = block;
    layer = member * slabs + slab;
  }

  // Calls body(is_a) for the sides that this block serves.
  template <class Body>
  __device__ void for_each_side(Body body) const {
    if (reads_a) body(true);
    if (!reads_a || job.same_operand) body(false);
  }

  __device__ const SplitOperand& side(bool is_a) const {
    return is_a ? job.buffers.a : job.buffers.b;
  }
  __device__ int line(int pass) const { return first_line + pass * lines_per_pass; }
  __device__ LineRange& range(bool is_a, int pass) const {
    return side(is_a).ranges[(layer * side(is_a).units + unit) * lines + line(pass)];
  }
  __device__ Number<float> weighted_value(bool is_a, int pass, int i) const {
    return is_a ? weighted(values[pass][i], a_share[i], Complex && job.p.d.is_complex)
                : weighted(values[pass][i], {b_share[i], 0}, false);
  }
  __device__ float other_share(bool is_a, int i) const {
    return is_a ? b_share[i] : fabsf(a_share[i].re) + fabsf(a_share[i].im);
  }

  __device__ void load_step(Index step) {
    const Product& p = job.p;
    const Factor& factor = reads_a ? p.a : p.b;
    const Index first = step * unit_depth + piece * run;
#pragma unroll
    for (int pass = 0; pass < passes; ++pass) {
      // Lines past the edge repeat the last, so that their sums look like any others.
      const Index outer = min(Index{unit} * lines + line(pass), (reads_a ? p.m : p.n) - 1);
      load_run(values[pass], factor,
               member * factor.batch_stride + outer * factor.outer_stride + first * factor.k_stride,
               p.k - first);
    }
#pragma unroll
    for (int i = 0; i < run; ++i) {
      share(i, first + i < p.k ? load<float, Complex>(weights_for(p.a, p.d), member, first + i)
                               : Number<float>{});
    }
  }

 private:
  __device__ static void load_run(Number<float> (&to)[run], const Factor& factor, Index index,
                                  Index terms_left) {
    const auto* vectors = reinterpret_cast<const float4*>(factor.data + index * (Complex ? 8 : 4));
    if (factor.k_stride != 1 || terms_left < run ||
        reinterpret_cast<std::uintptr_t>(vectors) % 16) {
#pragma unroll
      for (int i = 0; i < run; ++i) {
        to[i] = i < terms_left
                    ? load<float, Complex>(factor.data, index + i * factor.k_stride, false)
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
    b_share[i] = size == 0 ? 0 : power_of_two(half);
    a_share[i] = {weight.re * power_of_two(-half), weight.im * power_of_two(-half)};
    largest_weight = max(largest_weight, size);
  }
};

// Over the four lanes that share a line.
template <class Value, class Combine>
__device__ Value over_line(Value value, Combine combine) {
  value = combine(value, __shfl_xor_sync(~0U, value, 1));
  return combine(value, __shfl_xor_sync(~0U, value, 2));
}

template <int Passes, class Value>
__device__ void raise_to(std::uint32_t (&largest)[Passes], Value value) {
#pragma unroll
  for (int i = 0; i < Passes * run; ++i) {
    largest[i / run] = max(largest[i / run], magnitude(value(i / run, i % run)));
  }
}

template <bool Complex>
__global__ void __launch_bounds__(threads, 3) find_ranges(const __grid_constant__ Job job) {
  constexpr int passes = Part<Complex>::passes;
  Part<Complex> part(job, blockIdx.x);
  std::uint32_t weighted[2][passes] = {};
  std::uint32_t unweighted[passes] = {};
  Index step = part.first_step;
  for (int left = job.steps_per_group; left > 0 && step < job.buffers.steps; --left) {
    part.load_step(step);
    step += job.buffers.slabs;
    raise_to(unweighted, [&](int pass, int i) { return part.values[pass][i]; });
    part.for_each_side([&](bool is_a) {
      raise_to(weighted[is_a], [&](int pass, int i) { return part.weighted_value(is_a, pass, i); });
    });
  }
  const auto larger = [](std::uint32_t x, std::uint32_t y) { return max(x, y); };
  part.for_each_side([&](bool is_a) {
#pragma unroll
    for (int pass = 0; pass < passes; ++pass) {
      const std::uint32_t largest_weighted = over_line(weighted[is_a][pass], larger);
      const std::uint32_t largest_unweighted = over_line(unweighted[pass], larger);
      LineRange& range = part.range(is_a, pass);
      if (threadIdx.x % 4 == 0) atomicMax(&range.largest_weighted, largest_weighted);
      if (threadIdx.x % 4 == 1) atomicMax(&range.largest_unweighted, largest_unweighted);
    }
  });
  if (part.reads_a && part.unit == 0 && part.first_line == 0) {
    atomicMax(job.buffers.largest_weights + part.layer, part.largest_weight);
  }
}

__device__ void store_halves(std::byte* unit, int real_line, int piece,
                             const float (&values)[run]) {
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

template <bool Complex>
__device__ void split_line(const Part<Complex>& part, bool is_a, int pass, float scale,
                           float to_lost_units) {
  float re[run];
  float im[run];
  float lost = 0;
#pragma unroll
  for (int i = 0; i < run; ++i) {
    const Number<float> value = part.weighted_value(is_a, pass, i);
    re[i] = value.re * scale;
    im[i] = Complex ? value.im * scale : 0;
    const bool small = fmaxf(fabsf(re[i]), fabsf(im[i])) < least_exact;
    if (small && magnitude(part.values[pass][i]) != 0) lost += part.other_share(is_a, i);
  }

  const SplitOperand& side = part.side(is_a);
  const Index index =
      (part.member * side.units + part.unit) * part.job.buffers.steps + part.first_step;
  std::byte* const unit = side.halves + index * unit_bytes;
  const int line = part.line(pass);
  if constexpr (Complex) {
    // In the order that fragments.cuh describes.
    const int real_line = is_a ? line / 8 * 16 + line % 8 : 2 * line;
    store_halves(unit, real_line, part.piece, re);
    store_halves(unit, real_line + (is_a ? 8 : 1), part.piece, im);
  } else {
    store_halves(unit, line, part.piece, re);
  }
  lost = over_line(lost, [](float x, float y) { return x + y; });
  if (threadIdx.x % 4 == 0 && lost > 0) {
    atomicAdd(&part.range(is_a, pass).lost, __float2ull_rz(lost * to_lost_units) + 1);
  }
}

// Runs backward, to start on what find_ranges left in the L2 cache.
template <bool Complex>
__global__ void __launch_bounds__(threads, 2) split_units(const __grid_constant__ Job job) {
  constexpr int passes = Part<Complex>::passes;
  Part<Complex> part(job, gridDim.x - 1 - blockIdx.x);
  if (part.first_step >= job.buffers.steps) return;
  const std::uint32_t largest_weight = job.buffers.largest_weights[part.layer];
  std::uint32_t largest[2][passes] = {};
  part.for_each_side([&](bool is_a) {
#pragma unroll
    for (int pass = 0; pass < passes; ++pass) {
      largest[is_a][pass] = part.range(is_a, pass).largest_weighted;
    }
  });
  part.load_step(part.first_step);

  const float to_lost_units = power_of_two(-share_bound_exponent(largest_weight)) / lost_unit;
  part.for_each_side([&](bool is_a) {
#pragma unroll
    for (int pass = 0; pass < passes; ++pass) {
      split_line(part, is_a, pass, power_of_two(scale_exponent(largest[is_a][pass])),
                 to_lost_units);
    }
  });
}

// A block for each unit's lines.
__global__ void finish_scales(const __grid_constant__ SplitBuffers buffers, Index layers) {
  const bool is_a = blockIdx.x < layers * buffers.a.units;
  const SplitOperand& side = is_a ? buffers.a : buffers.b;
  const Index unit = is_a ? blockIdx.x : blockIdx.x - layers * buffers.a.units;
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
  const bool same_operand = product.has_one_operand();
  const Index units = buffers.a.units + (same_operand ? 0 : buffers.b.units);
  const Index layers = product.batch * buffers.slabs;
  const auto run_pass = [&](const char* name, void (*kernel)(Job), Index steps_per_group) {
    const Index groups = ceil_div(buffers.steps, steps_per_group * buffers.slabs);
    cuda::launch(gpu, {name, units * groups * layers, threads}, kernel,
                 {product, buffers, same_operand, static_cast<std::uint32_t>(units),
                  static_cast<std::uint32_t>(groups), static_cast<int>(steps_per_group)});
  };
  // Longer runs mean fewer atomics, as long as enough blocks remain to fill the GPU.
  const Index all_units = product.batch * units * buffers.steps;
  const Index steps_per_group =
      std::clamp<Index>(all_units / (12 * gpu.limits().multiprocessors), 1, 4);

  gpu.clear(buffers.undone.any, buffers.cleared_bytes);
  run_pass("find_ranges", complex ? find_ranges<true> : find_ranges<false>, steps_per_group);
  run_pass("split_units", complex ? split_units<true> : split_units<false>, 1);
  cuda::launch(gpu,
               {"finish_scales", layers * (buffers.a.units + buffers.b.units),
                static_cast<unsigned>(unit_lines / parts_of(product.type))},
               finish_scales, buffers, layers);
}

}  // namespace diatile::detail::gpu
