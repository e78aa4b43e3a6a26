// From raw cudaMalloc pointers to C = A·diag(d)·B. It is plain C++ and needs no nvcc.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <diatile/diatile.hpp>
#include <string_view>
#include <vector>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

float* upload(const std::vector<float>& values) {
  float* memory = nullptr;
  check(cudaMalloc(&memory, values.size() * sizeof(float)));
  check(cudaMemcpy(memory, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice));
  return memory;
}

bool multiply(diatile::Device gpu) {
  constexpr int m = 2;
  constexpr int k = 3;
  constexpr int n = 2;
  std::vector<float> result(m * n);
  float* a = upload({1, 2, 3, 4, 5, 6});  // Row by row.
  float* d = upload({1, 10, 100});
  float* b = upload({1, 0, 1, 0, 1, 1});  // Column by column.
  float* c = upload(result);

  diatile::Context context(gpu);  // On the default stream; pass your own as a second argument.
  diatile::adb(context, diatile::matrix_view(gpu, a, m, k), diatile::vector_view(gpu, d, k),
               diatile::matrix_view(gpu, b, k, n, diatile::Order::column_major),
               diatile::matrix_view(gpu, c, m, n));

  check(cudaMemcpy(result.data(), c, result.size() * sizeof(float), cudaMemcpyDeviceToHost));
  for (float* memory : {a, d, b, c}) check(cudaFree(memory));
  std::printf("C = [%g %g; %g %g]\n", result[0], result[1], result[2], result[3]);
  return result == std::vector<float>{301, 320, 604, 650};
}

}  // namespace

int main() try {
  const diatile::DeviceList devices = diatile::devices();
  if (devices.usable.size() < 2) {  // The first is the CPU.
    std::printf("No GPU is usable: %s\n", devices.gpu_problem.c_str());
    const char* required = std::getenv("DIATILE_REQUIRE_GPU");
    return required != nullptr && std::string_view(required) == "1" ? 1 : 77;  // 77: skipped.
  }
  const bool is_right = multiply(devices.usable[1].device);
  std::puts(is_right ? "The result is right." : "The result is WRONG.");
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
