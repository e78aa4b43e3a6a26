// Direct Fourier sums, as Work for generate_sum's kernels.
#include "cuda/launch.hpp"
#include "cuda/ptx/mma_f64.cuh"
#include "diatile/cuda/detail/sum_terms.cuh"
#include "ops/fourier/gpu/kernels.hpp"
#include "ops/fourier/polynomial.hpp"

namespace diatile::detail::fourier {
namespace {

template <class Real, std::size_t Terms>
__device__ Real horner(const std::array<Real, Terms>& coefficients, Real x) {
  Real value = coefficients[Terms - 1];
#pragma unroll
  for (int k = Terms - 2; k >= 0; --k) value = fma(value, x, coefficients[k]);
  return value;
}

template <class Real>
__device__ void add_product(Number<Real> weight, Real cosine, Real sine, Real* sum) {
  sum[0] = fma(-weight.im, sine, fma(weight.re, cosine, sum[0]));
  sum[1] = fma(weight.im, cosine, fma(weight.re, sine, sum[1]));
}

// Vectors past those that the job has are zero, and are not stored.
template <int Dims, int Vectors>
struct WaveWork {
  using Point = std::array<double, Dims>;
  static constexpr int sums = 2 * Vectors;
  static constexpr int points_per_thread = Vectors == 1 ? 4 : 2;

  Waves job;

  __device__ static Point read(const Points& points, Index n, double scale) {
    const auto whole = points[n];
    Point point;
    for (int k = 0; k < Dims; ++k) point[k] = whole[k] * scale;
    return point;
  }
  __device__ Point point(Index n) const { return read(job.to, n, 1); }

  __device__ Wide weight(int vector, Index m) const {
    if (vector >= job.in.count) return {};
    return job.in.load(vector, job.in.first.offset(m)) * job.gain.down(vector);
  }

  __device__ void store(Index n, const double* totals) const {
#pragma unroll
    for (int vector = 0; vector < Vectors; ++vector) {
      if (vector < job.out.count) job.store(n, vector, {totals[2 * vector], totals[2 * vector + 1]});
    }
  }
};

// Phases in f64, and the rest in f32.
template <int Dims, int Vectors>
struct RoughWaves : WaveWork<Dims, Vectors> {
  using Real = float;
  using Point = std::array<double, Dims>;
  using Series = WaveSeries<float, 6, 5>;
  static constexpr int parts = 1;
  static constexpr int unroll = 4;

  struct alignas(16) Term {
    Point at;
    Number<float> weights[Vectors];
  };

  Series series;

  __device__ Term term(Index m) const {
    Term term{this->read(this->job.from, m, 1), {}};
    for (int v = 0; v < Vectors; ++v) term.weights[v] = converted<float>(this->weight(v, m));
    return term;
  }

  // At this size the last 23 bits of an f64 are its fraction, and become those of an f32.
  static constexpr double bias = 0x1.8p29 + 0.5;

  template <bool BySeries>
  __device__ void add_phase(double biased, const Number<float>* weights, float* sums) const {
    float shifted;  // 1.5 more than the phase, in [1, 2).
    asm("lop3.b32 %0, %1, 0x7fffff, 0x3f800000, 0xea;" : "=f"(shifted) : "r"(__double2loint(biased)));
    float cosine;
    float sine;
    if constexpr (BySeries) {
      const float r = shifted - 1.5F;
      cosine = horner(series.cosine, r * r);
      sine = r * horner(series.sine, r * r);
    } else {
      __sincosf(fmaf(shifted, two_pi, -1.5 * two_pi), &sine, &cosine);
    }
    for (int v = 0; v < Vectors; ++v) add_product(weights[v], cosine, sine, sums + 2 * v);
  }

