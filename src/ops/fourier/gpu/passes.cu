// The kernels that read or write each entry once.
#include <algorithm>

#include "core/arithmetic.hpp"
#include "cuda/launch.hpp"
#include "ops/fourier/gpu/kernels.hpp"

namespace diatile::detail::fourier {
namespace {

constexpr int threads = 256;
constexpr int warps = threads / 32;
constexpr unsigned all_lanes = 0xffffffffU;

// A block takes one piece of a row, and then goes on by `rows_apart`.
template <class Body>
__global__ void __launch_bounds__(threads, 4)
    fourier_pass(const __grid_constant__ Body body, Index rows, Index columns, unsigned pieces,
                 int rows_apart) {
  const Index column = Index{blockIdx.x % pieces} * threads + threadIdx.x;
  if (column >= columns) return;
  for (Index row = blockIdx.x / pieces; row < rows; row += rows_apart) body(row, column);
}

template <class Body>
void launch_pass(cuda::Gpu& gpu, Index rows, Index columns, const Body& body) {
  if (rows == 0 || columns == 0) return;
  const Index pieces = ceil_div(columns, threads);
  const Index rows_apart = std::min(rows, ceil_div(64 * gpu.processors(), pieces));
  cuda::launch(gpu, {"fourier_pass", pieces * rows_apart, threads}, fourier_pass<Body>, body, rows,
               columns, static_cast<unsigned>(pieces), static_cast<int>(rows_apart));
}

struct ClearMargins {
  Plane plane;
  Span filled;

  __device__ void operator()(Index row, Index column) const {
    plane.set(row, column < filled.first ? column : column + filled.count, {});
  }
};

struct Surveyed {
  static constexpr int most = 2 * most_axes;
  static constexpr int most_parts = 160;

  std::array<Axis, most> axes;
  std::array<bool, most> is_grid;
  int count = 0;
};
static_assert(Surveyed::most * Surveyed::most_parts * sizeof(Survey) <= cuda::Gpu::mailbox_bytes);

constexpr int survey_threads = 1024;

__device__ void merge_warp(Survey& seen) {
  for (int apart = 16; apart > 0; apart /= 2) {
    const auto other = [&](auto value) { return __shfl_xor_sync(all_lanes, value, apart); };
    seen.merge(
        {other(seen.low), other(seen.high), other(seen.first_bad), 0, {}, other(seen.unevenness)});
  }
}

// Neighbouring blocks take the axes of the same points, so that they share what the cache holds.
__global__ void __launch_bounds__(survey_threads)
    survey_axes(const __grid_constant__ Surveyed all, int parts, Survey* out) {
  __shared__ alignas(Survey) std::byte storage[32 * sizeof(Survey)];
  auto* const of_warps = reinterpret_cast<Survey*>(storage);
  const int which = blockIdx.x % all.count;
  const Axis axis = all.axes[which];
  const Index first = Index{blockIdx.x / all.count} * survey_threads + threadIdx.x;
  Survey seen = survey_part(axis, all.is_grid[which], first, axis.count, parts * survey_threads);
  merge_warp(seen);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = seen;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  seen = of_warps[threadIdx.x];
  merge_warp(seen);
  if (threadIdx.x == 0) out[blockIdx.x] = seen;
}

__global__ void __launch_bounds__(threads, 4)
    largest_exponent(const __grid_constant__ Fields fields, Index count, int parts, int* out) {
  __shared__ int of_warps[warps];
  const int vector = blockIdx.x / parts;
  int largest = Gain::exponent_of({});
#pragma unroll 4
  for (Index n = blockIdx.x % parts * threads + threadIdx.x; n < count; n += parts * threads) {
    largest = max(largest, Gain::exponent_of(fields.load(vector, fields.first.offset(n))));
  }
  for (int apart = 16; apart > 0; apart /= 2) {
    largest = max(largest, __shfl_xor_sync(all_lanes, largest, apart));
  }
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = largest;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (const int other : of_warps) largest = max(largest, other);
  if (parts == 1) {
    out[vector] = largest;
  } else {
    atomicMax(out + vector, largest);
  }
}

}  // namespace

void clear_margins(cuda::Gpu& gpu, const Plane& plane, Span filled) {
  launch_pass(gpu, plane.rows, plane.columns - filled.count, ClearMargins{plane, filled});
}

void GpuKernels::each(Context& context, Index rows, Index columns, const Pass& pass) const {
  const OnGpu on(context);
  std::visit([&](const auto& body) { launch_pass(on.gpu, rows, columns, body); }, pass);
}

void GpuKernels::survey(Context& context, Cloud& first, Cloud& second) const {
  const OnGpu on(context);
  Surveyed all{};
  std::array<Survey*, Surveyed::most> results{};
  Index longest = 1;
  for (Cloud* cloud : {&first, &second}) {
    for (int axis = 0; axis < cloud->points.dims; ++axis, ++all.count) {
      all.axes[all.count] = cloud->points.axes[axis];
      all.is_grid[all.count] = cloud->points.is_grid;
      results[all.count] = &cloud->surveys[axis];
      longest = std::max(longest, cloud->points.axes[axis].count);
    }
  }
  const auto parts = static_cast<int>(
      std::min<Index>(ceil_div(longest, 8 * survey_threads), Surveyed::most_parts));
  auto* const found = static_cast<Survey*>(on.gpu.mailbox());
  cuda::launch(on.gpu, {"survey_axes", parts * all.count, survey_threads}, survey_axes, all, parts,
               found);
  on.gpu.synchronize();
  for (int which = 0; which < all.count; ++which) {
    *results[which] = found[which];
    for (int part = 1; part < parts; ++part) results[which]->merge(found[part * all.count + which]);
  }
}

void GpuKernels::find_gain(Context& context, const Fields& fields, Index count, Gain gain) const {
  const OnGpu on(context);
  const auto parts = static_cast<int>(
      count <= 16 * threads ? 1 : std::min<Index>(ceil_div(count, 4 * threads), 1024));
  if (parts > 1) on.gpu.clear(gain.exponent, fields.count * sizeof(int));
  cuda::launch(on.gpu, {"largest_exponent", parts * fields.count, threads}, largest_exponent,
               fields, count, parts, gain.exponent);
}

}  // namespace diatile::detail::fourier
