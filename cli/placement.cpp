#include "cli/placement.hpp"

#include "core/fail.hpp"

namespace diatile::cli {
namespace {

// Round estimates, not measurements. Near the break-even point either choice costs about the same.
constexpr double thread_f64_flops = 30e9;
constexpr double gpu_flops = 20e12;
constexpr double weak_gpu_f64_flops = 0.5e12;  // Most GPUs run f64 at 1/32 or 1/64 of f32's rate.
constexpr double bus_bytes_per_second = 8e9;   // From pageable memory.
constexpr double gpu_start_seconds = 1;        // The driver, a context and cuBLAS.
constexpr double gpu_reserved_bytes = 0x1p30;  // The context, cuBLAS and the workspace.

// From an H100 and its host. The work of a batch is its count times the cube of its rows.
constexpr std::int64_t lll_least_gpu_rows = 512;
constexpr std::int64_t lll_most_batch_rows = 64;
constexpr double lll_thread_work_per_second = 2e8;
constexpr double lll_gpu_work_per_second = 15e9;
constexpr double lll_gpu_entries_per_second = 2e8;  // There and back.
constexpr double lll_gpu_start_seconds = 0.4;       // It needs no cuBLAS.

bool is_double(const Work& work) { return work.type.real_part() == f64 || work.type.is_mp(); }

// An mp product becomes about six in f64 for each limb.
double machine_flops(const Work& work) {
  return work.type.is_mp() ? work.flops * 6 * work.type.limbs() : work.flops;
}

// Streaming the operands from memory is left out, since the bus is slower still.
double cpu_seconds(const Work& work, int threads) {
  return machine_flops(work) / (threads * thread_f64_flops * (is_double(work) ? 1 : 2));
}

double gpu_seconds(const Work& work, double flops_per_second) {
  return work.bytes / bus_bytes_per_second + machine_flops(work) / flops_per_second;
}

bool has_fast_f64(const DeviceInfo& gpu) {
  return gpu.architecture == "sm_80" || gpu.architecture == "sm_90" || gpu.architecture == "sm_100";
}

}  // namespace

Work work_lasting(double cpu_seconds, int threads, double bytes) {
  return {f64, cpu_seconds * threads * thread_f64_flops, bytes};
}

bool could_gain_from_gpu(const Work& work, int threads) {
  return gpu_start_seconds + gpu_seconds(work, gpu_flops) < cpu_seconds(work, threads);
}

bool lll_gains_from_gpu(std::int64_t count, std::int64_t rows, int threads) {
  if (rows > lll_most_batch_rows) return count > 0 && rows >= lll_least_gpu_rows;
  const double entries = static_cast<double>(count) * static_cast<double>(rows * rows);
  const double work = entries * static_cast<double>(rows);
  const double on_gpu = entries / lll_gpu_entries_per_second + work / lll_gpu_work_per_second;
  return lll_gpu_start_seconds + on_gpu < work / (threads * lll_thread_work_per_second);
}

std::vector<DeviceInfo> devices_of_rank(std::vector<DeviceInfo> usable, int rank_on_node) {
  if (usable.size() < 2) return usable;
  return {usable.front(), usable[1 + rank_on_node % (usable.size() - 1)]};
}

Placement place(const Work& work, int threads, const std::vector<DeviceInfo>& usable) {
  Placement fallback;
  for (const DeviceInfo& gpu : usable) {
    const double rate = is_double(work) && !has_fast_f64(gpu) ? weak_gpu_f64_flops : gpu_flops;
    if (!gpu.device.is_cuda() || gpu_seconds(work, rate) >= cpu_seconds(work, threads)) continue;
    const double needed = work.bytes + gpu_reserved_bytes;
    const auto memory = static_cast<double>(gpu.memory);
    if (needed <= memory || work.can_stream) return {gpu.device, {}};
    fallback.warning = fmt::format("the job needs {}, but {} has {}; using the CPU",
                                   detail::describe_bytes(needed), to_string(gpu.device),
                                   detail::describe_bytes(memory));
  }
  return fallback;
}

}  // namespace diatile::cli
