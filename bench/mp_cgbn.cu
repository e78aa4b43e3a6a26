#include <gmp.h>

// CGBN looks for GMP's header, and leaves out its own <cstdint>.
#include <cstdint>

#include "cgbn/cgbn.h"
#include "diatile/cuda/launch.cuh"
#include "mp_chains.hpp"

namespace diatile::bench {
namespace {

template <int Bits, int Threads>
__global__ void cgbn_chain(cgbn_mem_t<Bits>* pairs, cgbn_mem_t<Bits>* ends, int rounds) {
  using Environment = cgbn_env_t<cgbn_context_t<Threads>, Bits>;
  const cgbn_context_t<Threads> context(cgbn_no_checks);
  const Environment environment(context);
  const unsigned chain = (blockIdx.x * blockDim.x + threadIdx.x) / Threads;
  typename Environment::cgbn_t a, b;
  cgbn_load(environment, a, pairs + 2 * chain);
  cgbn_load(environment, b, pairs + 2 * chain + 1);
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    typename Environment::cgbn_wide_t product;
    cgbn_mul_wide(environment, product, a, b);
    cgbn_bitwise_xor(environment, b, b, a);
    cgbn_bitwise_xor(environment, a, product._low, product._high);
  }
  cgbn_store(environment, ends + chain, a);
}

template <int Bits, int Threads = 4>
void queue_cgbn(const Chains& chains, int threads_per_instance) {
  if constexpr (Threads < 32 && 32 * Threads < Bits) {
    if (threads_per_instance > Threads) {
      return queue_cgbn<Bits, 2 * Threads>(chains, threads_per_instance);
    }
  }
  launch<cgbn_chain<Bits, Threads>>(
      {.grid = chains.count / Chains::block * Threads,
       .block = Chains::block,
       .stream = chains.stream},
      reinterpret_cast<cgbn_mem_t<Bits>*>(const_cast<std::uint64_t*>(chains.pairs)),
      reinterpret_cast<cgbn_mem_t<Bits>*>(chains.ends), chains.rounds);
}

}  // namespace

void queue_cgbn_chains(const Chains& chains, int threads_per_instance) {
  if (chains.bits == 256) queue_cgbn<256>(chains, threads_per_instance);
  if (chains.bits == 512) queue_cgbn<512>(chains, threads_per_instance);
  if (chains.bits == 1024) queue_cgbn<1024>(chains, threads_per_instance);
}

}  // namespace diatile::bench
