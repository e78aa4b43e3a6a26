// Spreading and interpolation. Spreading gathers: each bin of cells sums the points that reach it,
// in f64 and in a fixed order, with no atomics.
#include "core/arithmetic.hpp"
#include "cuda/launch.hpp"
#include "ops/fourier/gpu/kernels.hpp"

namespace diatile::detail::fourier {
namespace {

constexpr int lanes = 32;
constexpr int quadrants = 4;
constexpr int block = quadrants * lanes;
constexpr int bin_cells = bin_side * bin_side;
// A lane has half a column of a bin.
constexpr int lane_cells = bin_cells / lanes;

// A window is symmetric, so a cell and its mirror image share the even and odd parts of a
// polynomial. That halves the work, and lets the table fit the constant cache.
struct FoldedTaps {
  struct Pair {
    double near, far;
  };

  int width, steps;
  double far_sign;
  double2 parts[Taps::most_terms / 2][widest / 2];  // Even and odd, highest power first.

  explicit FoldedTaps(const Taps& taps)
      : width(taps.width),
        steps(ceil_div(taps.terms, 2)),
        far_sign(width % 2 == 1 ? 1 : -1),
        parts{} {
    for (int cell = 0; cell < pairs(); ++cell) {
      // A middle cell is its own image.
      const double share = 2 * cell + 1 == width ? 0.5 : 1;
      for (int power = 0; power < taps.terms; ++power) {
        double2& part = parts[steps - 1 - power / 2][cell];
        (power % 2 == 0 ? part.x : part.y) =
            share * taps.coefficients[taps.terms - 1 - power][cell];
      }
    }
  }

  __host__ __device__ int pairs() const { return (width + 1) / 2; }

  /// Cells `first` to first + Count − 1, and their images.
  template <int Count>
  __device__ void evaluate(double offset, int first, Pair (&values)[Count]) const {
    // The compiler cannot tell that this is zero, and so reads through the cache for indexed
    // constants, which holds the whole table.
    first += threadIdx.y;
    double2 sums[Count];
#pragma unroll
    for (int k = 0; k < Count; ++k) sums[k] = parts[0][first + k];
    DIATILE_ROLLED
    for (int step = 1; step < steps; ++step) {
#pragma unroll
      for (int k = 0; k < Count; ++k) {
        const double2 next = parts[step][first + k];
        sums[k] = {fma(sums[k].x, offset * offset, next.x),
                   fma(sums[k].y, offset * offset, next.y)};
      }
    }
#pragma unroll
    for (int k = 0; k < Count; ++k) {
      values[k] = {fma(sums[k].y, offset, sums[k].x),
                   far_sign * fma(sums[k].y, -offset, sums[k].x)};
    }
  }
};

// A warp's points, with their windows laid over one bin. The rows are padded against bank
// conflicts.
struct alignas(16) Staged {
  double down[lanes][bin_side + 2];
  double across[lanes][bin_side + 1];
  Wide values[lanes];
};

// Sets all of a bin's side from a window that starts at `first`, which may be before it.
template <int Width>
__device__ void lay_over(const FoldedTaps& taps, double offset, int first, double* side) {
  FoldedTaps::Pair values[Width / 2];
  taps.evaluate(offset, 0, values);
#pragma unroll
  for (int cell = 0; cell < bin_side; ++cell) side[cell] = 0;
#pragma unroll
  for (int k = 0; k < Width / 2; ++k) {
    const unsigned near = first + k;
    const unsigned far = first + taps.width - 1 - k;
    if (k >= taps.pairs()) break;
    if (near < bin_side) side[near] = values[k].near;
    if (far < bin_side) side[far] = near == far ? 2 * values[k].far : values[k].far;
  }
}

// What the points of one bin give to that bin (quadrant 0), or to the one to its right (1), below
// it (2) or both (3). Sums start afresh every 32 terms, which keeps their rounding small.
template <int Width>
struct Quadrant {
  const Gridding& job;
  const FoldedTaps& taps;
  Staged& staged;
  int quadrant;
  Wide totals[lane_cells]{};

  __device__ static int lane() { return threadIdx.x % lanes; }
  __device__ static int index(int k) { return k * lanes + lane(); }

  __device__ void add_points(Index begin, Index end) {
    if (begin == end) return;
    Loaded next = load(begin + lane(), end);
    for (Index first = begin; first < end; first += lanes) {
      const int count = stage(next, first + lane() < end);
      next = load(first + lanes + lane(), end);
      Wide sums[lane_cells]{};
#pragma unroll 2
      for (int point = 0; point < count; ++point) {
        const Wide value = staged.values[point] * staged.across[point][lane() % bin_side];
        const double* const down = staged.down[point] + lane() / bin_side * lane_cells;
#pragma unroll
        for (int k = 0; k < lane_cells; k += 2) {
          const double2 pair = *reinterpret_cast<const double2*>(down + k);
          sums[k] = sums[k] + value * pair.x;
          sums[k + 1] = sums[k + 1] + value * pair.y;
        }
      }
      add(sums);
    }
  }

