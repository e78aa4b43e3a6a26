// cuBLAS, loaded on first use, so that the library starts and works without it.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>

#include "diatile/adb.hpp"
#include "diatile/view.hpp"

struct cublasContext;

namespace diatile::detail::cuda {

/// A column-major matrix, or a batch of them, and how GEMM is to read it.
struct BlasMatrix {
  enum class Read : std::uint8_t { plain, transposed, adjoint };

  const void* data;
  Index leading;
  Index batch_stride;
  Read read = Read::plain;
};

struct Gemm {
  DType type;
  Index batch, m, n, k;
  std::complex<double> alpha;
  BlasMatrix a, b;
  std::complex<double> beta;
  BlasMatrix c;
  /// SYRKX or HERKX computes just one triangle. They need exactly one operand to be read plainly.
  Triangle triangle = Triangle::both;
};

class Cublas {
 public:
  static bool is_installed();

  /// For the current GPU.
  Cublas();
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;
  ~Cublas();

  void gemm(const Gemm& gemm, Stream stream, std::span<std::byte> workspace);

 private:
  cublasContext* handle_ = nullptr;
};

}  // namespace diatile::detail::cuda
