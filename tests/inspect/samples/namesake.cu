// Compiled twice, into objects whose kernels have the same name and different bounds.
static __global__ void __launch_bounds__(THREADS) twin(float* p) { *p = 1; }
void LAUNCHER(float* p) { twin<<<1, THREADS>>>(p); }
