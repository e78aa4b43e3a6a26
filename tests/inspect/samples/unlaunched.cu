// The device link keeps only the kernels that host code refers to.
__global__ void launched(float* p) { *p = 1; }
__global__ void idle(float* p) { *p = 2; }

int main() { launched<<<1, 1>>>(nullptr); }
