#include <algorithm>
#include <cstdint>

#include "core/arithmetic.hpp"
#include "cuda/check.hpp"
#include "diatile/error.hpp"
#include "support/scale.hpp"

namespace diatile::support {
namespace {

using detail::cuda::check;

constexpr unsigned block_threads = 256;

template <class Real, int width>
struct alignas(sizeof(Real) * width) Pack {
  Real values[width];
};

// Counted in 32 bits, whose divisions keep up with memory.
struct Sizes {
  unsigned packs;
  unsigned packs_per_column;
  unsigned columns;
  unsigned rows;
  unsigned part_bits;  // 1 if an element is two reals.
};

// A thread takes one pack of a column, and so does one wide load and one wide store.
template <class Real, int width>
__global__ void scale_packs(const Pack<Real, width>* __restrict__ from, const Real* __restrict__ d,
                            Pack<Real, width>* __restrict__ to, Sizes sizes, bool scales_rows) {
  const unsigned index = blockIdx.x * block_threads + threadIdx.x;
  if (index >= sizes.packs) return;
  Pack<Real, width> pack = from[index];
  const unsigned column = index / sizes.packs_per_column;
  if (scales_rows) {
    const Real* weights = d + std::size_t{column / sizes.columns} * sizes.rows;
    const unsigned first = index % sizes.packs_per_column * width;
    for (int i = 0; i < width; ++i) pack.values[i] *= weights[(first + i) >> sizes.part_bits];
  } else {
    for (int i = 0; i < width; ++i) pack.values[i] *= d[column];
  }
  to[index] = pack;
}

template <class Real, int width>
void launch(const Scaling& job, Index reals_per_column, Stream stream) {
  using Packed = Pack<Real, width>;
  const Index packs = job.batch * job.from.columns * reals_per_column / width;
  if (packs >= Index{1} << 31) throw ValueError("the batch is too large for the peer to scale");
  const Sizes sizes{static_cast<unsigned>(packs), static_cast<unsigned>(reals_per_column / width),
                    static_cast<unsigned>(job.from.columns), static_cast<unsigned>(job.from.rows),
                    job.type.is_complex() ? 1U : 0U};
  scale_packs<<<detail::ceil_div(sizes.packs, block_threads), block_threads, 0, stream>>>(
      static_cast<const Packed*>(job.from.data), static_cast<const Real*>(job.d),
      static_cast<Packed*>(job.to), sizes, job.scales_rows);
  check(cudaGetLastError(), "the launch of scale_packs");
}

template <class Real>
void scale(const Scaling& job, Stream stream) {
  constexpr int width = 16 / sizeof(Real);
  const Index reals = job.from.rows * (job.type.is_complex() ? 2 : 1);
  if (reals % width == 0 && reinterpret_cast<std::uintptr_t>(job.from.data) % 16 == 0) {
    launch<Real, width>(job, reals, stream);
  } else {
    launch<Real, 1>(job, reals, stream);
  }
}

}  // namespace

void scale_on_gpu(const Scaling& job, Stream stream) {
  if (job.d_is_complex) throw TypeError("the peer scales a batch by real weights only");
  if (job.type.real_part() == f32) {
    scale<float>(job, stream);
  } else {
    scale<double>(job, stream);
  }
}

}  // namespace diatile::support
