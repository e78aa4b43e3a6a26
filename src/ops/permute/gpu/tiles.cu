// Large aligned matrices, in the square tiles of diatile/cuda/tile.cuh.
#include "core/arithmetic.hpp"
#include "cuda/launch.hpp"
#include "diatile/cuda/tile.cuh"
#include "ops/permute/gpu/kernels.hpp"
#include "ops/permute/gpu/words.cuh"

namespace diatile::detail::gpu {
namespace {

// Neighbouring blocks go down the input, and so along the output's rows.
template <class Element, int Rows, int Columns, int Threads>
__global__ void __launch_bounds__(Threads)
    transpose_tiles(const __grid_constant__ Matrices a, const __grid_constant__ Scaling scaling,
                    unsigned down, unsigned across) {
  __shared__ Tile<Element, Rows, Columns> tile;
  const Index row = Index{blockIdx.x % down} * Rows;
  const Index column = Index{blockIdx.x / down % across} * Columns;
  const Index member = blockIdx.x / down / across;
  const GlobalMatrix<const Element> from{
      reinterpret_cast<const Element*>(a.from) + member * a.batch.from, a.rows, a.columns,
      a.from_stride};
  const GlobalMatrix<Element> to{reinterpret_cast<Element*>(a.to) + member * a.batch.to, a.columns,
                                 a.rows, a.to_stride};

  load_tile<Threads>(tile, from, row, column);
  __syncthreads();
  if (scaling.is_identity()) return store_tile_transposed<Threads>(tile, to, column, row);
  store_tile_transposed<Threads>(tile, to, column, row,
                                 [&](Element element) { return scaled(element, scaling); });
}

}  // namespace

void launch_transpose_tiles(cuda::Gpu& gpu, const Matrices& a, const Scaling& scaling) {
  dispatch_size<4>(a.element_bytes, [&]<int Size>() {
    constexpr TileShape shape = tile_shape(Size);
    const Index down = ceil_div(a.rows, shape.rows);
    const Index across = ceil_div(a.columns, shape.columns);
    cuda::launch(gpu, {"transpose_tiles", down * across * a.batch.extent, dim3(shape.threads)},
                 transpose_tiles<Word<Size>, shape.rows, shape.columns, shape.threads>, a, scaling,
                 down, across);
  });
}

}  // namespace diatile::detail::gpu
