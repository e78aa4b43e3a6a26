#include "cpu/blas.hpp"

#include <cblas.h>
#include <dlfcn.h>
#include <omp.h>

#include <algorithm>
#include <charconv>
#include <mutex>
#include <string_view>
#include <utility>

#include "core/fail.hpp"

// From 0.3.34 on, this is set once the program has called openblas_set_num_threads.
extern "C" [[gnu::weak]] int blas_is_num_threads_set_explicitly;

namespace diatile::detail::cpu {
namespace {

std::mutex session_mutex;
int sessions = 0;
int threads_before_sessions = 1;

// An OpenBLAS built without threads has no locks round its buffers.
std::mutex sequential_blas_mutex;

// An OpenBLAS built on OpenMP follows the calling thread's setting, until it is given a count of
// its own. Then it starts threads even within a parallel region, and waits for them for ever.
bool has_own_thread_count() {
  const int* const given = &blas_is_num_threads_set_explicitly;
  return openblas_get_parallel() == OPENBLAS_THREAD || (given != nullptr && *given != 0);
}

// Another BLAS in the process, such as the MKL of PyTorch, may have taken the standard name, and
// would not know OpenBLAS's CblasConjNoTrans. So the routine is looked up in OpenBLAS itself.
template <class Routine>
Routine* in_openblas(const char* name, Routine* linked) {
  Dl_info file{};
  if (dladdr(reinterpret_cast<void*>(&openblas_get_config), &file) == 0) return linked;
  void* const library = dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  void* const routine = library == nullptr ? nullptr : dlsym(library, name);
  return routine == nullptr ? linked : reinterpret_cast<Routine*>(routine);
}

struct Gemms {
  decltype(&cblas_sgemm) f32 = in_openblas("cblas_sgemm", cblas_sgemm);
  decltype(&cblas_dgemm) f64 = in_openblas("cblas_dgemm", cblas_dgemm);
  decltype(&cblas_cgemm) c64 = in_openblas("cblas_cgemm", cblas_cgemm);
  decltype(&cblas_zgemm) c128 = in_openblas("cblas_zgemm", cblas_zgemm);
};

struct Operand {
  CBLAS_TRANSPOSE form;
  blasint stride;
};

template <class Pointer>
Operand row_major_operand(const BlasMatrix<Pointer>& x, Index rows, Index columns) {
  if (!blas_takes(rows, columns, x.row_stride, x.column_stride) ||
      std::max(rows, columns) > blas_index_limit) {
    fail("BLAS cannot take a {}×{} matrix with strides {} and {}", rows, columns, x.row_stride,
         x.column_stride);
  }
  if (blas_takes_rows(columns, x.row_stride, x.column_stride)) {
    return {x.conjugated ? CblasConjNoTrans : CblasNoTrans, static_cast<blasint>(x.row_stride)};
  }
  return {x.conjugated ? CblasConjTrans : CblasTrans, static_cast<blasint>(x.column_stride)};
}

}  // namespace

void gemm(DType type, Index m, Index n, Index k, std::complex<double> alpha,
          BlasMatrix<const void*> a, BlasMatrix<const void*> b, std::complex<double> beta,
          BlasMatrix<void*> c) {
  // A single column suits either order, and OpenBLAS is half as fast again with it as a row.
  if (n == 1 && c.row_stride == 1) c.column_stride = m;
  if (!blas_takes_rows(n, c.row_stride, c.column_stride)) {
    std::swap(m, n);
    std::swap(a, b);
    std::swap(a.row_stride, a.column_stride);
    std::swap(b.row_stride, b.column_stride);
    std::swap(c.row_stride, c.column_stride);
  }
  const Operand left = row_major_operand(a, m, k);
  const Operand right = row_major_operand(b, k, n);
  const Operand out = row_major_operand(c, m, n);
  const auto call = [&]<class Entry>(auto routine, auto alpha_argument, auto beta_argument) {
    routine(CblasRowMajor, left.form, right.form, static_cast<blasint>(m), static_cast<blasint>(n),
            static_cast<blasint>(k), alpha_argument, static_cast<const Entry*>(a.data), left.stride,
            static_cast<const Entry*>(b.data), right.stride, beta_argument,
            static_cast<Entry*>(c.data), out.stride);
  };

  static const Gemms gemms;
  std::unique_lock lock(sequential_blas_mutex, std::defer_lock);
  if (openblas_get_parallel() == OPENBLAS_SEQUENTIAL) lock.lock();
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const std::complex<float> short_alpha(alpha);
  const std::complex<float> short_beta(beta);
  if (type == f32) call.operator()<float>(gemms.f32, short_alpha.real(), short_beta.real());
  if (type == f64) call.operator()<double>(gemms.f64, alpha.real(), beta.real());
  if (type == c64) call.operator()<void>(gemms.c64, &short_alpha, &short_beta);
  if (type == c128) call.operator()<void>(gemms.c128, &alpha, &beta);
  omp_set_num_threads(threads);
}

std::string_view blas_core_name() { return openblas_get_corename(); }

bool blas_is_outdated(int vector_bytes) {
  const auto is_among = [](std::initializer_list<std::string_view> cores) {
    return std::ranges::find(cores, blas_core_name()) != cores.end();
  };
  static const bool lacks_avx2 =
      is_among({"Katmai", "Prescott", "Core2", "Penryn", "Nehalem", "Barcelona", "Sandybridge"});
  static const bool lacks_avx512 = lacks_avx2 || is_among({"Haswell", "Zen"});
  return (vector_bytes >= 32 && lacks_avx2) || (vector_bytes >= 64 && lacks_avx512);
}

int blas_caller_limit() {
  // OpenBLAS ends the process when it runs out of buffers, of which it has MAX_THREADS to spare.
  static const int limit = [] {
    constexpr std::string_view key = "MAX_THREADS=";
    const std::string_view config = openblas_get_config();
    int threads = 1;
    if (const auto at = config.find(key); at != std::string_view::npos) {
      std::from_chars(config.data() + at + key.size(), config.data() + config.size(), threads);
    }
    return openblas_get_parallel() == OPENBLAS_SEQUENTIAL ? 1 : threads;
  }();
  return limit;
}

BlasSession::BlasSession() : holds_(has_own_thread_count()) {
  if (!holds_) return;
  const std::scoped_lock lock(session_mutex);
  if (sessions++ > 0) return;
  threads_before_sessions = openblas_get_num_threads();
  openblas_set_num_threads(1);
}

BlasSession::~BlasSession() {
  if (!holds_) return;
  const std::scoped_lock lock(session_mutex);
  if (--sessions == 0) openblas_set_num_threads(threads_before_sessions);
}

}  // namespace diatile::detail::cpu
