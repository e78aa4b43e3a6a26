// The kernels under generate_sum and direct Fourier sums. They run a Work, which has:
//
//   Real, sums                 the type and number of an output's parts
//   points_per_thread          which share each term that is read from shared memory
//   unroll                     terms in one turn of the inner loop
//   point(n), term(m)          load them
//   add<Slot>(point, term, s)  adds one term to s[0 … sums); Slot tells a thread's points apart
//   store(n, totals)           takes an output's parts as doubles
#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include "diatile/detail/summation.hpp"

namespace diatile::detail::summation {

template <class Work>
using TermOf = decltype(std::declval<Work>().term(0));

/// f64 holds a long sum of f32 with no help.
struct PlainTotal {
  double sum = 0;
  __device__ void add(double term) { sum += term; }
  __device__ double value() const { return sum; }
};

// The points of one thread, and their sums.
template <class Work, int... Slots>
struct Owned {
  using Real = typename Work::Real;
  static constexpr int count = sizeof...(Slots);

  decltype(std::declval<Work>().point(0)) points[count];
  std::conditional_t<sizeof(Real) == sizeof(double), Total, PlainTotal> totals[count][Work::sums];

  template <int Unroll>
  __device__ void add_run(const Work& work, const TermOf<Work>* terms, int first, int end,
                          int step) {
    Real sums[count][Work::sums]{};
#pragma unroll Unroll
    for (int k = first; k < end; k += step) {
      (work.template add<Slots>(points[Slots], terms[k], sums[Slots]), ...);
    }
#pragma unroll
    for (int i = 0; i < count * Work::sums; ++i) {
      totals[i / Work::sums][i % Work::sums].add(sums[i / Work::sums][i % Work::sums]);
    }
  }
};

// Points past the end repeat the last one, so that the functor never sees an invented point.
template <class Work, int... Slots>
__device__ Owned<Work, Slots...> load_points(const Work& work, Index first, int step, Index last,
                                             std::integer_sequence<int, Slots...>) {
  return {{work.point(first + Slots * step < last ? first + Slots * step : last)...}, {}};
}

// Threads that are `owners` apart hold parts of one sum. The first of them gets the whole.
__device__ inline double sum_over_slices(double part, int owners) {
  __shared__ double parts[block_threads];
  const int thread = threadIdx.x;
  for (int apart = block_threads / 2; apart >= owners; apart /= 2) {
    __syncthreads();
    parts[thread] = part;
    __syncthreads();
    if (thread < apart) part += parts[thread + apart];
  }
  return part;
}

template <class Work>
__global__ void __launch_bounds__(block_threads)
    sum_terms(const __grid_constant__ Work work, const Split split) {
  using Term = TermOf<Work>;
  constexpr std::size_t most_shared = 32 * 1024;
  static_assert(sizeof(Term) <= most_shared, "a term does not fit shared memory");
  constexpr int run =
      most_shared / sizeof(Term) < run_length ? most_shared / sizeof(Term) : run_length;
  __shared__ alignas(alignof(Term)) std::byte storage[run * sizeof(Term)];
  Term* const terms = reinterpret_cast<Term*>(storage);

  const int thread = threadIdx.x;
  const int owners = block_threads / split.slices;
  const int slice = thread / owners;
  const Index slab = blockIdx.x / split.tiles;
  const Index first_point =
      blockIdx.x % split.tiles * owners * Work::points_per_thread + thread % owners;
  auto owned = load_points(work, first_point, owners, split.sizes.points - 1,
                           std::make_integer_sequence<int, Work::points_per_thread>{});

  const Index slab_end = (slab + 1) * split.slab_terms;
  const Index end = slab_end < split.sizes.terms ? slab_end : split.sizes.terms;
  for (Index first = slab * split.slab_terms; first < end; first += run) {
    const int count = end - first < run ? static_cast<int>(end - first) : run;
    __syncthreads();
    if (thread < count) new (terms + thread) Term(work.term(first + thread));
    __syncthreads();
    if (split.slices == 1 && count == run) {
      owned.template add_run<Work::unroll>(work, terms, 0, run, 1);
    } else {
      owned.template add_run<1>(work, terms, slice, count, split.slices);
    }
  }

#pragma unroll
  for (int slot = 0; slot < Work::points_per_thread; ++slot) {
    double totals[Work::sums];
#pragma unroll
    for (int sum = 0; sum < Work::sums; ++sum) {
      totals[sum] = sum_over_slices(owned.totals[slot][sum].value(), owners);
    }
    const Index point = first_point + slot * owners;
    if (slice != 0 || point >= split.sizes.points) continue;
    if (split.slabs == 1) {
      work.store(point, totals);
      continue;
    }
#pragma unroll
    for (int sum = 0; sum < Work::sums; ++sum) {
      split.partial[(slab * Work::sums + sum) * split.sizes.points + point] = totals[sum];
    }
  }
}

// Each point has `lanes` threads, a power of two, which take turns at its slabs.
template <class Work>
__global__ void __launch_bounds__(block_threads)
    finish_terms(const __grid_constant__ Work work, const Split split, const int lanes) {
  const int owners = block_threads / lanes;
  const int lane = threadIdx.x / owners;
  const Index point = Index{blockIdx.x} * owners + threadIdx.x % owners;
  const bool is_inside = point < split.sizes.points;
  double totals[Work::sums];
#pragma unroll
  for (int sum = 0; sum < Work::sums; ++sum) {
    Total total;
    for (Index slab = lane; is_inside && slab < split.slabs; slab += lanes) {
      total.add(split.partial[(slab * Work::sums + sum) * split.sizes.points + point]);
    }
    totals[sum] = sum_over_slices(total.value(), owners);
  }
  if (is_inside && lane == 0) work.store(point, totals);
}

/// `queue.operator()<kernel>(blocks, arguments...)` launches blocks of block_threads.
template <class Work, class Queue>
void sum_on_gpu(Context& context, const Work& work, Index points, Index terms, const Queue& queue) {
  const Split split = split_for_gpu(context, {points, terms, Work::sums}, Work::points_per_thread);
  queue.template operator()<sum_terms<Work>>(split.tiles * split.slabs, work, split);
  if (split.slabs == 1) return;
  int lanes = 1;
  while (lanes < block_threads && 8 * lanes < split.slabs) lanes *= 2;
  const Index blocks = (points * lanes + block_threads - 1) / block_threads;
  queue.template operator()<finish_terms<Work>>(blocks, work, split, lanes);
}

}  // namespace diatile::detail::summation
