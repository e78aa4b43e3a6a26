// Some columns of L, without pivoting. Every block factors their diagonal block for itself, so that
// none waits for another, and takes some rows below it through the same steps.
#include "core/arithmetic.hpp"
#include "cuda/launch.hpp"
#include "ops/ldl/gpu/kernels.hpp"
#include "ops/ldl/pivots.hpp"

namespace diatile::detail::ldl {
namespace {

template <class T>
struct Elimination {
  static constexpr int columns = register_columns(sizeof(T));

  // The pivot's column from its diagonal down, mirrored, with room for the rows above to miss it.
  alignas(16) T column[2][2 * columns];
  T results[columns][columns + 1];
};

// A thread's row moves one place to the left at each step, so the loop stays rolled though the row
// is in registers. Width is how much of it is still needed.
template <int Width, class T>
__device__ __forceinline__ void eliminate_from(const Factors<T>& f, Elimination<T>& shared,
                                               T (&row)[Elimination<T>::columns], int count,
                                               bool is_kept, T& diagonal) {
  constexpr int columns = Elimination<T>::columns;
  constexpr int steps = 8;
  const int own = threadIdx.x;
  DIATILE_ROLLED
  for (int j = columns - Width; j < min(columns - Width + steps, count); ++j) {
    T* const column = shared.column[j % 2];
    if (own < columns) column[(own - j) & (2 * columns - 1)] = f.mirrored(row[0]);
    __syncthreads();
    const T pivot = real_if(f.is_hermitian, column[0]);
    const T l = row[0] * inverse_of(pivot, f.least_pivot());
#pragma unroll
    for (int k = 1; k < Width; ++k) row[k - 1] = less_product(row[k], l, column[k]);
    if (is_kept) shared.results[own % columns][j] = l;
    if (own == j) diagonal = pivot;
  }
  if constexpr (Width > steps) eliminate_from<Width - steps>(f, shared, row, count, is_kept, diagonal);
}

template <class T>
__global__ void __launch_bounds__(2 * Elimination<T>::columns)
    ldl_unpivoted(const __grid_constant__ Factors<T> all, Index first, unsigned blocks) {
  constexpr int columns = Elimination<T>::columns;
  __shared__ Elimination<T> shared;
  const Factors<T> f = all.from(blockIdx.x / blocks);
  const int count = static_cast<int>(min(Index{columns}, f.n - first));
  const int own = threadIdx.x;
  // The first block's own rows are those of the diagonal block.
  const Index top = first + Index{blockIdx.x % blocks} * columns;
  const bool is_kept = (own < columns) == (top == first);
  const Index i = own < columns ? first + own : top + own - columns;

  T row[columns];
#pragma unroll
  for (int j = 0; j < columns; ++j) {
    row[j] = i < f.n && first + j <= i ? f.lower[(first + j) * f.pitch + i] : T{};
  }
  shared.column[0][own] = shared.column[1][own] = T{};
  __syncthreads();
  T diagonal{};
  eliminate_from<columns>(f, shared, row, count, is_kept, diagonal);
  __syncthreads();

  if (top == first && own < count) f.diagonal[first + own] = diagonal;
  const int j = own % columns;
#pragma unroll 8
  for (int k = own / columns; k < columns; k += 2) {
    if (top + k < f.n && first + j < top + k) f.lower[(top + k) * f.pitch + first + j] = shared.results[k][j];
  }
}

}  // namespace

template <class T>
void eliminate_columns(cuda::Gpu& gpu, const Factors<T>& factors, Index first) {
  constexpr int columns = Elimination<T>::columns;
  const Index blocks = ceil_div(factors.n - first, columns);
  cuda::launch(gpu, {"ldl_unpivoted", factors.count * blocks, 2 * columns}, ldl_unpivoted<T>, factors,
               first, static_cast<unsigned>(blocks));
}

#define DIATILE_INSTANTIATE(T) template void eliminate_columns(cuda::Gpu&, const Factors<T>&, Index);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)

}  // namespace diatile::detail::ldl
