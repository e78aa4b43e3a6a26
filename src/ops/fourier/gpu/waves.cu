// Direct Fourier sums, as Work for generate_sum's kernels.
#include "cuda/launch.hpp"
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
      if (vector < job.out.count)
        job.store(n, vector, {totals[2 * vector], totals[2 * vector + 1]});
    }
  }
};

// At this size the last 23 bits of an f64 are its fraction, and can become those of an f32.
constexpr double phase_bias = 0x1.8p29 + 0.5;

// Gives 1.5 more than the reduced phase, in [1, 2).
template <std::size_t Dims>
__device__ float shifted_phase(const std::array<double, Dims>& a, const std::array<double, Dims>& b,
                               double biased) {
  for (std::size_t k = 0; k < Dims; ++k) biased = fma(a[k], b[k], biased);
  float shifted;
  asm("lop3.b32 %0, %1, 0x7fffff, 0x3f800000, 0xea;" : "=f"(shifted) : "r"(__double2loint(biased)));
  return shifted;
}

__device__ float radians(float shifted) { return fmaf(shifted, two_pi, -1.5 * two_pi); }

// Phases in f64, and the rest in f32. A weight's angle joins the phase, which halves the products.
template <int Dims, int Points>
struct RoughWave : WaveWork<Dims, 1> {
  using Real = float;
  using Point = std::array<double, Dims>;
  using Series = WaveSeries<float, 6, 5>;
  static constexpr int parts = 1;
  static constexpr int points_per_thread = Points;
  static constexpr int unroll = Points == 4 ? 8 : 2;

  struct alignas(16) Term {
    Point at;
    double biased_angle;
    float size;
  };

  Series series;

  __device__ Term term(Index m) const {
    const auto [re, im] = converted<float>(this->weight(0, m));
    return {this->read(this->job.from, m, 1),
            phase_bias + atan2f(im, re) * static_cast<float>(1 / two_pi), sqrtf(re * re + im * im)};
  }

  template <int Slot>
  __device__ void add(const Point& point, const Term& term, float* sums) const {
    const float shifted = shifted_phase(term.at, point, term.biased_angle);
    float cosine;
    float sine;
    // The special-function units are the limit, so one point in four goes without them.
    if constexpr (Slot % 4 == 3) {
      const float r = shifted - 1.5F;
      cosine = horner(series.cosine, r * r);
      sine = r * horner(series.sine, r * r);
    } else {
      __sincosf(radians(shifted), &sine, &cosine);
    }
    sums[0] = fmaf(term.size, cosine, sums[0]);
    sums[1] = fmaf(term.size, sine, sums[1]);
  }
};

// The same for several vectors, whose products outweigh the sine and cosine.
struct RoughWaves : WaveWork<most_axes, Waves::most_vectors> {
  using Real = float;
  static constexpr int unroll = 4;

  struct alignas(16) Term {
    Point at;
    Number<float> weights[Waves::most_vectors];
  };

  __device__ Term term(Index m) const {
    Term term{read(job.from, m, 1), {}};
    for (int v = 0; v < Waves::most_vectors; ++v) term.weights[v] = converted<float>(weight(v, m));
    return term;
  }

  template <int Slot>
  __device__ void add(const Point& point, const Term& term, float* sums) const {
    float cosine;
    float sine;
    __sincosf(radians(shifted_phase(term.at, point, phase_bias)), &sine, &cosine);
    for (int v = 0; v < Waves::most_vectors; ++v)
      add_product(term.weights[v], cosine, sine, sums + 2 * v);
  }
};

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

template <class Work>
void sum_with(Context& context, const Waves& waves) {
  Work work{};
  work.job = waves;
  if constexpr (requires { work.series; }) {
    static const auto series = Work::Series::fit(Work::parts);
    work.series = series;
  }
  const OnGpu on(context);
  summation::sum_on_gpu(context, work, waves.to.count, waves.from.count, Queue{on.gpu});
}

template <int Dims, int Vectors>
void sum_in_tier(Context& context, const Waves& waves, Tier tier) {
  if (tier == Tier::rough) {
    // More points share each read of a term, but need many outputs to fill the GPU.
    constexpr Index many_outputs = 1 << 17;
    if (Vectors > 1) return sum_with<RoughWaves>(context, waves);
    if (waves.to.count >= many_outputs) return sum_with<RoughWave<Dims, 8>>(context, waves);
    return sum_with<RoughWave<Dims, 4>>(context, waves);
  }
  if (tier == Tier::medium) return sum_with<FineWaves<Dims, Vectors, 3, false>>(context, waves);
  if (tier == Tier::full) return sum_with<FineWaves<Dims, Vectors, 5, false>>(context, waves);
  sum_with<FineWaves<Dims, Vectors, 5, true>>(context, waves);
}

}  // namespace

void GpuKernels::sum_waves(Context& context, const Waves& waves, Tier tier) const {
  // With several vectors, a third coordinate is a small part of the work.
  if (waves.in.count > 1) return sum_in_tier<3, Waves::most_vectors>(context, waves, tier);
  if (waves.from.dims == 3) return sum_in_tier<3, 1>(context, waves, tier);
  sum_in_tier<2, 1>(context, waves, tier);
}

}  // namespace diatile::detail::fourier
