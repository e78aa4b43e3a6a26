// Each is defined beside its kernels.
#pragma once

#include "cuda/check.hpp"
#include "cuda/gpu.hpp"
#include "ops/fourier/kernels.hpp"

namespace diatile::detail::fourier {

class GpuKernels final : public Kernels {
 public:
  void survey(Context& context, Cloud& first, Cloud& second) const override;
  void each(Context& context, Index rows, Index columns, const Pass& pass) const override;
  void find_gain(Context& context, const Fields& fields, Index count, Gain gain) const override;
  void sum_waves(Context& context, const Waves& waves, Tier tier) const override;
  std::unique_ptr<RowFft> plan_fft(Context& context, const Plane& plane) const override;
  void sort(Context& context, const MakeKeys& made, std::byte* work, Index bytes) const override;
  void spread(Context& context, const Gridding& job, const Taps& taps) const override;
  void interpolate(Context& context, const Gridding& job, const Taps& taps) const override;
};

/// A context's GPU, which is current for as long as this lasts.
struct OnGpu {
  explicit OnGpu(Context& context)
      : gpu(cuda::Gpu::of(context.backend())), scope(context.device().index()) {}

  cuda::Gpu& gpu;
  cuda::DeviceScope scope;
};

void clear_margins(cuda::Gpu& gpu, const Plane& plane, Span filled);

}  // namespace diatile::detail::fourier
