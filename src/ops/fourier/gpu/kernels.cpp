#include "ops/fourier/gpu/kernels.hpp"

#include "cuda/cufft.hpp"

namespace diatile::detail::fourier {
namespace {

class CufftRows final : public RowFft {
 public:
  explicit CufftRows(std::shared_ptr<cuda::CufftPlan> plan) : plan_(std::move(plan)) {}

  [[nodiscard]] Index work_bytes() const override { return plan_->work_bytes(); }

  void run(Context& context, const Plane& plane, Span filled, std::byte* work) const override {
    const OnGpu on(context);
    clear_margins(on.gpu, plane, filled);
    plan_->run(plane.data, work, on.gpu.stream());
  }

 private:
  std::shared_ptr<cuda::CufftPlan> plan_;
};

}  // namespace

std::unique_ptr<RowFft> GpuKernels::plan_fft(Context& context, const Plane& plane) const {
  const OnGpu on(context);
  cuda::Cufft* const cufft = on.gpu.cufft();
  if (cufft == nullptr) return nullptr;
  return std::make_unique<CufftRows>(cufft->plan({plane.rows, plane.columns, plane.type()}));
}

const Kernels& gpu_kernels() {
  static const GpuKernels kernels;
  return kernels;
}

}  // namespace diatile::detail::fourier
