// Kernels that keep a pair of integers in registers and multiply them again and again. A round is
//   p = a·b at twice the width;  b ^= a;  a = the lower half of p ^ its upper half,
// so every bit of each product counts, and neither factor is the same twice.
#pragma once

#include <cstdint>

#include "diatile/device.hpp"

namespace diatile::bench {

struct Chains {
  static constexpr int block = 128;  ///< Threads. It divides `count`.

  const std::uint64_t* pairs;
  std::uint64_t* ends;  ///< The last a of each.
  int bits, count, rounds;
  Stream stream;
};

/// These take 256, 512 or 1024 bits. diatile's products are signed, and CGBN has only unsigned.
void queue_int_chains(const Chains& chains);
void queue_cgbn_chains(const Chains& chains, int threads_per_instance);

}  // namespace diatile::bench
