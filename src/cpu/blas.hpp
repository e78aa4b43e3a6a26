// OpenBLAS, kept to the calling thread. Operations spread work with parallel_for instead, because
// OpenBLAS's own thread count belongs to the whole process and changes the order of its sums.
#pragma once

#include <complex>
#include <string_view>

#include "diatile/view.hpp"

namespace diatile::detail::cpu {

/// The largest size or stride that BLAS takes.
inline constexpr Index blas_index_limit = (Index{1} << 31U) - 1;

/// Whether BLAS can address a matrix in place: as rows of adjacent entries, or as such columns.
constexpr bool blas_takes_rows(Index columns, Index row_stride, Index column_stride) {
  return column_stride == 1 && row_stride >= columns && row_stride <= blas_index_limit;
}
constexpr bool blas_takes(Index rows, Index columns, Index row_stride, Index column_stride) {
  return blas_takes_rows(columns, row_stride, column_stride) ||
         blas_takes_rows(rows, column_stride, row_stride);
}

template <class Pointer>
struct BlasMatrix {
  Pointer data;
  Index row_stride;
  Index column_stride;
  bool conjugated = false;
};

/// c = alpha·a·b + beta·c on the calling thread. Each matrix must pass blas_takes, and a
/// BlasSession must be alive.
void gemm(DType type, Index m, Index n, Index k, std::complex<double> alpha,
          BlasMatrix<const void*> a, BlasMatrix<const void*> b, std::complex<double> beta,
          BlasMatrix<void*> c);

/// How many threads may be inside the loaded OpenBLAS at once.
int blas_caller_limit();

/// The processor that OpenBLAS chose its kernels for, such as "Zen".
std::string_view blas_core_name();

/// Whether those kernels have narrower vectors than `vector_bytes`. On a processor newer than
/// itself, OpenBLAS takes those of a Pentium 4, at a third of the speed or less.
bool blas_is_outdated(int vector_bytes);

/// Sets the thread count of an OpenBLAS that has its own to 1. The last session to end restores it.
class BlasSession {
 public:
  BlasSession();
  BlasSession(const BlasSession&) = delete;
  BlasSession& operator=(const BlasSession&) = delete;
  ~BlasSession();

 private:
  bool holds_;
};

}  // namespace diatile::detail::cpu
