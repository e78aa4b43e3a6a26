#include "cuda/cufft.hpp"

#include <cufft.h>

#include <algorithm>

#include "core/fail.hpp"
#include "cuda/check.hpp"
#include "cuda/vendor_library.hpp"

namespace diatile::detail::cuda {
namespace {

struct FftFunctions {
  decltype(&cufftCreate) create;
  decltype(&cufftDestroy) destroy;
  decltype(&cufftSetAutoAllocation) set_auto_allocation;
  decltype(&cufftMakePlanMany64) make_plan;
  decltype(&cufftSetStream) set_stream;
  decltype(&cufftSetWorkArea) set_work_area;
  decltype(&cufftExecC2C) run_c64;
  decltype(&cufftExecZ2Z) run_c128;
  bool is_complete;
};

const FftFunctions& fft() {
  static const FftFunctions functions = [] {
    const VendorLibrary find("cufft", CUFFT_VER_MAJOR);
    FftFunctions f{};
    f.is_complete = find(f.create, "cufftCreate") && find(f.destroy, "cufftDestroy") &&
                    find(f.set_auto_allocation, "cufftSetAutoAllocation") &&
                    find(f.make_plan, "cufftMakePlanMany64") &&
                    find(f.set_stream, "cufftSetStream") &&
                    find(f.set_work_area, "cufftSetWorkArea") && find(f.run_c64, "cufftExecC2C") &&
                    find(f.run_c128, "cufftExecZ2Z");
    return f;
  }();
  return functions;
}

// cuFFT calls it an internal error when there is no room to load its kernels.
bool is_memory_short() {
  std::size_t free = 0;
  std::size_t total = 0;
  const cudaError_t status = cudaMemGetInfo(&free, &total);
  discard(status);
  return status == cudaSuccess && free < (std::size_t{128} << 20U);
}

void check_fft(cufftResult status, std::string_view action) {
  if (status == CUFFT_SUCCESS) return;
  if (status == CUFFT_ALLOC_FAILED || (status == CUFFT_INTERNAL_ERROR && is_memory_short())) {
    fail<MemoryError>("{}: GPU memory is full", action);
  }
  fail<DeviceError>("{}: cuFFT gave status {} (see cufftResult in cufft.h)", action,
                    static_cast<int>(status));
}

}  // namespace

CufftPlan::CufftPlan(const Shape& shape) : shape_(shape) {
  const SetupScope setup;
  check_fft(fft().create(&handle_), "starting cuFFT");
  long long length = shape.columns;
  std::size_t bytes = 0;
  cufftResult status = fft().set_auto_allocation(handle_, 0);
  if (status == CUFFT_SUCCESS) {
    status = fft().make_plan(handle_, 1, &length, nullptr, 1, length, nullptr, 1, length,
                             shape.type == c64 ? CUFFT_C2C : CUFFT_Z2Z, shape.rows, &bytes);
  }
  if (status != CUFFT_SUCCESS) fft().destroy(handle_);
  check_fft(status, fmt::format("planning {} FFTs of length {}", shape.rows, shape.columns));
  work_bytes_ = static_cast<Index>(bytes);
}

CufftPlan::~CufftPlan() {
  clean_up([&] { fft().destroy(handle_); });
}

void CufftPlan::run(void* matrix, void* work, Stream stream) {
  const std::scoped_lock lock(mutex_);
  check_fft(fft().set_stream(handle_, stream), "giving cuFFT the stream");
  if (work_bytes_ > 0) check_fft(fft().set_work_area(handle_, work), "giving cuFFT its memory");
  auto* const narrow = static_cast<cufftComplex*>(matrix);
  auto* const wide = static_cast<cufftDoubleComplex*>(matrix);
  check_fft(shape_.type == c64 ? fft().run_c64(handle_, narrow, narrow, CUFFT_INVERSE)
                               : fft().run_c128(handle_, wide, wide, CUFFT_INVERSE),
            "running an FFT");
}

bool Cufft::is_installed() { return fft().is_complete; }

std::shared_ptr<CufftPlan> Cufft::plan(const CufftPlan::Shape& shape) {
  constexpr std::size_t most_kept = 16;
  const auto found =
      std::ranges::find_if(latest_, [&](const auto& plan) { return plan->shape() == shape; });
  if (found != latest_.end()) {
    latest_.splice(latest_.begin(), latest_, found);
  } else {
    latest_.push_front(std::make_shared<CufftPlan>(shape));
    if (latest_.size() > most_kept) latest_.pop_back();
  }
  return latest_.front();
}

}  // namespace diatile::detail::cuda
