// Measures the tables of docs/kernels.md, and checks the result behind each line.
#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <numeric>

#include "cuda/check.hpp"
#include "diatile/cuda/launch.cuh"
#include "diatile/cuda/tile.cuh"
#include "diatile/diatile.hpp"

namespace diatile::bench {
namespace {

using detail::cuda::check;
using Count = unsigned long long;

constexpr int order = 8192;  // Of the matrix, which is then several times the size of the cache.
constexpr Index elements = Index{order} * order;
constexpr int side = 64;
constexpr int threads = 256;
constexpr float scale = 2.5F;

constexpr LaunchOptions per_element{.grid = elements / threads, .block = threads};
constexpr LaunchOptions per_tile{.grid = {order / side, order / side}, .block = threads};

__device__ Index thread_in_grid() { return Index{blockIdx.x} * threads + threadIdx.x; }

// Consecutive numbers from 1 on, so that no two are equal.
__device__ float value_at(Index i) { return __int_as_float(0x3F800000 + static_cast<int>(i)); }

__global__ void fill_input(float* in) { in[thread_in_grid()] = value_at(thread_in_grid()); }

__global__ void count_wrong(const float* out, bool is_transposed, float factor, Count* wrong) {
  const Index i = thread_in_grid();
  const float expected = factor * value_at(is_transposed ? i % order * order + i / order : i);
  const int in_block = __syncthreads_count(out[i] != expected);
  if (threadIdx.x == 0 && in_block != 0) atomicAdd(wrong, in_block);
}

__global__ void transpose_naively(const float* in, float* out) {
  const Index i = thread_in_grid();
  out[i % order * order + i / order] = in[i];
}

enum class Twist { none, run_time_threads, no_barrier, scaled };

template <Twist How>
__global__ void __launch_bounds__(threads)
    transpose_tiles(GlobalMatrix<const float> in, GlobalMatrix<float> out) {
  constexpr int fixed_threads = How == Twist::run_time_threads ? 0 : threads;
  __shared__ Tile<float, side, side> tile;
  const Index row = Index{blockIdx.y} * side;
  const Index column = Index{blockIdx.x} * side;
  load_tile<fixed_threads>(tile, in, row, column);
  if (How != Twist::no_barrier) __syncthreads();
  store_tile_transposed<fixed_threads>(
      tile, out, column, row, [](float x) { return How == Twist::scaled ? scale * x : x; });
}

// Written out, since a Tile cannot be given a bad pitch.
template <int Pitch>
__global__ void __launch_bounds__(threads)
    transpose_with_pitch(const float* __restrict__ in, float* __restrict__ out) {
  __shared__ float tile[side][Pitch];
  const int x = threadIdx.x % side;
  const int y = threadIdx.x / side;
  in += (Index{blockIdx.y} * side + y) * order + blockIdx.x * side + x;
  out += (Index{blockIdx.x} * side + y) * order + blockIdx.y * side + x;
#pragma unroll
  for (int i = 0; i < side; i += threads / side) tile[y + i][x] = in[i * order];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < side; i += threads / side) out[i * order] = tile[x][y + i];
}

__global__ void scale_elements(const float4* in, float4* out) {
  const float4 x = in[thread_in_grid()];
  out[thread_in_grid()] = {scale * x.x, scale * x.y, scale * x.z, scale * x.w};
}

constexpr int rounds = 256;
constexpr int widest_pitch = 48;

// Each lane sums its own row again and again, so that a warp always reads down a column.
__global__ void sum_rows(int pitch, Count* wrong) {
  __shared__ int cells[32 * widest_pitch];
  for (int i = threadIdx.x; i < 32 * 32; i += threads) cells[i / 32 * pitch + i % 32] = i;
  __syncthreads();
  const int lane = threadIdx.x % 32;
  const volatile int* row = cells + lane * pitch;
  int sum = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int column = 0; column < 32; ++column) sum += row[column];
  }
  if (sum != rounds * (32 * 32 * lane + 31 * 32 / 2)) atomicAdd(wrong, 1);
}

using Work = std::function<void()>;

// The median. The first call of each sample is not timed, so that the GPU never waits for a launch.
double milliseconds(const Work& work) {
  constexpr int calls = 4;
  std::array<cudaEvent_t, 2> events{};
  for (cudaEvent_t& event : events) check(cudaEventCreate(&event), "making an event");
  std::array<float, 7> samples{};
  for (float& sample : samples) {
    work();
    check(cudaEventRecord(events[0]), "starting the clock");
    for (int call = 0; call < calls; ++call) work();
    check(cudaEventRecord(events[1]), "stopping the clock");
    check(cudaEventSynchronize(events[1]), "waiting for the GPU");
    check(cudaEventElapsedTime(&sample, events[0], events[1]), "reading the clock");
  }
  for (const cudaEvent_t event : events) check(cudaEventDestroy(event), "ending an event");
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2] / calls;
}

struct Expected {
  bool is_transposed = true;
  float factor = 1;
  bool races = false;  ///< Wrong elements are then the lesson.
};

class Lessons {
 public:
  explicit Lessons(const DeviceInfo& gpu) : gpu_(gpu), context_(gpu.device) {}

