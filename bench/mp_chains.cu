#include "diatile/cuda/launch.cuh"
#include "diatile/mp/int.hpp"
#include "mp_chains.hpp"

namespace diatile::bench {
namespace {

template <int Bits>
__global__ void int_chain(const mp::Int<Bits>* pairs, mp::Int<Bits>* ends, int rounds) {
  const unsigned chain = blockIdx.x * blockDim.x + threadIdx.x;
  mp::Int<Bits> a = pairs[2 * chain];
  mp::Int<Bits> b = pairs[2 * chain + 1];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    const mp::Int<2 * Bits> product = full_product(a, b);
    b ^= a;
#pragma unroll
    for (int i = 0; i < a.size; ++i) a.limbs[i] = product.limbs[i] ^ product.limbs[a.size + i];
  }
  ends[chain] = a;
}

template <int Bits>
void queue_ints(const Chains& chains) {
  launch<int_chain<Bits>>(
      {.grid = chains.count / Chains::block, .block = Chains::block, .stream = chains.stream},
      reinterpret_cast<const mp::Int<Bits>*>(chains.pairs),
      reinterpret_cast<mp::Int<Bits>*>(chains.ends), chains.rounds);
}

}  // namespace

void queue_int_chains(const Chains& chains) {
  if (chains.bits == 256) queue_ints<256>(chains);
  if (chains.bits == 512) queue_ints<512>(chains);
  if (chains.bits == 1024) queue_ints<1024>(chains);
}

}  // namespace diatile::bench
