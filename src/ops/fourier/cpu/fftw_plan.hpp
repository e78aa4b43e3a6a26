#pragma once

#include <fftw3.h>

#include <memory>

namespace diatile::detail::fourier {

/// An FFT from one array to another, both aligned. It is estimated and not timed, so that every run
/// gives the same bits.
class FftwPlan {
 public:
  FftwPlan(int length, bool is_single);
  FftwPlan(const FftwPlan&) = delete;
  FftwPlan& operator=(const FftwPlan&) = delete;
  ~FftwPlan();

  /// The latest are kept, since making one takes longer than a small sum.
  static std::shared_ptr<const FftwPlan> find(int length, bool is_single);

  void run(void* from, void* to) const;

 private:
  int length_;
  bool is_single_;
  fftwf_plan single_ = nullptr;
  fftw_plan double_ = nullptr;
};

}  // namespace diatile::detail::fourier