  /// Gives whether every result was right.
  bool run() {
    const detail::cuda::DeviceScope on_device(gpu_.device.index());
    launch<fill_input>(per_element, in());
    std::printf("%s. Transposition of %d×%d f32, with %d×%d tiles and %d threads:\n\n",
                gpu_.name.c_str(), order, order, side, side, threads);
    time_transpositions();
    std::puts("\nA loop that only reads down the columns of a 32×32 tile of 4-byte elements:\n");
    time_bank_conflicts();
    return is_right_;
  }

 private:
  float* in() { return in_.data<float>(); }
  float* out() { return out_.data<float>(); }

  Count count_with(const std::function<void(Count*)>& counting) {
    auto* on_gpu = static_cast<Count*>(counter_.view().data());
    Count count = 0;
    check(cudaMemset(on_gpu, 0, sizeof count), "clearing a count");
    counting(on_gpu);
    check(cudaMemcpy(&count, on_gpu, sizeof count, cudaMemcpyDefault), "reading a count");
    return count;
  }

  template <Twist How>
  void queue_tiles(const float* from) {
    launch<transpose_tiles<How>>(per_tile, {from, order, order}, {out(), order, order});
  }

  // The first line is the copy that the others are compared with.
  void line(const char* name, const Expected& expected, const Work& work) {
    check(cudaMemset(out(), 0, elements * sizeof(float)), "clearing the output");
    const double time = milliseconds(work);
    const Count wrong = count_with([&](Count* count) {
      launch<count_wrong>(per_element, out(), expected.is_transposed, expected.factor, count);
    });
    if (copy_time_ == 0) copy_time_ = time;
    is_right_ &= wrong == 0 || expected.races;
    std::printf("| %s | %.3f | %.0f%% | %llu", name, time, 100 * copy_time_ / time, wrong);
    if (wrong != 0) std::printf(" (%.2g%%)", 100.0 * wrong / elements);
    std::puts(" |");
  }

  void time_transpositions() {
    std::puts("| Kernel | ms | Share of a copy's speed | Wrong elements |");
    std::puts("| --- | ---: | ---: | ---: |");
    line("A device copy", {.is_transposed = false}, [&] {
      check(cudaMemcpyAsync(out(), in(), elements * sizeof(float), cudaMemcpyDefault), "copying");
    });
    line("No tile: a thread for each element", {},
         [&] { launch<transpose_naively>(per_element, in(), out()); });
    line("`Tile`, thread count fixed", {}, [&] { queue_tiles<Twist::none>(in()); });
    line("`Tile`, thread count at run time", {},
         [&] { queue_tiles<Twist::run_time_threads>(in()); });
    line("`Tile`, no `__syncthreads`", {.races = true},
         [&] { queue_tiles<Twist::no_barrier>(in()); });
    line("`float[64][65]`: no bank conflict", {},
         [&] { launch<transpose_with_pitch<side + 1>>(per_tile, in(), out()); });
    line("`float[64][64]`: 32 lanes on one bank", {},
         [&] { launch<transpose_with_pitch<side>>(per_tile, in(), out()); });
    line("`Tile`, scaling fused", {.factor = scale}, [&] { queue_tiles<Twist::scaled>(in()); });
    line("`Tile`, scaling run first", {.factor = scale}, [&] {
      launch<scale_elements>({.grid = elements / 4 / threads, .block = threads},
                             reinterpret_cast<const float4*>(in()),
                             static_cast<float4*>(scaled_.view().data()));
      queue_tiles<Twist::none>(scaled_.data<float>());
    });
  }

  void time_bank_conflicts() {
    std::puts("| Pitch | Lanes on one bank | ms | Times as long | Wrong sums |");
    std::puts("| ---: | ---: | ---: | ---: | ---: |");
    const LaunchOptions full_gpu{.grid = 4 * gpu_.processors, .block = threads};
    double first_time = 0;
    for (const int pitch : {33, 34, 36, 40, widest_pitch, 32}) {
      double time = 0;
      const Count wrong = count_with([&](Count* count) {
        time = milliseconds([&] { launch<sum_rows>(full_gpu, pitch, count); });
      });
      if (first_time == 0) first_time = time;
      is_right_ &= wrong == 0;
      std::printf("| %d | %d | %.3f | %.1f | %llu |\n", pitch, std::gcd(pitch, 32), time,
                  time / first_time, wrong);
    }
  }

  DeviceInfo gpu_;
  Context context_;
  Array in_{context_, f32, {elements}};
  Array scaled_{context_, f32, {elements}};
  Array out_{context_, f32, {elements}};
  Array counter_{context_, f64, {1}};
  double copy_time_ = 0;
  bool is_right_ = true;
};

}  // namespace
}  // namespace diatile::bench

int main(int argument_count, char**) try {
  if (argument_count > 1) {
    std::fputs("usage: diatile-tile-lessons\nPrints the tables of docs/kernels.md.\n", stderr);
    return 2;
  }
  const diatile::DeviceList devices = diatile::devices();
  if (devices.usable.size() < 2)
    throw diatile::DeviceError("no GPU is usable: " + devices.gpu_problem);
  if (diatile::bench::Lessons(devices.usable[1]).run()) return 0;
  std::fputs("diatile-tile-lessons: a result is WRONG\n", stderr);
  return 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "diatile-tile-lessons: %s\n", error.what());
  return 3;
}
