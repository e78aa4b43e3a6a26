// cuBLAS, opened on first use so that programs start without it.
#pragma once

#include <cublas_v2.h>

#include <string>

#include "diatile/context.hpp"
#include "diatile/dtype.hpp"

namespace diatile::support {

/// A cuBLAS function, by its exported name. Arguments must have the sizes that cuBLAS declares;
/// pointers may point to anything, so one call serves the versions for all element types.
class CublasRoutine {
 public:
  /// Throws DeviceError if cuBLAS or the function is missing.
  explicit CublasRoutine(std::string name);
  /// The version for an element type, as in cublasSdgmm or cublasZdgmm.
  CublasRoutine(DType type, const char* stem);

  template <class... Args>
  void operator()(Args... args) const {
    check_status(reinterpret_cast<cublasStatus_t (*)(Args...)>(address_)(args...));
  }

 private:
  void check_status(cublasStatus_t status) const;

  std::string name_;
  void* address_;
};

/// The calling thread's handle for the context's GPU, set to the context's stream.
cublasHandle_t cublas_handle(const Context& context);

}  // namespace diatile::support
