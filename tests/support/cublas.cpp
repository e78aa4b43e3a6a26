#include "support/cublas.hpp"

#include <dlfcn.h>

#include <map>
#include <string>
#include <utility>

#include "core/fail.hpp"
#include "cuda/check.hpp"

namespace diatile::support {
namespace {

using detail::cuda::check;

void* open_cublas() {
  const std::string name = fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR);
  for (const char* folder : {"", DIATILE_CUDA_LIBRARY_DIR "/", "/usr/local/cuda/lib64/"}) {
    if (void* library = dlopen((folder + name).c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
  }
  detail::fail<DeviceError>("the peer needs {}; add its folder to LD_LIBRARY_PATH", name);
}

char type_letter(DType type) {
  if (type.is_complex()) return type == c64 ? 'C' : 'Z';
  return type == f32 ? 'S' : 'D';
}

}  // namespace

CublasRoutine::CublasRoutine(std::string name) : name_(std::move(name)) {
  static void* const library = open_cublas();
  address_ = dlsym(library, name_.c_str());
  if (address_ == nullptr) detail::fail<DeviceError>("cuBLAS has no function {}", name_);
}

CublasRoutine::CublasRoutine(DType type, const char* stem)
    : CublasRoutine(fmt::format("cublas{}{}", type_letter(type), stem)) {}

void CublasRoutine::check_status(cublasStatus_t status) const {
  if (status != CUBLAS_STATUS_SUCCESS) {
    detail::fail<DeviceError>("{} failed with status {}", name_, static_cast<int>(status));
  }
}

cublasHandle_t cublas_handle(const Context& context) {
  static const CublasRoutine create("cublasCreate_v2");
  static const CublasRoutine set_stream("cublasSetStream_v2");
  // Never destroyed: at exit the CUDA runtime may be gone first.
  thread_local std::map<int, cublasHandle_t> handles;
  check(cudaSetDevice(context.device().index()), "cudaSetDevice");
  cublasHandle_t& handle = handles[context.device().index()];
  if (handle == nullptr) create(&handle);
  set_stream(handle, context.stream());
  return handle;
}

}  // namespace diatile::support