  template <int Slot>
  __device__ void add(const Point& point, const Term& term, float* sums) const {
    double phase = bias;
    for (int k = 0; k < Dims; ++k) phase = fma(term.at[k], point[k], phase);
    add_phase<false>(phase, term.weights, sums);
  }
};

// Phases are the product of points and terms, so Hopper's FP64 tensor cores can make them. The
// special-function units are then the limit, and one sine in four goes without them.
struct TensorWaves : RoughWaves<3, 1> {
  static constexpr int points_per_thread = 2;
  static constexpr int warp_tiles = 4;  // Of 16 points.
  static constexpr int block_points = points_per_thread * summation::block_threads;
};

// A lane has two terms of every eight, for two points of each tile.
template <int SERIES>
__global__ void __launch_bounds__(summation::block_threads)
    sum_terms_by_tensor_cores(const __grid_constant__ TensorWaves work, const summation::Split split) {
  constexpr int run = summation::block_threads;
  constexpr int tiles = TensorWaves::warp_tiles;
  __shared__ double coordinates[run][4];
  __shared__ alignas(16) Number<float> weights[run];
  const int thread = threadIdx.x;
  const auto [group, member] = ptx::Lane{};
  const Index slab = blockIdx.x / split.tiles;
  const Index first_point =
      blockIdx.x % split.tiles * TensorWaves::block_points + thread / 32 * 16 * tiles + group;

  double points[2 * tiles];
#pragma unroll
  for (int i = 0; i < 2 * tiles; ++i) {
    const Index n = first_point + 8 * i;
    points[i] = n < split.sizes.points ? work.job.to.coordinate(n, member) : 0;
  }

  double totals[2 * tiles][2]{};
  const Index end = min((slab + 1) * split.slab_terms, split.sizes.terms);
  for (Index first = slab * split.slab_terms; first < end; first += run) {
    const auto term = first + thread < end ? work.term(first + thread) : TensorWaves::Term{};
    __syncthreads();
    for (int k = 0; k < 4; ++k) coordinates[thread][k] = k < 3 ? term.at[k] : 0;
    weights[thread] = term.weights[0];
    __syncthreads();

    float sums[2 * tiles][2]{};
    const int count = static_cast<int>(min(end - first, Index{run}));
#pragma unroll 2
    for (int m = 0; m < count; m += 8) {
      const double across = coordinates[m + group][member];
      const Number<float> pair[2]{weights[m + 2 * member], weights[m + 2 * member + 1]};
#pragma unroll
      for (int i = 0; i < 2 * tiles; i += 2) {
        double phases[4];
        ptx::mma_16x8x4(phases, {points[i], points[i + 1]}, across, TensorWaves::bias);
        work.add_phase<false>(phases[0], pair, sums[i]);
        work.add_phase<false>(phases[1], pair + 1, sums[i]);
        work.add_phase<false>(phases[2], pair, sums[i + 1]);
        if (i / 2 < SERIES) work.add_phase<true>(phases[3], pair + 1, sums[i + 1]); else work.add_phase<false>(phases[3], pair + 1, sums[i + 1]);
      }
    }
#pragma unroll
    for (int i = 0; i < 4 * tiles; ++i) totals[i / 2][i % 2] += sums[i / 2][i % 2];
  }

#pragma unroll
  for (int i = 0; i < 2 * tiles; ++i) {
    for (double& total : totals[i]) {
      total += __shfl_xor_sync(0xffffffffU, total, 1);
      total += __shfl_xor_sync(0xffffffffU, total, 2);
    }
  }
  // Each lane of a group stores one tile's points.
  static_assert(tiles == 4);
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    double own[2]{};
#pragma unroll
    for (int i = 0; i < 2 * tiles; ++i) own[i % 2] = i / 2 == member ? totals[i / 2 * 2 + half][i % 2] : own[i % 2];
    summation::store_slab(work, split, slab, first_point + 16 * member + 8 * half, own);
  }
}

// All in f64. A term holds its weight turned by each eighth of a turn, so the series are short.
template <int Dims, int Vectors, int Terms, bool IsExact>
struct FineWaves : WaveWork<Dims, Vectors> {
  using Real = double;
  using Point = std::array<double, Dims>;
  using Series = WaveSeries<double, Terms>;
  static constexpr int parts = 8;
  static constexpr int unroll = 2;

  struct Term {
    Point at;  // In eighths.
    Wide weights[Vectors][parts];
  };

  Series series;

