// A threaded, vectorised scaling, and then OpenBLAS.
#include <cblas.h>

#include <complex>
#include <cstddef>
#include <utility>

#include "core/dispatch.hpp"
#include "support/unfused.hpp"

namespace diatile::support {
namespace {

template <class T, class Weight>
T times(T x, Weight weight) {
  if constexpr (detail::is_complex<Weight>) {
    // The operator's care for infinities would keep the loop from being vectorised.
    return {x.real() * weight.real() - x.imag() * weight.imag(),
            x.real() * weight.imag() + x.imag() * weight.real()};
  } else {
    return x * weight;
  }
}

template <class T, class Weight>
void scale(const Scaling& job, int threads) {
  const Index rows = job.from.rows;
  const Index columns = job.from.columns;
  const auto* d = static_cast<const Weight*>(job.d);
#pragma omp parallel for num_threads(threads) if (job.batch * job.from.size() > 32768)
  for (Index column = 0; column < job.batch * columns; ++column) {
    const T* from = static_cast<const T*>(job.from.data) + column * rows;
    T* to = static_cast<T*>(job.to) + column * rows;
    if (job.scales_rows) {
      const Weight* weights = d + column / columns * rows;
#pragma omp simd
      for (Index i = 0; i < rows; ++i) to[i] = times(from[i], weights[i]);
    } else {
      const Weight weight = d[column];
#pragma omp simd
      for (Index i = 0; i < rows; ++i) to[i] = times(from[i], weight);
    }
  }
}

CBLAS_TRANSPOSE operation(const BlasMatrix& matrix) {
  if (matrix.conjugated) return CblasConjTrans;
  return matrix.transposed ? CblasTrans : CblasNoTrans;
}

template <class T>
void gemm(const BlasProduct& p, Index member) {
  const auto call = [&](auto routine, auto one, auto zero) {
    routine(CblasColMajor, operation(p.a), operation(p.b), static_cast<int>(p.m),
            static_cast<int>(p.n), static_cast<int>(p.k), one,
            static_cast<const T*>(p.a.data) + member * p.a.size(), static_cast<int>(p.a.rows),
            static_cast<const T*>(p.b.data) + member * p.b.size(), static_cast<int>(p.b.rows), zero,
            static_cast<T*>(p.c) + member * p.m * p.n, static_cast<int>(p.m));
  };
  const T one = 1;
  const T zero = 0;
  if constexpr (dtype_of<T> == f32) {
    call(cblas_sgemm, one, zero);
  } else if constexpr (dtype_of<T> == f64) {
    call(cblas_dgemm, one, zero);
  } else {
    call(dtype_of<T> == c64 ? cblas_cgemm : cblas_zgemm, &one, &zero);
  }
}

class OpenBlasPeer final : public Unfused {
 public:
  OpenBlasPeer(int threads, const BlasProduct& product, Array scaled)
      : threads_(threads), product_(product), scaled_(std::move(scaled)) {}

  void run(Routine /*routine*/) override {
    const Scaling& scaling = product_.scaling;
    const int threads_before = openblas_get_num_threads();
    detail::dispatch_floating(scaling.type, [&]<class T>() {
      if (scaling.d_is_complex) {
        scale<T, T>(scaling, threads_);
      } else {
        scale<T, detail::RealOf<T>>(scaling, threads_);
      }
      // A batch keeps the threads busier with a member each than by sharing every member.
      if (scaling.batch >= 2 * Index{threads_}) {
        openblas_set_num_threads(1);
#pragma omp parallel for num_threads(threads_)
        for (Index member = 0; member < scaling.batch; ++member) gemm<T>(product_, member);
      } else {
        openblas_set_num_threads(threads_);
        for (Index member = 0; member < scaling.batch; ++member) gemm<T>(product_, member);
      }
    });
    openblas_set_num_threads(threads_before);
  }

 private:
  int threads_;
  BlasProduct product_;
  Array scaled_;
};

}  // namespace

std::unique_ptr<Unfused> make_openblas_peer(Context& context, const BlasProduct& product,
                                            Array scaled) {
  return std::make_unique<OpenBlasPeer>(context.threads(), product, std::move(scaled));
}

}  // namespace diatile::support
