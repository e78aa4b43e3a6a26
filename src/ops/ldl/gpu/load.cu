// Brings large matrices into the factor's memory, and scales those that need it.
#include "cuda/passes.cuh"
#include "ops/ldl/gpu/kernels.hpp"
#include "ops/ldl/gpu/team.cuh"

namespace diatile::detail::ldl {
namespace {

constexpr int side = 32;
constexpr int load_warps = 8;

// A block takes a tile below the diagonal and its mirror image, so the source may be the copy.
template <class T>
__global__ void __launch_bounds__(side* load_warps)
    ldl_load(const __grid_constant__ Source<T> source, const __grid_constant__ Factors<T> all,
             unsigned tiles) {
  __shared__ T low[side][side + 1], high[side][side + 1];
  const Index top = Index{blockIdx.x / tiles % tiles} * side;
  const Index left = Index{blockIdx.x % tiles} * side;
  if (left > top) return;
  const Index matrix = blockIdx.x / tiles / tiles;
  const Factors<T> f = all.from(matrix);
  const T* const data = source.data + matrix * source.matrix_stride;
  const auto read = [&](Index i, Index j) {
    const bool is_given = i < f.n && j < f.n && (j <= i || source.has_upper);
    return is_given ? conjugate_if(source.is_conjugated,
                                   data[i * source.row_stride + j * source.column_stride])
                    : T{};
  };

  const int lane = threadIdx.x;
  const bool is_by_rows = llabs(source.column_stride) <= llabs(source.row_stride);
#pragma unroll
  for (int step = 0; step < side; step += load_warps) {
    const int line = step + threadIdx.y;
    const int i = is_by_rows ? line : lane;
    const int j = is_by_rows ? lane : line;
    low[i][j] = real_if(f.is_hermitian && !source.has_upper && top + i == left + j,
                        read(top + i, left + j));
    high[i][j] = read(left + i, top + j);
  }
  __syncthreads();

#pragma unroll
  for (int step = 0; step < side; step += load_warps) {
    const int line = step + threadIdx.y;
    if (top + line < f.n && left + lane <= top + line) {
      f.matrix[(top + line) * f.n + left + lane] = low[line][lane];
    }
    const Index i = top + lane;
    const Index j = left + line;
    if (i >= f.n || j > i) continue;
    f.lower[j * f.pitch + i] = low[lane][line];
    if (j < i) {
      f.matrix[j * f.n + i] = source.has_upper ? high[line][lane] : f.mirrored(low[lane][line]);
    } else {
      f.order[i] = static_cast<int>(i);
      f.exponents[i] = 0;
      f.subdiagonal[i] = {};
    }
  }
}

struct LargestExponent {
  int value = no_exponent;

  __device__ void merge(const LargestExponent& other) { value = max(value, other.value); }
};

// With no verdicts yet, it finds each row's largest exponent. Later it takes a round of scaling.
template <class T>
struct ScaleRows {
  Factors<T> f;
  const int* is_needed;
  const int* from;
  int* to;

  using Sum = LargestExponent;
  constexpr Index items() const { return f.count * f.n; }
  __device__ Index terms(Index row) const {
    return is_needed == nullptr || is_needed[row / f.n] != 0 ? f.n : 0;
  }
  __device__ Sum term(Index row, Index j) const {
    const int others = is_needed == nullptr ? 0 : from[row - row % f.n + j];
    return {exponent_of(f.matrix[row * f.n + j]) + others};
  }
  __device__ void finish(Index row, const Sum& sum) const {
    to[row] = is_needed == nullptr ? sum.value : rescaled(from[row], sum.value);
  }
};

template <class T>
struct DecideScaling {
  Index count, n;
  const int* largest;
  int* is_needed;
  ExponentRange* ranges;

  using Sum = ExponentRange;
  constexpr Index items() const { return count; }
  __device__ Index terms(Index /*matrix*/) const { return n; }
  __device__ Sum term(Index matrix, Index i) const { return Sum::of(largest[matrix * n + i]); }
  __device__ void finish(Index matrix, const Sum& sum) const {
    is_needed[matrix] = sum.needs_scaling<T>() ? 1 : 0;
    ranges[matrix] = sum;
  }
};

constexpr int most_matching_threads = 1024;

// A block for each matrix.
template <class T>
__global__ void __launch_bounds__(most_matching_threads, 1)
    ldl_match(const __grid_constant__ Factors<T> all,
              const __grid_constant__ ScalingMemory memory) {
  __shared__ BlockTeam::Slot of_warps[most_matching_threads / 32];
  const Factors<T> f = all.from(blockIdx.x);
  const auto entry = [k = f.matrix, n = f.n](int i, int j) { return k[i * n + j]; };
  const bool is_mended =
      mend_scaling<T>(BlockTeam{of_warps}, static_cast<int>(f.n), entry, memory.ranges[blockIdx.x],
                      f.exponents, memory.lines + blockIdx.x * f.n);
  if (is_mended && threadIdx.x == 0) memory.is_needed[blockIdx.x] = 1;
}

// It sums nothing, but a few threads for each column can pass over a matrix that needs no scaling.
template <class T>
struct ApplyScaling {
  Factors<T> f;
  const int* is_needed;

  using Sum = LargestExponent;
  constexpr Index items() const { return f.count * f.n; }
  __device__ Index terms(Index column) const {
    return is_needed[column / f.n] != 0 ? f.n - column % f.n : 0;
  }
  __device__ Sum term(Index column, Index below) const {
    T& entry = f.lower[column * f.pitch + column % f.n + below];
    entry = shifted(entry, f.exponents[column] + f.exponents[column + below]);
    return {};
  }
  __device__ void finish(Index /*column*/, const Sum& /*sum*/) const {}
};

}  // namespace

template <class T>
void load_matrices(cuda::Gpu& gpu, const Source<T>& source, const Factors<T>& factors) {
  const Index tiles = ceil_div(factors.n, side);
  cuda::launch(gpu, {"ldl_load", factors.count * tiles * tiles, {side, load_warps}}, ldl_load<T>,
               source, factors, static_cast<unsigned>(tiles));
}

template <class T>
void scale_matrices(cuda::Gpu& gpu, const Factors<T>& factors, const ScalingMemory& memory) {
  int* const spare = memory.spare;
  int* const is_needed = memory.is_needed;
  const auto run = [&](const auto& pass) { cuda::run_pass(gpu, "ldl_scale", pass, factors.n); };
  run(ScaleRows<T>{factors, nullptr, nullptr, spare});
  run(DecideScaling<T>{factors.count, factors.n, spare, is_needed, memory.ranges});
  for (int round = 0; round < scaling_rounds; round += 2) {
    run(ScaleRows<T>{factors, is_needed, factors.exponents, spare});
    run(ScaleRows<T>{factors, is_needed, spare, factors.exponents});
  }
  const auto threads =
      static_cast<unsigned>(std::min<Index>(round_up(factors.n, 32), most_matching_threads));
  cuda::launch(gpu, {"ldl_match", factors.count, threads}, ldl_match<T>, factors, memory);
  run(ApplyScaling<T>{factors, is_needed});
}

#define DIATILE_INSTANTIATE(T)                                                  \
  template void load_matrices(cuda::Gpu&, const Source<T>&, const Factors<T>&); \
  template void scale_matrices(cuda::Gpu&, const Factors<T>&, const ScalingMemory&);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)

}  // namespace diatile::detail::ldl
