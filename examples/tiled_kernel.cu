// A kernel of your own: B = 2·Aᵀ through a tile in shared memory. The two headers need no library:
//   nvcc -std=c++20 -arch=native -Iinclude examples/tiled_kernel.cu
#include <cstdio>
#include <cstdlib>
#include <diatile/cuda/launch.cuh>
#include <diatile/cuda/tile.cuh>
#include <numeric>
#include <string_view>
#include <vector>

namespace {

constexpr int side = 32;

__global__ void scaled_transpose(diatile::GlobalMatrix<const float> a,
                                 diatile::GlobalMatrix<float> b, float scale) {
  __shared__ diatile::Tile<float, side, side> tile;
  const std::int64_t row = std::int64_t{blockIdx.y} * side;
  const std::int64_t column = std::int64_t{blockIdx.x} * side;
  diatile::load_tile(tile, a, row, column);
  __syncthreads();  // Each thread is about to read what others loaded.
  diatile::store_tile_transposed(tile, b, column, row, [=](float x) { return scale * x; });
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

bool transposes_rightly() {
  constexpr int m = 100;  // Neither is a multiple of the tile's side.
  constexpr int n = 75;
  constexpr std::size_t bytes = m * n * sizeof(float);
  std::vector<float> values(m * n);
  std::iota(values.begin(), values.end(), 1.0F);
  float* a = nullptr;
  float* b = nullptr;
  check(cudaMalloc(&a, bytes));
  check(cudaMalloc(&b, bytes));
  check(cudaMemcpy(a, values.data(), bytes, cudaMemcpyHostToDevice));

  const diatile::LaunchSize tiles{(n + side - 1) / side, (m + side - 1) / side};
  diatile::launch<scaled_transpose>({.grid = tiles, .block = {32, 8}}, {a, m, n}, {b, n, m}, 2);

  std::vector<float> result(n * m);
  check(cudaMemcpy(result.data(), b, bytes, cudaMemcpyDeviceToHost));
  for (float* memory : {a, b}) check(cudaFree(memory));
  bool is_right = true;
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < n; ++j) is_right &= result[j * m + i] == 2 * values[i * n + j];
  }
  return is_right;
}

}  // namespace

int main() try {
  int gpus = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&gpus)) {
    std::printf("No GPU is usable: %s\n", cudaGetErrorString(status));
    const char* required = std::getenv("DIATILE_REQUIRE_GPU");
    return required != nullptr && std::string_view(required) == "1" ? 1 : 77;  // 77: skipped.
  }
  const bool is_right = transposes_rightly();
  std::puts(is_right ? "The result is right." : "The result is WRONG.");
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
