// Kernels that nvcc leaves out without a word, among some that it keeps.
// clang-format off
#define KERNEL extern "C" __global__ void
#define BOUNDS(n) __launch_bounds__(n)

namespace image::filters {
__global__ void BOUNDS(256) blur(float* p, int n) { p[n] = 1; }
namespace { __global__ void hidden(float* p) { *p = 1; } }
}  // namespace image::filters

KERNEL sharpen(float* p) { *p = 1; }
template <class T, int N = (3 > 2)> __global__ void scale(T* p) { *p *= N; }
template __global__ void scale<float>(float*);

template <class T> __global__ void never_used(T* p) { *p = 1; }

// The results go to C:\results\
__global__ void swallowed(float* p) { *p = 1; }

#ifdef WITH_DOUBLES
__global__ void excluded(double* p) { *p = 1; }
#endif

template <class T> __global__ void lost_use(T* p) { *p = 1; }
// Only for floats \
template __global__ void lost_use<float>(float*);

__global__ void elsewhere(float* p);
