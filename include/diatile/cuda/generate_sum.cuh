// Sums of a user's function, whose values are never stored; see docs/generate-sum.md. nvcc compiles
// this for both back ends, and any other compiler for the CPU alone.
#pragma once

#include <ranges>
#include <string>

#include "diatile/context.hpp"
#include "diatile/detail/functor_work.hpp"
#include "diatile/error.hpp"
#include "diatile/host_device.hpp"

#ifdef __CUDACC__
#include "diatile/cuda/detail/sum_terms.cuh"
#include "diatile/cuda/launch.cuh"
// The two builds of each template differ, so their names must.
#define DIATILE_COMPILED_FOR both_back_ends
#else
#define DIATILE_COMPILED_FOR cpu_alone
#endif

namespace diatile::detail::summation {
inline namespace DIATILE_COMPILED_FOR {

#ifdef __CUDACC__
// Launches through the caller's copy of the CUDA runtime, since only that knows the kernels.
class Queue {
 public:
  explicit Queue(Context& context) : stream_(context.stream()), device_(context.device().index()) {
    check(cudaGetDevice(&outer_));
    if (outer_ != device_) check(cudaSetDevice(device_));
  }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() {
    if (outer_ != device_) cudaSetDevice(outer_);
  }

  template <auto Kernel, class... Arguments>
  void operator()(Index blocks, const Arguments&... arguments) const {
    // The library takes null as the legacy stream, whatever this file's default is.
    const Stream stream = stream_ == nullptr ? cudaStreamLegacy : stream_;
    launch<Kernel>({.grid = blocks, .block = block_threads, .stream = stream}, arguments...);
  }

 private:
  static void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    throw DeviceError(std::string("choosing the context's GPU: ") + cudaGetErrorString(status));
  }

  Stream stream_;
  int device_;
  int outer_ = 0;
};

template <class Body>
__global__ void __launch_bounds__(block_threads) fill_values(const Body body, const Index count) {
  const Index step = Index{gridDim.x} * block_threads;
  for (Index i = Index{blockIdx.x} * block_threads + threadIdx.x; i < count; i += step) body(i);
}
#endif

template <class Over, class W, class C, class Out>
void sum_over(Context& context, const Over& over, const W& w, const C& c, Out& out) {
  using std::ranges::data, std::ranges::range_value_t, std::ranges::ssize;
  check_weights(std::ranges::size(c), std::ranges::size(w));
  using Work = FunctorWork<Over, range_value_t<W>, range_value_t<C>, range_value_t<Out>>;
  const Work work{over, data(w), data(c), data(out)};
  if (context.device().is_cuda()) {
#ifdef __CUDACC__
    return sum_on_gpu(context, work, ssize(out), ssize(w), Queue(context));
#else
    fail_without_nvcc("generate_sum");
#endif
  }
  sum_on_cpu(
      context, {ssize(out), ssize(w), Work::sums},
      [&](Range points, Range terms, double* sums) { add_block(work, points, terms, sums); },
      [&](Range points, const double* sums) { store_block(work, points, sums); });
}

template <class Over, class W, class Out>
void fill_over(Context& context, const Over& over, const W& w, Out& out) {
  using std::ranges::data, std::ranges::range_value_t, std::ranges::ssize;
  using Body = Fill<Over, range_value_t<W>, range_value_t<Out>>;
  const Body body{over, data(w), ssize(w), data(out)};
  const Index count = ssize(out);
  if (context.device().is_cuda()) {
#ifdef __CUDACC__
    const Index blocks = std::min<Index>((count + block_threads - 1) / block_threads, 1 << 16);
    return Queue(context).template operator()<fill_values<Body>>(blocks, body, count);
#else
    fail_without_nvcc("generate");
#endif
  }
  for_ranges(context, count, [&](Range range) {
    for (int i = 0; i < range.count; ++i) body(range.first + i);
  });
}

template <class F, class U, class V>
auto over_grid(const F& functor, const U& u, const V& v) {
  using std::ranges::data, std::ranges::range_value_t;
  return OverGrid<F, range_value_t<U>, range_value_t<V>>{functor, data(u), data(v),
                                                         std::ranges::ssize(v)};
}

template <class F, class P>
auto over_list(const F& functor, const P& points) {
  return OverList<F, std::ranges::range_value_t<P>>{functor, std::ranges::data(points)};
}

/// A function's address would be the host's.
template <class F>
concept Functor = std::is_class_v<F>;

template <class R>
concept Values = std::ranges::contiguous_range<R> && std::ranges::sized_range<R>;

}  // namespace DIATILE_COMPILED_FOR
}  // namespace diatile::detail::summation

// Each array is a contiguous range on the context's device, such as a std::span.
namespace diatile {
inline namespace DIATILE_COMPILED_FOR {

/// out[i·v.size() + j] = Σₘ c[m]·functor(u[i], v[j], w[m]).
template <detail::summation::Functor F, detail::summation::Values U, detail::summation::Values V,
          detail::summation::Values W, detail::summation::Values C, detail::summation::Values Out>
void generate_sum(Context& context, const F& functor, const U& u, const V& v, const W& w,
                  const C& c, Out&& out) {
  using namespace detail::summation;
  const Call call(context, "generate_sum",
                  {argument("u", u), argument("v", v), argument("w", w), argument("c", c)},
                  argument("out", out), 2);
  sum_over(context, over_grid(functor, u, v), w, c, out);
}

/// out[n] = Σₘ c[m]·functor(points[n], w[m]).
template <detail::summation::Functor F, detail::summation::Values P, detail::summation::Values W,
          detail::summation::Values C, detail::summation::Values Out>
void generate_sum(Context& context, const F& functor, const P& points, const W& w, const C& c,
                  Out&& out) {
  using namespace detail::summation;
  const Call call(context, "generate_sum",
                  {argument("points", points), argument("w", w), argument("c", c)},
                  argument("out", out), 1);
  sum_over(context, over_list(functor, points), w, c, out);
}

/// out[(i·v.size() + j)·w.size() + m] = functor(u[i], v[j], w[m]).
template <detail::summation::Functor F, detail::summation::Values U, detail::summation::Values V,
          detail::summation::Values W, detail::summation::Values Out>
void generate(Context& context, const F& functor, const U& u, const V& v, const W& w, Out&& out) {
  using namespace detail::summation;
  const Call call(context, "generate", {argument("u", u), argument("v", v), argument("w", w)},
                  argument("out", out), 3);
  fill_over(context, over_grid(functor, u, v), w, out);
}

/// out[n·w.size() + m] = functor(points[n], w[m]).
template <detail::summation::Functor F, detail::summation::Values P, detail::summation::Values W,
          detail::summation::Values Out>
void generate(Context& context, const F& functor, const P& points, const W& w, Out&& out) {
  using namespace detail::summation;
  const Call call(context, "generate", {argument("points", points), argument("w", w)},
                  argument("out", out), 2);
  fill_over(context, over_list(functor, points), w, out);
}

}  // namespace DIATILE_COMPILED_FOR
}  // namespace diatile

#undef DIATILE_COMPILED_FOR
