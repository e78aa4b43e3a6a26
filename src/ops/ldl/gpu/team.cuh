// A block of whole warps, as the team of ops/ldl/matching.hpp.
#pragma once

#include <climits>
#include <cstring>

#include "cuda/passes.cuh"

namespace diatile::detail::ldl {

/// Each call starts and ends with a barrier, so between calls any thread may read what they write.
struct BlockTeam {
  using Slot = int[2];

  Slot* of_warps;  ///< In shared memory.

  template <class Term>
  __device__ auto sum(int n, const Term& term) const {
    using Sum = decltype(term(0));
    static_assert(sizeof(Sum) <= sizeof(Slot));
    Sum total{};
    each(n, [&](int i) { total.merge(term(i)); });
    total = in_warp(total);
    if (blockDim.x == 32) return total;
    const unsigned lane = threadIdx.x % 32;
    if (lane == 0) memcpy(of_warps[threadIdx.x / 32], &total, sizeof(Sum));
    __syncthreads();
    total = {};
    if (lane < blockDim.x / 32) memcpy(&total, of_warps[lane], sizeof(Sum));
    return in_warp(total);
  }

  template <class Body>
  __device__ void each(int n, const Body& body) const {
    __syncthreads();
    DIATILE_ROLLED
    for (int i = static_cast<int>(threadIdx.x); i < n; i += static_cast<int>(blockDim.x)) body(i);
    __syncthreads();
  }

  template <class Test>
  __device__ int first(int n, const Test& passes) const {
    const int width = static_cast<int>(blockDim.x);
    DIATILE_ROLLED
    for (int start = 0; start < n; start += width) {
      const auto test = [&](int i) { return passes(start + i) ? Least{start + i} : Least{}; };
      if (const int found = sum(min(width, n - start), test).value; found < n) return found;
    }
    return n;
  }

 private:
  struct Least {
    int value = INT_MAX;

    __device__ void merge(const Least& other) { value = min(value, other.value); }
  };

  template <class Sum>
  __device__ static Sum in_warp(Sum sum) {
#pragma unroll
    for (int apart = 16; apart > 0; apart /= 2) sum.merge(cuda::from_lane_apart(sum, apart));
    return sum;
  }
};

}  // namespace diatile::detail::ldl
