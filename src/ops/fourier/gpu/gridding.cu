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

template <int Width>
__device__ void evaluate(const Taps& taps, double offset, double (&values)[Width]) {
#pragma unroll
  for (int cell = 0; cell < Width; ++cell) values[cell] = taps.coefficients[0][cell];
  for (int term = 1; term < taps.terms; ++term) {
#pragma unroll
    for (int cell = 0; cell < Width; ++cell) {
      values[cell] = fma(values[cell], offset, taps.coefficients[term][cell]);
    }
  }
}

// A warp's points, with their windows laid over one bin. The rows are padded against bank conflicts.
struct alignas(16) Staged {
  double down[lanes][bin_side + 2];
  double across[lanes][bin_side + 1];
  Wide values[lanes];
};

// Sets all of a bin's side from a window that starts at `first`, which may be before it.
template <int Width>
__device__ void lay_over(const Taps& taps, double offset, int first, double* side) {
  double values[Width];
  evaluate(taps, offset, values);
#pragma unroll
  for (int cell = 0; cell < bin_side; ++cell) {
    const int at = first + cell;
    side[at & (bin_side - 1)] = cell < Width && at >= 0 && at < bin_side ? values[cell % Width] : 0;
  }
}

// What the points of one bin give to that bin (quadrant 0), or to the one to its right (1), below
// it (2) or both (3). Sums start afresh every 32 terms, which keeps their rounding small.
template <int Width>
struct Quadrant {
  const Gridding& job;
  const Taps& taps;
  Staged& staged;
  int quadrant;
  Wide totals[lane_cells]{};

  __device__ static int lane() { return threadIdx.x % lanes; }
  __device__ static int index(int k) { return k * lanes + lane(); }

