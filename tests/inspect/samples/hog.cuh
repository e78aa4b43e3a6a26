#pragma once

// Holds N values at once, so it needs N registers or spills them.
template <int N>
__device__ void hog(volatile float* p) {
  float values[N];
#pragma unroll
  for (int i = 0; i < N; ++i) values[i] = p[i];
#pragma unroll
  for (int i = 0; i < N; ++i) p[i] = values[N - 1 - i];
}
