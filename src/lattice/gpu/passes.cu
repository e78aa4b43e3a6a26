#include "cuda/check.hpp"
#include "cuda/passes.cuh"
#include "lattice/gpu/kernels.hpp"

namespace diatile::detail::lattice {
namespace {

struct SplitIntegers {
  double *values, *integers;
  Index length;
  double unit;

  [[nodiscard]] constexpr Index items() const { return length; }
  __device__ void operator()(Index item) const {
    const double whole = rint(values[item] * (1 / unit));
    integers[item] = whole;
    values[item] -= whole * unit;
  }
};

// As integers, magnitudes keep their order, and NaN is above them all.
struct RowPeaks {
  const double* values;
  Index rows, length;
  double* largest;

  struct Sum {
    long long bits;
    __device__ void merge(const Sum& other) { bits = max(bits, other.bits); }
  };
  [[nodiscard]] constexpr Index items() const { return rows; }
  [[nodiscard]] constexpr Index terms(Index /*item*/) const { return length; }
  [[nodiscard]] __device__ Sum term(Index item, Index j) const {
    return {__double_as_longlong(values[item * length + j]) & INT64_MAX};
  }
  __device__ void finish(Index item, const Sum& sum) const {
    largest[item] = __longlong_as_double(sum.bits);
  }
};

}  // namespace

std::vector<double> row_peaks_on_gpu(Context& context, const double* values, Index rows,
                                     Index length) {
  cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  const cuda::DeviceScope scope(gpu.device().index());
  auto* const mailbox = static_cast<double*>(gpu.mailbox());
  std::vector<double> peaks;
  for (Index first = 0; first < rows; first = std::ssize(peaks)) {
    const Index count = std::min<Index>(rows - first, cuda::Gpu::mailbox_bytes / sizeof(double));
    cuda::run_pass(gpu, "row_peaks", RowPeaks{values + first * length, count, length, mailbox},
                   length);
    gpu.synchronize();
    peaks.insert(peaks.end(), mailbox, mailbox + count);
  }
  return peaks;
}

void split_integers_on_gpu(Context& context, double* values, double* integers, Index length,
                           double unit) {
  cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  const cuda::DeviceScope scope(gpu.device().index());
  cuda::run_pass(gpu, "split_integers", SplitIntegers{values, integers, length, unit});
}

}  // namespace diatile::detail::lattice
