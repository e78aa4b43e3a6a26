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
  T inverse[2];
  T results[columns][columns + 1];

  // Every thread inverts its entry, since that costs no more than one doing so, and has no branch.
  __device__ __forceinline__ void publish(const Factors<T>& f, int j, T entry) {
    const int own = threadIdx.x;
    const T own_inverse = inverse_of(real_if(f.is_hermitian, entry), f.least_pivot());
    if (own < columns) column[j % 2][(own - j) & (2 * columns - 1)] = f.mirrored(entry);
    if (own == j) inverse[j % 2] = own_inverse;
  }
};

// A thread's row moves one place to the left at each step, so the loop stays rolled though the row
// is in registers. Width is how much of it is still needed.
template <int Width, class T>
__device__ __forceinline__ void eliminate_from(const Factors<T>& f, Elimination<T>& shared,
                                               T (&row)[Elimination<T>::columns], int count,
                                               bool is_kept) {
  constexpr int columns = Elimination<T>::columns;
  constexpr int steps = 8;
  const int own = threadIdx.x;
  DIATILE_ROLLED
  for (int j = columns - Width; j < min(columns - Width + steps, count); ++j) {
    const T* const column = shared.column[j % 2];
    __syncthreads();
    const T l = row[0] * shared.inverse[j % 2];
    const T result = own == j ? real_if(f.is_hermitian, row[0]) : l;
#pragma unroll
    for (int k = 1; k < Width; ++k) row[k - 1] = less_product(row[k], l, column[k]);
    shared.publish(f, j + 1, row[0]);
    if (is_kept) shared.results[own % columns][j] = result;
  }
  if constexpr (Width > steps) eliminate_from<Width - steps>(f, shared, row, count, is_kept);
}

template <class T>
__global__ void __launch_bounds__(2 * Elimination<T>::columns)
    ldl_unpivoted(const __grid_constant__ Factors<T> all, Index first, unsigned blocks) {
  constexpr int columns = Elimination<T>::columns;
  __shared__ Elimination<T> shared;
  const Factors<T> f = all.from(blockIdx.x / blocks);
  const int rows = static_cast<int>(f.n - first);
  const int own = threadIdx.x;
  // The first block's own rows are those of the diagonal block.
  const int top = static_cast<int>(blockIdx.x % blocks) * columns;
  const bool is_kept = (own < columns) == (top == 0);
  const int i = own < columns ? own : top + own - columns;
  T* const corner = f.lower + first * (f.pitch + 1);

  T row[columns];
  const int last = i < rows ? i : -1;
  const T* from = corner + i;
#pragma unroll
  for (int j = 0; j < columns; ++j, from += f.pitch) row[j] = j <= last ? *from : T{};
  shared.column[0][own] = shared.column[1][own] = T{};
  __syncthreads();
  shared.publish(f, 0, row[0]);
  eliminate_from<columns>(f, shared, row, min(columns, rows), is_kept);
  __syncthreads();

  if (top == 0 && own < min(columns, rows)) f.diagonal[first + own] = shared.results[own][own];
  const int j = own % columns;
  T* to = corner + (top + own / columns) * f.pitch + j;
#pragma unroll 16
  for (int step = 0; step < columns; step += 2, to += 2 * f.pitch) {
    const int k = step + own / columns;
    const T l = shared.results[k][j];
    if (top + k < rows && j < top + k) *to = l;
  }
}

}  // namespace

template <class T>
void eliminate_columns(cuda::Gpu& gpu, const Factors<T>& factors, Index first) {
  constexpr int columns = Elimination<T>::columns;
  const Index blocks = ceil_div(factors.n - first, columns);
  cuda::launch(gpu, {"ldl_unpivoted", factors.count * blocks, 2 * columns}, ldl_unpivoted<T>,
               factors, first, static_cast<unsigned>(blocks));
}

#define DIATILE_INSTANTIATE(T) \
  template void eliminate_columns(cuda::Gpu&, const Factors<T>&, Index);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)

}  // namespace diatile::detail::ldl
