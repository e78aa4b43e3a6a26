// dgmm, or a scale kernel for a batch, and then cuBLAS.
#include <array>
#include <optional>
#include <utility>

#include "cuda/check.hpp"
#include "support/cublas.hpp"
#include "support/scale.hpp"
#include "support/unfused.hpp"

namespace diatile::support {
namespace {

using detail::cuda::check;

// Entries 0 and 2 start a 1 and a 0, real or complex.
template <class Real>
alignas(16) constexpr std::array<Real, 4> one_then_zero{1, 0, 0, 0};

cublasOperation_t operation(const BlasMatrix& matrix) {
  if (matrix.conjugated) return CUBLAS_OP_C;
  return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

int narrow(Index value) { return static_cast<int>(value); }

class CublasPeer final : public Unfused {
 public:
  CublasPeer(Context& context, const BlasProduct& product, Array scaled)
      : handle_(cublas_handle(context)),
        stream_(context.stream()),
        p_(product),
        scaled_(std::move(scaled)),
        dgmm_(type(), "dgmm"),
        gemm_(type(), "gemm_v2"),
        gemm_batched_(type(), "gemmStridedBatched"),
        syrkx_(type(), p_.a.conjugated || p_.b.conjugated ? "herkx" : "syrkx") {
    if (p_.scaling.batch == 1 && type().is_complex() && !p_.scaling.d_is_complex) {
      widen_weights(context);
    }
  }

  [[nodiscard]] bool has_syrkx() const override {
    return p_.scaling.batch == 1 && p_.m == p_.n && p_.a.transposed != p_.b.transposed;
  }

  void run(Routine routine) override {
    const Scaling& scaling = p_.scaling;
    const int m = narrow(p_.m);
    const int n = narrow(p_.n);
    const int k = narrow(p_.k);
    const int lda = narrow(p_.a.rows);
    const int ldb = narrow(p_.b.rows);
    const void* one = constant(0);
    const void* zero = constant(2);
    if (scaling.batch > 1) {
      scale_on_gpu(scaling, stream_);
      gemm_batched_(handle_, operation(p_.a), operation(p_.b), m, n, k, one, p_.a.data, lda,
                    p_.a.size(), p_.b.data, ldb, p_.b.size(), zero, p_.c, m, p_.m * p_.n,
                    narrow(scaling.batch));
      return;
    }
    const int rows = narrow(scaling.from.rows);
    dgmm_(handle_, scaling.scales_rows ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT, rows,
          narrow(scaling.from.columns), scaling.from.data, rows, scaling.d, 1, scaling.to, rows);
    if (routine == Routine::syrkx) {
      syrkx_(handle_, p_.c_is_transposed ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER,
             operation(p_.a), n, k, one, p_.a.data, lda, p_.b.data, ldb, zero, p_.c, m);
    } else {
      gemm_(handle_, operation(p_.a), operation(p_.b), m, n, k, one, p_.a.data, lda, p_.b.data, ldb,
            zero, p_.c, m);
    }
  }

 private:
  [[nodiscard]] DType type() const { return p_.scaling.type; }

  [[nodiscard]] const void* constant(int index) const {
    if (type().real_part() == f32) return &one_then_zero<float>[index];
    return &one_then_zero<double>[index];
  }

  // dgmm takes only weights of the matrix's own type. Converting them is not timed.
  void widen_weights(Context& context) {
    const std::size_t size = type().size;
    void* wide = complex_weights_.emplace(context, type(), Extents{p_.k}).view().data();
    check(cudaMemsetAsync(wide, 0, p_.k * size, stream_), "cudaMemsetAsync");
    const CublasRoutine copy(type().real_part(), "copy_v2");
    copy(handle_, narrow(p_.k), p_.scaling.d, 1, wide, 2);
    p_.scaling.d = wide;
  }

  cublasHandle_t handle_;
  Stream stream_;
  BlasProduct p_;
  Array scaled_;
  std::optional<Array> complex_weights_;
  CublasRoutine dgmm_;
  CublasRoutine gemm_;
  CublasRoutine gemm_batched_;
  CublasRoutine syrkx_;
};

}  // namespace

std::unique_ptr<Unfused> make_cublas_peer(Context& context, const BlasProduct& product,
                                          Array scaled) {
  return std::make_unique<CublasPeer>(context, product, std::move(scaled));
}

}  // namespace diatile::support