  __device__ void add_points(Index begin, Index end) {
    for (Index first = begin; first < end; first += lanes) {
      __syncwarp();
      const Index i = first + lane();
      const unsigned reaching = __ballot_sync(0xffffffffU, i < end && stage(i));
      __syncwarp();
      Wide sums[lane_cells]{};
      for (unsigned left = reaching; left != 0; left &= left - 1) {
        const int point = __ffs(left) - 1;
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

  // Says whether the point reaches the quadrant.
  __device__ bool stage(Index i) {
    const Sorted::Cell cell = Sorted::within_bin(job.sorted.keys[i]);
    const int row = cell.row - quadrant / 2 * bin_side;
    const int column = cell.column - quadrant % 2 * bin_side;
    if (row + taps.width <= 0 || column + taps.width <= 0) return false;
    const Sorted::Offsets offsets = job.sorted.offsets[i];
    staged.values[lane()] = job.value(i);
    lay_over<Width>(taps, offsets.column, column, staged.across[lane()]);
    if (job.sorted.is_line) {
      for (int k = 0; k < bin_side; ++k) staged.down[lane()][k] = k == 0 ? 1 : 0;
    } else {
      lay_over<Width>(taps, offsets.row, row, staged.down[lane()]);
    }
    return true;
  }
};

// Crowded bins would leave most of the GPU idle, so their chunks are summed first, a block each.
template <int Width>
__global__ void __launch_bounds__(block)
    spread_chunks(const __grid_constant__ Gridding job, const __grid_constant__ Taps taps) {
  __shared__ Staged staged[quadrants];
  const Index chunk = blockIdx.x;
  const int quadrant = threadIdx.x / lanes;
  if (!job.sorted.is_whole(chunk) || (job.sorted.is_line && quadrant >= 2)) return;
  Quadrant<Width> part{job, taps, staged[quadrant], quadrant};
  part.add_points(chunk * chunk_points, (chunk + 1) * chunk_points);
  part.store(part.patch(chunk));
}

// A block for each bin, with a warp for each of the four bins whose points can reach it.
template <int Width>
__global__ void __launch_bounds__(block)
    spread_bins(const __grid_constant__ Gridding job, const __grid_constant__ Taps taps) {
  __shared__ Staged staged[quadrants];
  const Sorted& sorted = job.sorted;
  const int bin_row = blockIdx.x / sorted.bin_columns;
  const int bin_column = blockIdx.x % sorted.bin_columns;
  const int quadrant = threadIdx.x / lanes;
  const auto back = [](int index, int by, int count) { return index < by ? count - 1 : index - by; };
  const auto cells_of = [&](int warp) { return reinterpret_cast<Wide*>(&staged[warp]); };

  Quadrant<Width> part{job, taps, staged[quadrant], quadrant};
  if (!sorted.is_line || quadrant < 2) {
    const Sorted::Parts parts =
        sorted.parts_of(back(bin_row, quadrant / 2, sorted.bin_rows) * sorted.bin_columns +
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

  for (int i = threadIdx.x; i < bin_cells; i += block) {
    const int row = bin_row * bin_side + i % lanes / bin_side * lane_cells + i / lanes;
    if (row >= job.plane.rows) continue;
    job.plane.set(row, sorted.first_column + bin_column * bin_side + i % bin_side,
                  (cells_of(0)[i] + cells_of(1)[i]) + (cells_of(2)[i] + cells_of(3)[i]));
  }
}

// A thread for each point. Neighbours read nearly the same cells, which the L1 cache then holds.
template <class Real, int Width>
__global__ void __launch_bounds__(block)
    interpolate_points(const __grid_constant__ Gridding job, const __grid_constant__ Taps taps) {
  const Index i = Index{blockIdx.x} * block + threadIdx.x;
  const Sorted& sorted = job.sorted;
  if (i >= sorted.count) return;
  const Sorted::Cell cell = sorted.cell_of(sorted.keys[i]);
  const Sorted::Offsets offsets = sorted.offsets[i];
  double exact[Width];
  evaluate(taps, offsets.column, exact);
  Real across[Width];
#pragma unroll
  for (int k = 0; k < Width; ++k) across[k] = static_cast<Real>(exact[k]);

  const int column = sorted.first_column + cell.column;
  const int length = static_cast<int>(job.plane.columns);
  const int rows = static_cast<int>(job.plane.rows);
  Wide total{};
  for (int down = 0; down < (sorted.is_line ? 1 : taps.width); ++down) {
    const int row = cell.row + down;
    const Number<Real>* const cells = job.plane.row<Real>(row < rows ? row : row - rows) + column;
    Number<Real> sum{};
    const auto add_row = [&](auto place) {
#pragma unroll
      for (int k = 0; k < Width; ++k) {
        if (k >= Width - 4 && k >= taps.width) break;
        const Number<Real> value = cells[place(k)];
        sum = {fma(value.re, across[k], sum.re), fma(value.im, across[k], sum.im)};
      }
    };
    if (column + Width <= length) {
      add_row([](int k) { return k; });
    } else {
      add_row([&](int k) { return column + k < length ? k : k - length; });
    }
    total = total + converted<double>(sum) * (sorted.is_line ? 1 : taps.at(down, offsets.row));
  }
  job.set_value(i, total);
}

}  // namespace

void GpuKernels::spread(Context& context, const Gridding& job, const Taps& taps) const {
  const OnGpu on(context);
  const bool is_narrow = taps.width <= 8;
  cuda::launch(on.gpu, {"spread_chunks", job.sorted.count / chunk_points, block},
               is_narrow ? spread_chunks<8> : spread_chunks<16>, job, taps);
  cuda::launch(on.gpu, {"spread_bins", job.sorted.bins(), block},
               is_narrow ? spread_bins<8> : spread_bins<16>, job, taps);
}

void GpuKernels::interpolate(Context& context, const Gridding& job, const Taps& taps) const {
  const OnGpu on(context);
  with_width(taps, [&]<int Width>() {
    cuda::launch(on.gpu, {"interpolate_points", ceil_div(job.sorted.count, block), block},
                 job.plane.is_single ? interpolate_points<float, Width>
                                     : interpolate_points<double, Width>,
                 job, taps);
  });
}

}  // namespace diatile::detail::fourier
