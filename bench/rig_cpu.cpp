#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>

#include "core/arithmetic.hpp"
#include "diatile/array.hpp"
#include "rig.hpp"
#include "support/unfused.hpp"

namespace diatile::bench {
namespace {

template <class Real>
void fill_reals(Real* data, Index count, const Fill& numbers, int threads) {
#pragma omp parallel for num_threads(threads)
  for (Index i = 0; i < count; ++i) data[i] = static_cast<Real>(numbers(i));
}

template <class Real>
bool all_finite(const Real* data, Index count) {
  return std::all_of(data, data + count, [](Real x) { return std::isfinite(x); });
}

class CpuRig final : public Rig {
 public:
  using Rig::Rig;

  void fill(const View& view, const Fill& numbers) override {
    if (view.dtype().real_part() == f32) {
      fill_reals(static_cast<float*>(view.data()), reals_in(view), numbers, context().threads());
    } else {
      fill_reals(static_cast<double*>(view.data()), reals_in(view), numbers, context().threads());
    }
  }

  bool is_all_finite(const ConstView& view) override {
    return view.dtype().real_part() == f32
               ? all_finite(static_cast<const float*>(view.data()), reals_in(view))
               : all_finite(static_cast<const double*>(view.data()), reals_in(view));
  }

  void copy_bytes(const void* from, void* to, Index bytes) override {
    const int threads = context().threads();
    const Index share = detail::round_up(detail::ceil_div(bytes, threads), 4096);
#pragma omp parallel for num_threads(threads)
    for (Index start = 0; start < bytes; start += share) {
      std::memcpy(static_cast<std::byte*>(to) + start, static_cast<const std::byte*>(from) + start,
                  std::min(share, bytes - start));
    }
  }

  std::vector<double> time(std::span<const Work> steps) override {
    using Clock = std::chrono::steady_clock;
    std::vector<double> seconds;
    for (const Work& step : steps) {
      const auto start = Clock::now();
      step();
      seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
    return seconds;
  }

  std::vector<support::Exact> reference(const ConstView& a, const ConstView& d,
                                        const ConstView& b) override {
    return support::reference_product(a, d, b, {a.extent(0)});
  }

  Ceilings measure_ceilings() override {
    return {copy_rate(512 * detail::mib), gemm_rate(f32), gemm_rate(f64)};
  }

 private:
  Array random_array(DType type, const Extents& shape) {
    Array array(type, shape);
    fill(array, {});
    return array;
  }

  // At this size the peer's scaling is lost beside its GEMM.
  double gemm_rate(DType type) {
    constexpr Index n = 2048;
    const Array a = random_array(type, {n, n});
    const Array d = random_array(type, {n});
    Array c(type, {n, n});
    const auto peer = support::make_unfused(context(), a, d, a, c);
    return 2.0 * n * n * n / best_time([&] { peer->run(support::Unfused::Routine::gemm); });
  }
};

}  // namespace

std::unique_ptr<Rig> make_cpu_rig(Context& context) { return std::make_unique<CpuRig>(context); }

}  // namespace diatile::bench
