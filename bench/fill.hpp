#pragma once

#include <cmath>
#include <cstdint>

#include "support/random.hpp"

#ifdef __CUDACC__
#define DIATILE_BENCH_ANYWHERE __host__ __device__
#else
#define DIATILE_BENCH_ANYWHERE
#endif

namespace diatile::bench {

/// Random real numbers, each a function of its index, so that any device makes the same ones.
struct Fill {
  std::uint64_t seed = 0;
  double lowest = -1;  ///< Uniform from here to 1. NaN makes NaN.
  bool wide = false;   ///< Times a power of ten from 1e-15 to 1e15.

  DIATILE_BENCH_ANYWHERE double operator()(std::int64_t index) const {
    support::Random random(seed, index);
    const double value = random.uniform(lowest, 1);
    return wide ? value * std::pow(10.0, random.uniform(-15, 15)) : value;
  }
};

}  // namespace diatile::bench