  __device__ Term term(Index m) const {
    constexpr double half_root = std::numbers::sqrt2 / 2;
    Term term{this->read(this->job.from, m, parts), {}};
#pragma unroll
    for (int v = 0; v < Vectors; ++v) {
      Wide* const turned = term.weights[v];
      turned[0] = this->weight(v, m);
      turned[1] = turned[0] * Wide{half_root, half_root};
#pragma unroll
      for (int k = 2; k < parts; ++k) turned[k] = {-turned[k - 2].im, turned[k - 2].re};
    }
    return term;
  }

  template <int Slot>
  __device__ void add(const Point& point, const Term& term, double* sums) const {
    // Adding this rounds to a whole number, and leaves that in the low bits.
    constexpr double rounder = 0x1.8p52;
    double rest = 0;
    int eighths = 0;
    for (int k = 0; k < Dims; ++k) {
      if constexpr (IsExact) {
        const double whole = fma(term.at[k], point[k], rounder);
        eighths += __double2loint(whole);
        const double fraction = fma(term.at[k], point[k], rounder - whole);
        rest = k == 0 ? fraction : rest + fraction;
      } else {
        rest = k == 0 ? term.at[k] * point[k] : fma(term.at[k], point[k], rest);
      }
    }
    const double whole = __dadd_rn(rest, rounder);
    eighths += __double2loint(whole);
    const double r = rest - (whole - rounder);
    const double cosine = horner(series.cosine, r * r);
    const double sine = r * horner(series.sine, r * r);
    for (int v = 0; v < Vectors; ++v) {
      add_product(term.weights[v][eighths & (parts - 1)], cosine, sine, sums + 2 * v);
    }
  }
};

struct Queue {
  cuda::Gpu& gpu;

  template <auto Kernel, class... Arguments>
  void operator()(Index blocks, const Arguments&... arguments) const {
    cuda::launch(gpu, {"sum_terms", blocks, summation::block_threads}, Kernel, arguments...);
  }
};

template <class Work, auto Kernel>
void sum_by_kernel(Context& context, const Waves& waves) {
  static const auto series = Work::Series::fit(Work::parts);
  const OnGpu on(context);
  Work work;
  work.job = waves;
  work.series = series;
  summation::sum_on_gpu<Kernel>(context, work, waves.to.count, waves.from.count, Queue{on.gpu});
}

template <class Work>
void sum_with(Context& context, const Waves& waves) {
  sum_by_kernel<Work, summation::sum_terms<Work>>(context, waves);
}

template <int Dims, int Vectors>
void sum_in_tier(Context& context, const Waves& waves, Tier tier) {
  if (tier == Tier::rough) return sum_with<RoughWaves<Dims, Vectors>>(context, waves);
  if (tier == Tier::medium) return sum_with<FineWaves<Dims, Vectors, 3, false>>(context, waves);
  if (tier == Tier::full) return sum_with<FineWaves<Dims, Vectors, 5, false>>(context, waves);
  sum_with<FineWaves<Dims, Vectors, 5, true>>(context, waves);
}

}  // namespace

void GpuKernels::sum_waves(Context& context, const Waves& waves, Tier tier) const {
  // With several vectors, a third coordinate is a small part of the work.
  if (waves.in.count > 1) return sum_in_tier<3, Waves::most_vectors>(context, waves, tier);
  const bool is_hopper = cuda::Gpu::of(context.backend()).limits().architecture == 90;
  if (tier == Tier::rough && is_hopper && waves.to.count >= TensorWaves::block_points && !getenv("NOTC")) {
    if (getenv("S2")) return sum_by_kernel<TensorWaves, sum_terms_by_tensor_cores<2>>(context, waves);
    if (getenv("S3")) return sum_by_kernel<TensorWaves, sum_terms_by_tensor_cores<3>>(context, waves);
    return sum_by_kernel<TensorWaves, sum_terms_by_tensor_cores<4>>(context, waves);
  }
  if (waves.from.dims == 3) return sum_in_tier<3, 1>(context, waves, tier);
  sum_in_tier<2, 1>(context, waves, tier);
}

}  // namespace diatile::detail::fourier
