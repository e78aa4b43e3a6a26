#pragma once

#include <algorithm>

#include "ops/fourier/kernels.hpp"

namespace diatile::detail::fourier {

class CpuKernels final : public Kernels {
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

}  // namespace diatile::detail::fourier
