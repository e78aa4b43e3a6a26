// cuSOLVER is opened at run time, and its header is not needed. Its enumerations are ints.
#include <cublas_v2.h>

#include <algorithm>
#include <cstdint>

#include "core/fail.hpp"
#include "cuda/vendor_library.hpp"
#include "diatile/copy.hpp"
#include "ldl_peers.hpp"

namespace diatile::bench {
namespace {

// Pointers may point to anything, so one call serves the versions for all element types.
template <class... Arguments>
bool call_cusolver(const std::string& name, Arguments... arguments) {
  static const detail::cuda::VendorLibrary library("cusolver", 12);
  int (*routine)(Arguments...) = nullptr;
  if (!library(routine, ("cusolverDn" + name).c_str())) {
    detail::fail<DeviceError>(
        "the peer needs cusolverDn{} of libcusolver.so.12; add its folder to LD_LIBRARY_PATH, or "
        "pass --no-peers",
        name);
  }
  return routine(arguments...) == 0;
}

template <class... Arguments>
void require_cusolver(const std::string& name, Arguments... arguments) {
  if (!call_cusolver(name, arguments...)) detail::fail<DeviceError>("cusolverDn{} failed", name);
}

// Never destroyed: at exit the CUDA runtime may be gone first.
void* cusolver_handle(const Context& context) {
  static void* handle = nullptr;
  if (handle == nullptr) require_cusolver("Create", &handle);
  require_cusolver("SetStream", handle, context.stream());
  return handle;
}

cublasFillMode_t fill_mode(bool is_upper) {
  return is_upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
}

// The list of matrices is made by the first call, which is not among those that count.
LdlPeer batched_peer(Context& context, const std::string& letter, DType type, const LdlCase& spec) {
  const auto info = std::make_shared<Array>(context, dtype_of<int>, Extents{spec.count});
  const auto list = std::make_shared<Array>(context, dtype_of<Index>, Extents{spec.count});
  const auto listed = std::make_shared<void*>();
  const auto n = static_cast<int>(spec.n);
  const auto factor = [=, &context, handle = cusolver_handle(context)](void* a, bool is_upper) {
    if (std::exchange(*listed, a) != a) {
      Array host(list->dtype(), list->shape());
      for (Index m = 0; m < spec.count; ++m) {
        host.data<Index>()[m] = reinterpret_cast<std::intptr_t>(a) + m * n * n * type.size;
      }
      copy(context, host, *list);
    }
    return call_cusolver(letter + "potrfBatched", handle, fill_mode(is_upper), n,
                         list->view().data(), n, info->data<int>(), static_cast<int>(spec.count));
  };
  return {"potrfBatched", true, factor, info};
}

}  // namespace

std::vector<LdlPeer> cusolver_peers(Context& context, DType type, const LdlCase& spec) {
  const std::string letter = type.is_complex() ? (type == c64 ? "C" : "Z")
                             : type == f32     ? "S"
                                               : "D";
  if (spec.count > 1) return {batched_peer(context, letter, type, spec)};

  void* const handle = cusolver_handle(context);
  const auto n = static_cast<int>(spec.n);
  const auto info = std::make_shared<Array>(context, dtype_of<int>, Extents{1});
  const auto pivots = std::make_shared<Array>(context, dtype_of<int>, Extents{n});
  int size = 1;
  const auto make_room = [&](const char* routine, auto... leading) {
    int needed = 0;
    require_cusolver(letter + routine + "_bufferSize", handle, leading..., n, pivots->view().data(),
                     n, &needed);
    size = std::max(size, needed);
  };
  make_room("sytrf");
  if (spec.pivots) {
    make_room("getrf", n);
  } else {
    for (const bool is_upper : {false, true}) make_room("potrf", fill_mode(is_upper));
  }
  const auto work = std::make_shared<Array>(context, type, Extents{size});

  // There is no Hermitian form, so a complex matrix is taken as symmetric, which costs the same.
  const auto sytrf = [=](void* a, bool is_upper) {
    return call_cusolver(letter + "sytrf", handle, fill_mode(is_upper), n, a, n,
                         spec.pivots ? pivots->data<int>() : nullptr, work->view().data(), size,
                         info->data<int>());
  };
  const auto getrf = [=](void* a, bool is_upper) {
    return !is_upper && call_cusolver(letter + "getrf", handle, n, n, a, n, work->view().data(),
                                      pivots->data<int>(), info->data<int>());
  };
  const auto potrf = [=](void* a, bool is_upper) {
    return call_cusolver(letter + "potrf", handle, fill_mode(is_upper), n, a, n,
                         work->view().data(), size, info->data<int>());
  };
  if (spec.pivots) return {{"sytrf", false, sytrf, info}, {"getrf", false, getrf, info}};
  return {{"sytrf", true, sytrf, info}, {"potrf", true, potrf, info}};
}

}  // namespace diatile::bench
