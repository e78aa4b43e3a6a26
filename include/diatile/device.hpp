// Where memory lies and where work runs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

struct CUstream_st;

namespace diatile {

/// The same type as cudaStream_t. Null is CUDA's default stream.
using Stream = ::CUstream_st*;

class Device {
 public:
  static constexpr Device cpu() { return {false, 0}; }
  static constexpr Device cuda(int index = 0) { return {true, index}; }

  [[nodiscard]] constexpr bool is_cuda() const { return is_cuda_; }
  [[nodiscard]] constexpr int index() const { return index_; }
  friend constexpr bool operator==(Device, Device) = default;

 private:
  constexpr Device(bool is_cuda, int index) : is_cuda_(is_cuda), index_(index) {}

  bool is_cuda_;
  int index_;
};

/// "cpu" or "cuda:0".
std::string to_string(Device device);

struct DeviceInfo {
  Device device = Device::cpu();
  std::string name;
  std::string architecture;  ///< "sm_90", or the CPU's SIMD instruction set.
  int processors = 0;        ///< Multiprocessors, or the default thread count.
  std::int64_t memory = 0;   ///< Bytes.
};

struct DeviceList {
  std::vector<DeviceInfo> usable;  ///< The CPU first, then each usable GPU.
  std::string gpu_problem;         ///< Why no GPU is usable, or why one is left out; else empty.
};

/// Starts the CUDA driver if there is one. A missing driver or GPU is reported, not thrown.
DeviceList devices();

}  // namespace diatile
