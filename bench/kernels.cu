#include <cuda_fp16.h>

#include "cuda/check.hpp"
#include "kernels.hpp"

namespace diatile::bench {
namespace {

using detail::cuda::check;

constexpr int sweep_blocks = 2048;
constexpr int sweep_threads = 256;

__device__ Index first_index() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ Index grid_size() { return Index{gridDim.x} * blockDim.x; }

__device__ double load_real(const void* data, int size, Index index) {
  return size == 4 ? static_cast<const float*>(data)[index]
                   : static_cast<const double*>(data)[index];
}

__global__ void fill_reals(void* data, int size, Index count, Fill numbers) {
  for (Index i = first_index(); i < count; i += grid_size()) {
    const double value = numbers(i);
    if (size == 2) static_cast<__half*>(data)[i] = __double2half(value);
    if (size == 4) static_cast<float*>(data)[i] = static_cast<float>(value);
    if (size == 8) static_cast<double*>(data)[i] = value;
  }
}

__global__ void find_non_finite(const void* data, int size, Index count, int* flag) {
  for (Index i = first_index(); i < count; i += grid_size()) {
    if (!isfinite(load_real(data, size, i))) *flag = 1;
  }
}

// The intrinsics keep the compiler from fusing operations whose rounding errors are being caught.
__device__ DoubleDouble times(DoubleDouble x, double y) {
  const double high = __dmul_rn(x.high, y);
  return {high, fma(x.low, y, fma(x.high, y, -high))};
}

__device__ void add(DoubleDouble& sum, DoubleDouble x) {
  const double high = __dadd_rn(sum.high, x.high);
  const double taken = high - sum.high;
  sum.low += (sum.high - (high - taken)) + (x.high - taken) + x.low;
  sum.high = high;
}

// The rows of a, the columns of b, or d.
struct Lines {
  const void* data;
  int real_size;
  bool is_complex;
  bool conjugated;
  Index batch_stride;
  Index line_stride;
  Index k_stride;

  __device__ double2 at(Index member, Index line, Index term) const {
    const Index offset = member * batch_stride + line * line_stride + term * k_stride;
    if (!is_complex) return {load_real(data, real_size, offset), 0};
    const double imag = load_real(data, real_size, 2 * offset + 1);
    return {load_real(data, real_size, 2 * offset), conjugated ? -imag : imag};
  }
};

Lines lines_of(const ConstView& view, Index line_stride, Index k_stride) {
  return {view.data(),
          view.dtype().real_part().size,
          view.dtype().is_complex(),
          view.is_conjugated(),
          view.stride(0),
          line_stride,
          k_stride};
}

// A block for each entry (x: column, y: row, z: member), and a partial sum for each thread.
__global__ void __launch_bounds__(partial_sums_per_entry)
    sum_terms(Lines a, Lines d, Lines b, Index k, PartialSum* sums) {
  PartialSum sum{};
  for (Index term = threadIdx.x; term < k; term += blockDim.x) {
    const double2 left = a.at(blockIdx.z, blockIdx.y, term);
    const double weight = d.at(blockIdx.z, 0, term).x;
    const double2 right = b.at(blockIdx.z, blockIdx.x, term);
    const DoubleDouble real = times({left.x, 0}, weight);
    add(sum.real, times(real, right.x));
    if (a.is_complex) {
      const DoubleDouble imag = times({left.y, 0}, weight);
      add(sum.real, times(imag, -right.y));
      add(sum.imag, times(real, right.y));
      add(sum.imag, times(imag, right.x));
    }
    sum.magnitude += fabs(weight) * sqrt((left.x * left.x + left.y * left.y) *
                                         (right.x * right.x + right.y * right.y));
  }
  const Index entry = (Index{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  sums[entry * blockDim.x + threadIdx.x] = sum;
}

}  // namespace

void fill_on_gpu(void* data, DType type, Index count, const Fill& numbers, Stream stream) {
  fill_reals<<<sweep_blocks, sweep_threads, 0, stream>>>(data, type.size, count, numbers);
  check(cudaGetLastError(), "the launch of fill_reals");
}

void flag_non_finite(const void* data, DType type, Index count, int* flag, Stream stream) {
  find_non_finite<<<sweep_blocks, sweep_threads, 0, stream>>>(data, type.size, count, flag);
  check(cudaGetLastError(), "the launch of find_non_finite");
}

void sum_entries(const ConstView& a, const ConstView& d, const ConstView& b, PartialSum* sums,
                 Stream stream) {
  const dim3 grid(b.extent(2), a.extent(1), a.extent(0));
  sum_terms<<<grid, partial_sums_per_entry, 0, stream>>>(
      lines_of(a, a.stride(1), a.stride(2)), lines_of(d, 0, d.stride(1)),
      lines_of(b, b.stride(2), b.stride(1)), a.extent(2), sums);
  check(cudaGetLastError(), "the launch of sum_terms");
}

}  // namespace diatile::bench
