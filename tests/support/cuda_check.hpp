#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "diatile/error.hpp"

namespace diatile::support {

inline void check(cudaError_t status, const char* what) {
  if (status != cudaSuccess) {
    throw DeviceError(std::string(what) + " failed: " + cudaGetErrorString(status));
  }
}

}  // namespace diatile::support
