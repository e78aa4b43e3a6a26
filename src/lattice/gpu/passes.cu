#include "cuda/check.hpp"
#include "cuda/passes.cuh"
#include "lattice/gpu/kernels.hpp"

namespace diatile::detail::lattice {
namespace {

struct SplitIntegers {
  double *values, *integers;
  Index length;

  [[nodiscard]] constexpr Index items() const { return length; }
  __device__ void operator()(Index item) const {
    const double whole = rint(values[item]);
    integers[item] = whole;
    values[item] -= whole;
  }
};

// As integers, magnitudes keep their order, and NaN is above them all.
struct LargestOfParts {
  static constexpr Index parts = 256;
  const double* values;
  Index length;
  double* largest;

  struct Sum {
    long long bits;
    __device__ void merge(const Sum& other) { bits = max(bits, other.bits); }
  };
  [[nodiscard]] constexpr Index items() const { return parts; }
  [[nodiscard]] constexpr Index terms(Index /*item*/) const { return ceil_div(length, parts); }
  [[nodiscard]] __device__ Sum term(Index item, Index j) const {
    const Index at = item * terms(item) + j;
    return {at < length ? __double_as_longlong(values[at]) & INT64_MAX : 0};
  }
  __device__ void finish(Index item, const Sum& sum) const {
    largest[item] = __longlong_as_double(sum.bits);
  }
};

}  // namespace

double largest_on_gpu(Context& context, const double* values, Index length) {
  cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  const cuda::DeviceScope scope(gpu.device().index());
  const LargestOfParts pass{values, length, static_cast<double*>(gpu.mailbox())};
  cuda::run_pass(gpu, "largest", pass, pass.terms(0));
  gpu.synchronize();
  double most = 0;
  for (Index part = 0; part < pass.items(); ++part) {
    if (!std::isnan(most) && !(pass.largest[part] <= most)) most = pass.largest[part];
  }
  return most;
}

void split_integers_on_gpu(Context& context, double* values, double* integers, Index length) {
  cuda::Gpu& gpu = cuda::Gpu::of(context.backend());
  const cuda::DeviceScope scope(gpu.device().index());
  cuda::run_pass(gpu, "split_integers", SplitIntegers{values, integers, length});
}

}  // namespace diatile::detail::lattice
