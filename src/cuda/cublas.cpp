#include "cuda/cublas.hpp"

#include <cublas_v2.h>

#include <optional>

#include "core/dispatch.hpp"
#include "core/fail.hpp"
#include "cuda/check.hpp"
#include "cuda/vendor_library.hpp"

namespace diatile::detail::cuda {
namespace {

struct Functions {
  decltype(&cublasCreate_v2) create;
  decltype(&cublasDestroy_v2) destroy;
  decltype(&cublasSetStream_v2) set_stream;
  decltype(&cublasSetWorkspace_v2) set_workspace;
  decltype(&cublasGemmEx_64) gemm;
  decltype(&cublasGemmStridedBatchedEx_64) gemm_batched;
  decltype(&cublasGetStatusString) describe;
  decltype(&cublasSsyrkx_64) syrkx_f32;
  decltype(&cublasDsyrkx_64) syrkx_f64;
  decltype(&cublasCsyrkx_64) syrkx_c64;
  decltype(&cublasZsyrkx_64) syrkx_c128;
  decltype(&cublasCherkx_64) herkx_c64;
  decltype(&cublasZherkx_64) herkx_c128;
};

std::optional<Functions> load() {
  const VendorLibrary find("cublas", CUBLAS_VER_MAJOR);
  Functions f{};
  const bool complete =
      find(f.create, "cublasCreate_v2") && find(f.destroy, "cublasDestroy_v2") &&
      find(f.set_stream, "cublasSetStream_v2") && find(f.set_workspace, "cublasSetWorkspace_v2") &&
      find(f.gemm, "cublasGemmEx_64") && find(f.gemm_batched, "cublasGemmStridedBatchedEx_64") &&
      find(f.describe, "cublasGetStatusString") && find(f.syrkx_f32, "cublasSsyrkx_64") &&
      find(f.syrkx_f64, "cublasDsyrkx_64") && find(f.syrkx_c64, "cublasCsyrkx_64") &&
      find(f.syrkx_c128, "cublasZsyrkx_64") && find(f.herkx_c64, "cublasCherkx_64") &&
      find(f.herkx_c128, "cublasZherkx_64");
  return complete ? std::optional(f) : std::nullopt;
}

const std::optional<Functions>& loaded() {
  static const std::optional<Functions> functions = load();
  return functions;
}

const Functions& api() {
  const auto& functions = loaded();
  if (!functions) throw DeviceError("cuBLAS is not installed");
  return *functions;
}

void check_blas(cublasStatus_t status, std::string_view action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED) fail<MemoryError>("{}: GPU memory is full", action);
  fail<DeviceError>("{}: {}", action, api().describe(status));
}

cublasOperation_t operation(const BlasMatrix& matrix) {
  if (matrix.read == BlasMatrix::Read::plain) return CUBLAS_OP_N;
  return matrix.read == BlasMatrix::Read::transposed ? CUBLAS_OP_T : CUBLAS_OP_C;
}

cudaDataType data_type(DType type) {
  if (type.is_complex()) return type == c64 ? CUDA_C_32F : CUDA_C_64F;
  return type == f32 ? CUDA_R_32F : CUDA_R_64F;
}

template <class T, class Beta>
cublasStatus_t call(cublasStatus_t (*rank_k)(cublasHandle_t, cublasFillMode_t, cublasOperation_t,
                                             int64_t, int64_t, const T*, const T*, int64_t,
                                             const T*, int64_t, const Beta*, T*, int64_t),
                    cublasHandle_t handle, const Gemm& g, const void* alpha, const void* beta) {
  const auto fill = g.triangle == Triangle::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
  return rank_k(handle, fill, operation(g.a), g.n, g.k, static_cast<const T*>(alpha),
                static_cast<const T*>(g.a.data), g.a.leading, static_cast<const T*>(g.b.data),
                g.b.leading, static_cast<const Beta*>(beta),
                static_cast<T*>(const_cast<void*>(g.c.data)), g.c.leading);
}

cublasStatus_t one_triangle(cublasHandle_t handle, const Gemm& g, const void* alpha,
                            const void* beta) {
  const auto with = [&](auto rank_k) { return call(rank_k, handle, g, alpha, beta); };
  if (g.a.read == BlasMatrix::Read::adjoint || g.b.read == BlasMatrix::Read::adjoint) {
    return g.type == c64 ? with(api().herkx_c64) : with(api().herkx_c128);
  }
  if (g.type.is_complex()) return g.type == c64 ? with(api().syrkx_c64) : with(api().syrkx_c128);
  return g.type == f32 ? with(api().syrkx_f32) : with(api().syrkx_f64);
}

}  // namespace

bool Cublas::is_installed() { return loaded().has_value(); }

Cublas::Cublas() {
  const SetupScope setup;
  check_blas(api().create(&handle_), "starting cuBLAS");
}

Cublas::~Cublas() {
  if (const auto& functions = loaded()) functions->destroy(handle_);
}

void Cublas::gemm(const Gemm& g, Stream stream, std::span<std::byte> workspace) {
  // In this order, because setting the stream resets the workspace.
  check_blas(api().set_stream(handle_, stream), "giving cuBLAS the stream");
  check_blas(api().set_workspace(handle_, workspace.data(), workspace.size()),
             "giving cuBLAS its workspace");
  dispatch_floating(g.type, [&]<class T>() {
    // A real GEMM reads only the real parts.
    alignas(16) const std::complex<RealOf<T>> alpha(g.alpha);
    alignas(16) const std::complex<RealOf<T>> beta(g.beta);
    if (g.triangle != Triangle::both) {
      check_blas(one_triangle(handle_, g, &alpha, &beta), "cuBLAS's SYRKX or HERKX");
      return;
    }
    const cudaDataType type = data_type(g.type);
    const auto compute = sizeof(RealOf<T>) == 4 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F;
    void* c = const_cast<void*>(g.c.data);
    check_blas(
        g.batch == 1
            ? api().gemm(handle_, operation(g.a), operation(g.b), g.m, g.n, g.k, &alpha, g.a.data,
                         type, g.a.leading, g.b.data, type, g.b.leading, &beta, c, type,
                         g.c.leading, compute, CUBLAS_GEMM_DEFAULT)
            : api().gemm_batched(handle_, operation(g.a), operation(g.b), g.m, g.n, g.k, &alpha,
                                 g.a.data, type, g.a.leading, g.a.batch_stride, g.b.data, type,
                                 g.b.leading, g.b.batch_stride, &beta, c, type, g.c.leading,
                                 g.c.batch_stride, g.batch, compute, CUBLAS_GEMM_DEFAULT),
        "cuBLAS's GEMM");
  });
}

}  // namespace diatile::detail::cuda
