// A kernel for each figure that a cubin holds.
#include "hog.cuh"

extern "C" {

__global__ void plain(float* p) { *p = 1; }

__global__ void __maxnreg__(200) wide(float* p) { hog<220>(p); }

__global__ void __maxnreg__(32) spills(float* p) { hog<60>(p); }

__global__ void __launch_bounds__(128, 2) bounded(float* p) {
  __shared__ float tile[1000];
  tile[threadIdx.x] = *p;
  __syncthreads();
  *p = tile[5];
}

__global__ void one_kib(float* p) {
  __shared__ float tile[256];
  tile[threadIdx.x] = *p;
  asm volatile("bar.sync 5;");
  *p = tile[5];
}

#ifdef WITH_DYNAMIC_SHARED
// Its presence changes how ptxas lays out every kernel's shared memory.
__global__ void mixed(float* p) {
  extern __shared__ float dynamic[];
  __shared__ char few[5];
  few[threadIdx.x] = 1;
  dynamic[threadIdx.x] = *p;
  __syncthreads();
  *p = dynamic[5] + few[1];
}
#endif

}  // extern "C"

__device__ __noinline__ float callee(float* p, int i) {
  float local[30];
  for (int j = 0; j < 30; ++j) local[j] = p[j];
  hog<70>(p);
  return local[i];
}
extern "C" __global__ void calls(float* p, int i) { *p = callee(p, i); }

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
extern "C" __global__ void recurses(int* p) { *p = fibonacci(*p); }

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
extern "C" __global__ void __cluster_dims__(2, 1, 1) clustered(float* p) { *p = 1; }
extern "C" __global__ void __cluster_dims__() any_cluster(float* p) { *p = 1; }
extern "C" __global__ void __block_size__((16, 4, 1), (2, 2, 1)) sized(float* p) { *p = 1; }
#endif
