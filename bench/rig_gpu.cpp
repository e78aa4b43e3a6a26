#include <algorithm>
#include <cstdint>

#include "core/arithmetic.hpp"
#include "cuda/check.hpp"
#include "diatile/copy.hpp"
#include "kernels.hpp"
#include "rig.hpp"
#include "support/cublas.hpp"

namespace diatile::bench {
namespace {

using detail::cuda::check;

using Event = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "cudaEventCreate");
  return {event, cudaEventDestroy};
}

long double widened(DoubleDouble x) { return static_cast<long double>(x.high) + x.low; }

class GpuRig final : public Rig {
 public:
  explicit GpuRig(Context& context) : Rig(context) {
    check(cudaSetDevice(context.device().index()), "cudaSetDevice");
  }

  void fill(const View& view, const Fill& numbers) override {
    fill_on_gpu(view.data(), view.dtype().real_part(), reals_in(view), numbers, stream());
  }

  bool is_all_finite(const ConstView& view) override {
    Array flag(context(), dtype_of<int>, {1});
    check(cudaMemsetAsync(flag.data<int>(), 0, sizeof(int), stream()), "cudaMemsetAsync");
    flag_non_finite(view.data(), view.dtype().real_part(), reals_in(view), flag.data<int>(),
                    stream());
    return *copy_to(context(), flag, Device::cpu()).data<int>() == 0;
  }

  void copy_bytes(const void* from, void* to, Index bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream()), "cudaMemcpyAsync");
  }

  // To cuBLAS, a is n×m with leading dimension n, and out is m×n with leading dimension m.
  Work vendor_transpose(const ConstView& a, const View& out) override {
    const DType real = a.dtype().real_part();
    if (a.rank() != 2 || (real != f32 && real != f64)) return {};
    // Either is also a real number, and zero has the same bits in every type.
    static constexpr cuComplex one_f32{1, 0};
    static constexpr cuDoubleComplex one_f64{1, 0};
    static constexpr cuDoubleComplex zero{0, 0};
    const void* one = real == f32 ? static_cast<const void*>(&one_f32) : &one_f64;
    const auto m = static_cast<int>(a.extent(0));
    const auto n = static_cast<int>(a.extent(1));
    return [=, geam = support::CublasRoutine(a.dtype(), "geam"),
            handle = support::cublas_handle(context())] {
      geam(handle, CUBLAS_OP_T, CUBLAS_OP_N, m, n, one, a.data(), n, &zero, out.data(), m,
           out.data(), m);
    };
  }

  // Everything is queued before anything is awaited, so the GPU does not idle between steps.
  std::vector<double> time(std::span<const Work> steps) override {
    while (events_.size() <= steps.size()) events_.push_back(make_event());
    check(cudaEventRecord(events_[0].get(), stream()), "cudaEventRecord");
    for (std::size_t i = 0; i < steps.size(); ++i) {
      steps[i]();
      check(cudaEventRecord(events_[i + 1].get(), stream()), "cudaEventRecord");
    }
    context().synchronize();
    std::vector<double> seconds;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, events_[i].get(), events_[i + 1].get()),
            "cudaEventElapsedTime");
      seconds.push_back(milliseconds / 1e3);
    }
    return seconds;
  }

  std::vector<support::Exact> reference(const ConstView& a, const ConstView& d,
                                        const ConstView& b) override {
    std::vector<support::Exact> entries(a.extent(0) * a.extent(1) * b.extent(2));
    const Index count = std::ssize(entries) * partial_sums_per_entry;
    Array on_gpu(context(), dtype_of<std::uint8_t>, {count * Index{sizeof(PartialSum)}});
    sum_entries(a, d, b, static_cast<PartialSum*>(on_gpu.view().data()), stream());
    const Array on_host = copy_to(context(), on_gpu, Device::cpu());
    const auto* sums = static_cast<const PartialSum*>(on_host.view().data());
    for (Index i = 0; i < count; ++i) {
      support::Exact& entry = entries[i / partial_sums_per_entry];
      entry.value += support::Wide(widened(sums[i].real), widened(sums[i].imag));
      entry.magnitude += sums[i].magnitude;
    }
    return entries;
  }

  // f32 can be done in FP64, or as three FP16 products.
  Ceilings measure_ceilings() override {
    const double bytes = copy_rate(1024 * detail::mib);
    const double fp64 = gemm_rate(f64, CUDA_R_64F, CUBLAS_COMPUTE_64F, 4096, 1.0);
    const double fp16 = gemm_rate(f16, CUDA_R_16F, CUBLAS_COMPUTE_32F, 8192, 1.0F);
    return {bytes, std::max(fp64, fp16 / 3), fp64};
  }

 private:
  [[nodiscard]] Stream stream() const { return context().stream(); }

  template <class Scale>
  double gemm_rate(DType type, cudaDataType data, cublasComputeType_t compute, int n, Scale one) {
    Array matrices(context(), type, {3, n, n});
    fill(matrices, {});
    const auto matrix = [&](Index i) { return matrices.view().selected(0, i).data(); };
    const Scale zero = 0;
    const support::CublasRoutine gemm("cublasGemmEx");
    cublasHandle_t handle = support::cublas_handle(context());
    return 2.0 * n * n * n / best_time([&] {
             gemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, matrix(0), data, n, matrix(1),
                  data, n, &zero, matrix(2), data, n, compute, CUBLAS_GEMM_DEFAULT);
           });
  }

  std::vector<Event> events_;
};

}  // namespace

std::unique_ptr<Rig> make_gpu_rig(Context& context) { return std::make_unique<GpuRig>(context); }

}  // namespace diatile::bench