  __device__ void add_patches(Index begin, Index end) {
    for (Index first = begin; first < end; first += lanes) {
      Wide sums[lane_cells]{};
      for (Index chunk = first; chunk < end && chunk < first + lanes; ++chunk) {
#pragma unroll
        for (int k = 0; k < lane_cells; ++k) sums[k] = sums[k] + patch(chunk)[index(k)];
      }
      add(sums);
    }
  }

  __device__ Wide* patch(Index chunk) const {
    return job.sorted.patches + chunk * patch_cells + quadrant * bin_cells;
  }

  __device__ void store(Wide* cells) const {
#pragma unroll
    for (int k = 0; k < lane_cells; ++k) cells[index(k)] = totals[k];
  }

 private:
  __device__ void add(const Wide (&sums)[lane_cells]) {
#pragma unroll
    for (int k = 0; k < lane_cells; ++k) totals[k] = totals[k] + sums[k];
  }

  struct Loaded {
    std::uint32_t key;
    Sorted::Offsets offsets;
    Wide value;
  };

  __device__ Loaded load(Index i, Index end) const {
    if (i >= end) return {};
    return {job.sorted.keys[i], job.sorted.offsets[i], job.sorted.values[i]};
  }

  // Packs the points that reach the quadrant, and counts them.
  __device__ int stage(const Loaded& point, bool is_there) {
    const Sorted::Cell cell = Sorted::within_bin(point.key);
    const int row = cell.row - quadrant / 2 * bin_side;
    const int column = cell.column - quadrant % 2 * bin_side;
    const bool reaches = is_there && row + taps.width > 0 && column + taps.width > 0;
    __syncwarp();
    const unsigned reaching = __ballot_sync(0xffffffffU, reaches);
    if (reaches) {
      const int place = __popc(reaching & ((1U << lane()) - 1));
      staged.values[place] = point.value;
      lay_over<Width>(taps, point.offsets.column, column, staged.across[place]);
      if (job.sorted.is_line) {
        for (int k = 0; k < bin_side; ++k) staged.down[place][k] = k == 0 ? 1 : 0;
      } else {
        lay_over<Width>(taps, point.offsets.row, row, staged.down[place]);
      }
    }
    __syncwarp();
    return __popc(reaching);
  }
};

// A block puts a chunk's values in order. Crowded bins would leave most of the GPU idle, so it also
// sums a chunk that lies in one bin.
template <int Width>
__global__ void __launch_bounds__(block)
    spread_chunks(const __grid_constant__ Gridding job, const __grid_constant__ FoldedTaps taps) {
  __shared__ Staged staged[quadrants];
  const Index chunk = blockIdx.x;
  const int quadrant = threadIdx.x / lanes;
  const Index end = (chunk + 1) * chunk_points;
  for (Index i = chunk * chunk_points + threadIdx.x; i < min(end, job.sorted.count); i += block) {
    job.sorted.values[i] = job.value(i);
  }
  __syncthreads();
  if (end > job.sorted.count || !job.sorted.is_whole(chunk)) return;
  if (job.sorted.is_line && quadrant >= 2) return;
  Quadrant<Width> part{job, taps, staged[quadrant], quadrant};
  part.add_points(chunk * chunk_points, end);
  part.store(part.patch(chunk));
}

// A block for each bin, with a warp for each of the four bins whose points can reach it.
template <int Width>
__global__ void __launch_bounds__(block)
    spread_bins(const __grid_constant__ Gridding job, const __grid_constant__ FoldedTaps taps) {
  __shared__ Staged staged[quadrants];
  const Sorted& sorted = job.sorted;
  const int bin_row = blockIdx.x / sorted.bin_columns;
  const int bin_column = blockIdx.x % sorted.bin_columns;
  const int quadrant = threadIdx.x / lanes;
  // The one before on a ring. The rings of bin rows, one for each layer, lie end to end.
  const auto back = [](int index, int by, int ring) {
    return index % ring < by ? index + ring - 1 : index - by;
  };
  const auto cells_of = [&](int warp) { return reinterpret_cast<Wide*>(&staged[warp]); };

  Quadrant<Width> part{job, taps, staged[quadrant], quadrant};
  if (!sorted.is_line || quadrant < 2) {
    const Sorted::Parts parts =
        sorted.parts_of(back(bin_row, quadrant / 2, sorted.layer_bin_rows()) * sorted.bin_columns +
                        back(bin_column, quadrant % 2, sorted.bin_columns));
    DIATILE_ROLLED
    for (int end = 0; end < 2; ++end) {
      part.add_points(end == 0 ? parts.begin : parts.tail, end == 0 ? parts.head : parts.end);
    }
    part.add_patches(parts.head / chunk_points, parts.tail / chunk_points);
  }
  __syncwarp();
  part.store(cells_of(quadrant));
  __syncthreads();

  const Gridding::Rows rows = job.rows_from(bin_row * bin_side);
  for (int i = threadIdx.x; i < bin_cells; i += block) {
    const int down = i % lanes / bin_side * lane_cells + i / lanes;
    if (down >= rows.count) continue;
    const int column = sorted.first_column + bin_column * bin_side + i % bin_side;
    const Wide sum = (cells_of(0)[i] + cells_of(1)[i]) + (cells_of(2)[i] + cells_of(3)[i]);
    job.plane.set(rows[down], column,
                  job.depth == 0 ? sum : sum + job.plane.at(rows[down], column));
  }
}

// A thread for each point. Neighbours read nearly the same cells, which the L1 cache then holds.
template <class Real, int Width>
__global__ void __launch_bounds__(block)
    interpolate_points(const __grid_constant__ Gridding job,
                       const __grid_constant__ FoldedTaps taps) {
  const Index i = Index{blockIdx.x} * block + threadIdx.x;
  const Sorted& sorted = job.sorted;
  if (i >= sorted.count) return;
  const Sorted::Cell cell = sorted.cell_of(sorted.keys[i]);
  const Sorted::Offsets offsets = sorted.offsets[i];
  FoldedTaps::Pair exact[Width / 2];
  taps.evaluate(offsets.column, 0, exact);
  Number<Real> across[Width / 2];  // Near and far.
#pragma unroll
  for (int k = 0; k < Width / 2; ++k)
    across[k] = converted<Real>(Wide{exact[k].near, exact[k].far});

  const int column = sorted.first_column + cell.column;
  const int length = static_cast<int>(job.plane.columns);
  const Gridding::Rows rows = job.rows_from(cell.row);
  const auto sum_row = [&](int down, auto wraps) {
    const Number<Real>* const near = job.plane.row<Real>(rows[down]) + column;
    const Number<Real>* const far = near + taps.width - 1;
    Number<Real> sum{};
#pragma unroll
    for (int k = 0; k < Width / 2; ++k) {
      if (k + 1 == Width / 2 && k >= taps.pairs()) break;
      const Number<Real> a = near[wraps && column + k >= length ? k - length : k];
      const Number<Real> b = far[wraps && column + taps.width - k > length ? -k - length : -k];
      sum = {fma(b.re, across[k].im, fma(a.re, across[k].re, sum.re)),
             fma(b.im, across[k].im, fma(a.im, across[k].re, sum.im))};
    }
    return converted<double>(sum);
  };
  const auto sum_rows = [&](auto wraps) {
    if (sorted.is_line) return sum_row(0, wraps);
    Wide total{};
    DIATILE_ROLLED
    for (int k = 0; k < taps.pairs(); ++k) {
      const Wide near = sum_row(k, wraps);
      const Wide far = sum_row(taps.width - 1 - k, wraps);
      FoldedTaps::Pair down[1];
      taps.evaluate(offsets.row, k, down);
      total = total + near * down[0].near + far * down[0].far;
    }
    return total;
  };
  const Wide total =
      column + taps.width > length ? sum_rows(std::true_type{}) : sum_rows(std::false_type{});
  job.set_value(i, total);
}

}  // namespace

void GpuKernels::spread(Context& context, const Gridding& job, const Taps& taps) const {
  const OnGpu on(context);
  const bool is_narrow = taps.width <= 8;
  const FoldedTaps folded(taps);
  for (const Gridding& part : job.at_each_depth(taps)) {
    cuda::launch(on.gpu, {"spread_chunks", ceil_div(job.sorted.count, chunk_points), block},
                 is_narrow ? spread_chunks<8> : spread_chunks<16>, part, folded);
    cuda::launch(on.gpu, {"spread_bins", job.sorted.bins(), block},
                 is_narrow ? spread_bins<8> : spread_bins<16>, part, folded);
  }
}

void GpuKernels::interpolate(Context& context, const Gridding& job, const Taps& taps) const {
  const OnGpu on(context);
  const FoldedTaps folded(taps);
  for (const Gridding& part : job.at_each_depth(taps)) {
    with_width(taps, [&]<int Width>() {
      cuda::launch(on.gpu, {"interpolate_points", ceil_div(job.sorted.count, block), block},
                   job.plane.is_single ? interpolate_points<float, Width>
                                       : interpolate_points<double, Width>,
                   part, folded);
    });
  }
}

}  // namespace diatile::detail::fourier
