#include "core/arithmetic.hpp"
#include "core/dispatch.hpp"
#include "cuda/launch.hpp"
#include "ops/permute/gpu/staged_box.cuh"
#include "ops/ratios/gpu/kernels.hpp"
#include "ops/ratios/quotient.hpp"

namespace diatile::detail::gpu {
namespace {

constexpr int diagonal_threads = 256;

using Window = RatiosPlan::Window;

__device__ Window window_of(const Box& box, unsigned number) {
  Window window{};
  for_each_place(box, number, [&](int axis, unsigned place) {
    const Box::Axis& cut = box.axes[axis];
    const Index first = Index{place} * cut.step;
    const auto count = static_cast<int>(std::min<Index>(cut.span, cut.extent - first));
    if (axis == RatiosPlan::member_axis) window.member = first, window.members = count;
    if (axis == RatiosPlan::row_axis) window.row = first, window.rows = count;
    if (axis == RatiosPlan::column_axis) window.column = first, window.columns = count;
  });
  return window;
}

// Entry (i, j) of a window is divided if i - j lies from `least` to `most`, and is not `spared`.
struct Band {
  __device__ Band(const Ratios& ratios, const Window& window, bool spares_diagonal) {
    constexpr Index far = 2 * SmallDivisor::limit;
    const auto diagonal = static_cast<int>(std::clamp(window.column - window.row, -far, +far));
    least = ratios.triangle == Triangle::lower ? diagonal : -far;
    most = ratios.triangle == Triangle::upper ? diagonal : far;
    spared = spares_diagonal ? diagonal : -far;
  }

  __device__ bool meets(const Window& window) const {
    return least < window.rows && most > -window.columns;
  }

