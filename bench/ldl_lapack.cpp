#include <cblas.h>
#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <cstddef>

#include "cpu/blas.hpp"
#include "ldl_peers.hpp"
#include "ops/product/cpu/kernels.hpp"
#include "support/elements.hpp"

// The last argument is the length of the first, which Fortran passes unseen.
using Indefinite = void(const char* triangle, const int* n, void* a, const int* stride, int* pivots,
                        void* work, const int* work_size, int* info, std::size_t);
using Definite = void(const char* triangle, const int* n, void* a, const int* stride, int* info,
                      std::size_t);
// NOLINTBEGIN(readability-identifier-naming)
extern "C" Indefinite ssytrf_, dsytrf_, chetrf_, zhetrf_;
extern "C" Definite spotrf_, dpotrf_, cpotrf_, zpotrf_;
// NOLINTEND(readability-identifier-naming)

namespace diatile::bench {
namespace {

template <class Routine>
Routine* for_type(DType type, Routine* s, Routine* d, Routine* c, Routine* z) {
  if (type.is_complex()) return type == c64 ? c : z;
  return type == f32 ? s : d;
}

// One matrix has all of OpenBLAS's threads, and a batch is a threaded loop.
template <class One>
LdlPeer looped(const char* name, bool needs_definite, int threads, DType type, const LdlCase& spec,
               const One& one) {
  const std::shared_ptr<Array> info = std::make_shared<Array>(dtype_of<int>, Extents{spec.count});
  const auto factor = [=, infos = info->data<int>()](void* matrices, bool is_upper) {
    const char* const triangle = is_upper ? "U" : "L";
    if (spec.count == 1) {
      one(triangle, matrices, infos, 0);
      return true;
    }
    const Index chunk = std::max<Index>(spec.count / (8 * threads), 1);
#pragma omp parallel for num_threads(threads) schedule(dynamic, chunk)
    for (Index m = 0; m < spec.count; ++m) {
      one(triangle, static_cast<std::byte*>(matrices) + m * spec.n * spec.n * type.size, infos + m,
          omp_get_thread_num());
    }
    return true;
  };
  return {name, needs_definite, factor, info};
}

}  // namespace

void warn_if_lapack_is_outdated() {
  const int vector_bytes = detail::cpu::kernels_for(f64).vector_bytes;
  if (!detail::cpu::blas_is_outdated(vector_bytes)) return;
  fmt::print(stderr,
             "diatile-bench-ldl: OpenBLAS chose its {} kernels, which are slow on this processor; "
             "for a fair race, set OPENBLAS_CORETYPE={}\n",
             detail::cpu::blas_core_name(), vector_bytes >= 64 ? "SkylakeX" : "Haswell");
}

std::vector<LdlPeer> lapack_peers(Context& context, DType type, const LdlCase& spec) {
  const int threads = context.threads();
  omp_set_num_threads(threads);
  if (openblas_get_parallel() == OPENBLAS_THREAD) {
    openblas_set_num_threads(spec.count == 1 ? threads : 1);
  }
  const auto n = static_cast<int>(spec.n);
  Indefinite* const indefinite = for_type(type, ssytrf_, dsytrf_, chetrf_, zhetrf_);
  Array best(type, {1});
  const int query = -1;
  int status = 0;
  indefinite("L", &n, nullptr, &n, nullptr, best.view().data(), &query, &status, 1);
  const auto size = static_cast<int>(support::load(best, 0).real());
  // The padding keeps threads off each other's cache lines, and OpenBLAS 0.3.21's complex gemv
  // reads a column too far.
  const Index pitch = std::max(size, n) + n + 64;
  const auto work = std::make_shared<Array>(type, Extents{threads, pitch});
  const auto pivots = std::make_shared<std::vector<int>>(threads * pitch);
  auto* const bytes = static_cast<std::byte*>(work->view().data());

  std::vector<LdlPeer> peers;
  peers.push_back(looped(type.is_complex() ? "hetrf" : "sytrf", !spec.pivots, threads, type, spec,
                         [=, owner = work](const char* triangle, void* a, int* info, int thread) {
                           indefinite(triangle, &n, a, &n, pivots->data() + thread * pitch,
                                      bytes + thread * pitch * type.size, &size, info, 1);
                         }));
  if (spec.pivots) return peers;
  Definite* const definite = for_type(type, spotrf_, dpotrf_, cpotrf_, zpotrf_);
  peers.push_back(looped("potrf", true, threads, type, spec,
                         [=](const char* triangle, void* a, int* info, int /*thread*/) {
                           definite(triangle, &n, a, &n, info, 1);
                         }));
  return peers;
}

}  // namespace diatile::bench
