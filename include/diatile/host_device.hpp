// For functions that both g++ and nvcc compile.
#pragma once

#ifdef __CUDACC__
#define DIATILE_HOST_DEVICE __host__ __device__
#else
#define DIATILE_HOST_DEVICE
#endif

namespace diatile {

/// A complex number that device code can use, laid out as std::complex is.
template <class Real>
struct Complex {
  Real re, im;
};

}  // namespace diatile