  int least, most, spared;
};

template <class Number>
__device__ void load_divisors(const Ratios& ratios, const RatiosPlan& plan, const Window& window,
                              Number* divisors) {
  for (int i = threadIdx.x; i < window.members * plan.columns.value; i += blockDim.x) {
    const int within = plan.columns.quotient(i);
    const Index member = window.member + within;
    const int place = i - within * plan.columns.value;
    const Index column = window.column + place;
    if (place >= window.columns || column >= ratios.diagonal()) continue;
    const auto divisor = *reinterpret_cast<const Number*>(ratios.a.at(member, column, column));
    divisors[i] = divisor;
    // The -1 that stands for no zero is the largest number without a sign.
    if (is_zero(divisor) && ratios.first_zeros != nullptr && column >= window.row &&
        column < window.row + window.rows) {
      atomicMin(reinterpret_cast<unsigned long long*>(ratios.first_zeros) +
                    member * ratios.first_zeros_stride,
                static_cast<unsigned long long>(column));
    }
  }
}

template <class Number>
__device__ void divide(const StagedBox<sizeof(Number)>& box, const RatiosPlan& plan,
                       const Window& window, const Band& band, const Number* divisors) {
  using Bits = Word<sizeof(Number)>;
  const auto& axes = plan.boxes.box.axes;
  const int row_stride = axes[RatiosPlan::row_axis].shared;
  const int slots = axes[RatiosPlan::member_axis].span * plan.columns.value * plan.column_lanes;
  for (int slot = threadIdx.x; slot < slots; slot += blockDim.x) {
    const int outer = plan.neighbours.quotient(slot);
    const int inner = slot - outer * plan.neighbours.value;
    const int line = plan.goes_down ? outer : inner;
    const int member = plan.columns.quotient(line);
    const int column = line - member * plan.columns.value;
    const int end = std::min(window.rows, column + band.most + 1);
    int row = std::max(column + band.least, 0) + (plan.goes_down ? inner : outer);
    if (member >= window.members || column >= window.columns || row >= end) continue;

    const Number divisor = divisors[line];
    const int top = member * axes[RatiosPlan::member_axis].shared +
                    column * axes[RatiosPlan::column_axis].shared;
    const auto divide_entry = [&](int at) {
      Bits& entry = box.at(top + at * row_stride);
      entry = same_bits<Bits>(quotient(same_bits<Number>(entry), divisor));
    };
    const int spared = column + band.spared;
    const int step = plan.column_lanes;
    // Most columns spare nothing, and need few tests.
    if (std::is_floating_point_v<Number> && (spared < row || spared >= end)) {
      constexpr int together = 4;
#pragma unroll 1
      for (; row + (together - 1) * step < end; row += together * step) {
#pragma unroll
        for (int i = 0; i < together; ++i) divide_entry(row + i * step);
      }
    }
#pragma unroll 1
    for (; row < end; row += step) {
      if (row != spared) divide_entry(row);
    }
  }
}

template <class Number>
__device__ Scaling conjugation(const Ratios::Matrices& output) {
  return {sizeof(Number) == 16 ? DType{c128} : DType{c64},
          !std::is_floating_point_v<Number> && output.conjugate};
}

// Speed is in how many blocks fit a multiprocessor, and these are the fewest that spill nothing.
template <class Number>
constexpr int most_registers = !std::is_floating_point_v<Number> ? 48
                               : sizeof(Number) == 8             ? 40
                                                                 : 32;

template <class Number>
__global__ void __maxnreg__(most_registers<Number>)
    divide_boxes(const __grid_constant__ Ratios ratios, const __grid_constant__ RatiosPlan plan,
                 int window_offset) {
  const StagedBox<sizeof(Number)> box(plan.boxes, box_memory());
  auto* const shared_window = reinterpret_cast<Window*>(box_memory() + window_offset);
  auto* const divisors = reinterpret_cast<Number*>(shared_window + 1);
  box.list_runs(blockIdx.x);
  // The last warp is the likeliest to have no runs to list.
  if (threadIdx.x == blockDim.x - 1) *shared_window = window_of(plan.boxes.box, blockIdx.x);
  __syncthreads();
  box.load();

  const Window& window = *shared_window;
  const Band band(ratios, window, plan.defers_diagonal);
  if (band.meets(window)) load_divisors(ratios, plan, window, divisors);
  box.wait_for_loads();
  if (band.meets(window)) {
    divide(box, plan, window, band, divisors);
    __syncthreads();
  }

  box.store(1, conjugation<Number>(ratios.out));
  if (ratios.twin.data != nullptr) box.store(2, conjugation<Number>(ratios.twin));
}

template <class Number>
__global__ void __launch_bounds__(diagonal_threads)
    divide_diagonal(const __grid_constant__ Ratios ratios) {
  const Index index = Index{blockIdx.x} * diagonal_threads + threadIdx.x;
  const Index member = index / ratios.diagonal();
  const Index i = index % ratios.diagonal();
  if (member >= ratios.batch) return;
  auto& entry = *reinterpret_cast<Number*>(ratios.out.at(member, i, i));
  Number result = quotient(entry, entry);
  entry = result;
  if (ratios.twin.data == nullptr) return;
  if constexpr (!std::is_floating_point_v<Number>) {
    if (ratios.twin.conjugate) result.im = -result.im;
  }
  *reinterpret_cast<Number*>(ratios.twin.at(member, i, i)) = result;
}

}  // namespace

void launch_ratios(cuda::Gpu& gpu, const Ratios& ratios, const RatiosPlan& plan) {
  dispatch_floating(ratios.type, [&]<class T>() {
    using Number = std::conditional_t<is_complex<T>, Complex<RealOf<T>>, T>;
    const BoxPlan& boxes = plan.boxes;
    cuda::launch(gpu, {"divide_boxes", boxes.boxes(), dim3(boxes.threads), plan.shared_bytes},
                 divide_boxes<Number>, ratios, plan, boxes.shared_bytes());
    if (!plan.defers_diagonal) return;
    const Index blocks = ceil_div(ratios.batch * ratios.diagonal(), diagonal_threads);
    cuda::launch(gpu, {"divide_diagonal", blocks, dim3(diagonal_threads)}, divide_diagonal<Number>,
                 ratios);
  });
}

}  // namespace diatile::detail::gpu
