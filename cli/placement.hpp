// Which device `--device auto` takes. These are pure functions, so they are tested without a GPU.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "diatile/device.hpp"
#include "diatile/dtype.hpp"

namespace diatile::cli {

struct Work {
  DType type = f64;
  double flops = 0;         ///< Real additions and multiplications.
  double bytes = 0;         ///< Of the inputs and the output together.
  bool can_stream = false;  ///< Through a GPU that does not hold it.
};

/// The work in f64 that would keep so many threads busy for so long.
Work work_lasting(double cpu_seconds, int threads, double bytes);

/// Whether the best of GPUs would finish first, start-up and transfers included. If not, there is
/// no need to start CUDA and look for one.
bool could_gain_from_gpu(const Work& work, int threads);

/// The same for LLL on so many bases of so many rows.
bool lll_gains_from_gpu(std::int64_t count, std::int64_t rows, int threads);

/// The list with only the GPU, if there is any, that falls to this rank of a machine.
std::vector<DeviceInfo> devices_of_rank(std::vector<DeviceInfo> usable, int rank_on_node);

struct Placement {
  Device device = Device::cpu();
  std::string warning;  ///< Why a GPU that would have been faster is not used.
};

/// With CUDA started: the first GPU that holds the job and beats the CPU, or else the CPU.
Placement place(const Work& work, int threads, const std::vector<DeviceInfo>& usable);

}  // namespace diatile::cli
