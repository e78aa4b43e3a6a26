// Row FFTs by FFTW, on the context's threads.
#include <cstring>
#include <utility>

#include "core/arithmetic.hpp"
#include "cpu/threads.hpp"
#include "ops/fourier/costs.hpp"
#include "ops/fourier/cpu/fftw_plan.hpp"
#include "ops/fourier/cpu/kernels.hpp"

namespace diatile::detail::fourier {
namespace {

// Each worker has a row of its own, whose margins stay zero.
class FftwRows final : public RowFft {
 public:
  FftwRows(const Plane& plane, int threads)
      : plan_(FftwPlan::find(static_cast<int>(plane.columns), plane.is_single)),
        row_bytes_(plane.columns * plane.type().size),
        rows_in_task_(ceil_div(16 * kib, plane.columns)),
        workers_(static_cast<int>(std::min<Index>(threads, ceil_div(plane.rows, rows_in_task_)))) {}

  [[nodiscard]] Index work_bytes() const override { return workers_ * row_bytes_; }

  void run(Context& context, const Plane& plane, Span filled, std::byte* work) const override {
    const Index entry = plane.type().size;
    std::vector<char> is_clear(workers_);
    const int workers = std::min(workers_, context.threads());
    cpu::parallel_for(workers, ceil_div(plane.rows, rows_in_task_), [&](Index task, int worker) {
      std::byte* const own = work + worker * row_bytes_;
      if (std::exchange(is_clear[worker], 1) == 0) std::memset(own, 0, row_bytes_);
      const Index end = std::min(plane.rows, (task + 1) * rows_in_task_);
      for (Index row = task * rows_in_task_; row < end; ++row) {
        std::byte* const cells = plane.data + row * plane.pitch * entry;
        std::memcpy(own + filled.first * entry, cells + filled.first * entry, filled.count * entry);
        plan_->run(own, cells);
      }
    });
  }

 private:
  std::shared_ptr<const FftwPlan> plan_;
  Index row_bytes_, rows_in_task_;
  int workers_;
};

// One long row, taken as a matrix so that threads can share it and its pieces stay in the cache:
// FFTs of the columns, a twist, and FFTs of the rows, which are stored as columns.
template <class Real>
class FftwLine final : public RowFft {
  using Cell = Number<Real>;

 public:
  FftwLine(const Plane& plane, int threads)
      : height_(near_root(plane.columns)),
        width_(plane.columns / height_),
        down_(FftwPlan::find(static_cast<int>(height_), plane.is_single)),
        across_(FftwPlan::find(static_cast<int>(width_), plane.is_single)),
        workers_(static_cast<int>(std::min<Index>(threads, height_ / batch))) {}

  [[nodiscard]] Index work_bytes() const override {
    return (width_ * pitch(height_) + workers_ * own_cells()) * Index{sizeof(Cell)};
  }

  void run(Context& context, const Plane& plane, Span filled, std::byte* work) const override {
    Cell* const line = plane.row<Real>(0);
    auto* const middle = reinterpret_cast<Cell*>(work);
    const auto in_batches = [&](Index total, const auto& body) {
      cpu::parallel_for(std::min(workers_, context.threads()), ceil_div(total, batch),
                        [&](Index task, int worker) {
                          body(task * batch, std::min(batch, total - task * batch),
                               middle + width_ * pitch(height_) + worker * own_cells());
                        });
    };
    const Index end = filled.first + filled.count;
    const Span rows{static_cast<int>(filled.first / width_),
                    static_cast<int>(ceil_div(end, width_) - filled.first / width_)};
    std::fill(line + rows.first * width_, line + filled.first, Cell{});
    std::fill(line + end, line + (rows.first + rows.count) * width_, Cell{});

    in_batches(width_, [&](Index first, Index count, Cell* own) {
      std::fill_n(own, count * pitch(height_), Cell{});
      gather(line + rows.first * width_ + first, width_, rows.count, count, own + rows.first,
             pitch(height_));
      for (Index k = 0; k < count; ++k) {
        Cell* const column = middle + (first + k) * pitch(height_);
        down_->run(own + k * pitch(height_), column);
        twist(column, first + k);
      }
    });
    in_batches(height_, [&](Index first, Index count, Cell* own) {
      const Index step = pitch(width_);
      gather(middle + first, pitch(height_), width_, count, own + step, step);
      for (Index k = 0; k < count; ++k) across_->run(own + (k + 1) * step, own + k * step);
      for (Index i = 0; i < width_; ++i) {
        Cell* const to = line + i * height_ + first;
        if (i + ahead < width_) prefetch(to + ahead * height_);
        for (Index k = 0; k < count; ++k) to[k] = own[k * step + i];
      }
    });
  }

 private:
  static constexpr Index batch = 16;
  static constexpr Index ahead = 8;

  static Index near_root(Index length) {
    auto divisor = static_cast<Index>(std::sqrt(static_cast<double>(length)));
    while (length % divisor != 0) --divisor;
    return divisor;
  }
  // Aligned, and never a power of two.
  static Index pitch(Index length) { return round_up(length, Index{16}) + 8; }
  [[nodiscard]] Index own_cells() const { return (batch + 1) * pitch(width_); }

  static void prefetch(const Cell* cells) {
    for (Index k = 0; k < batch; k += 64 / sizeof(Cell)) __builtin_prefetch(cells + k);
  }

  // Makes rows of a few columns.
  static void gather(const Cell* from, Index from_pitch, Index rows, Index columns, Cell* to,
                     Index to_pitch) {
    for (Index i = 0; i < rows; ++i, from += from_pitch) {
      if (i + ahead < rows) prefetch(from + ahead * from_pitch);
      for (Index k = 0; k < columns; ++k) to[k * to_pitch + i] = from[k];
    }
  }

  // Times exp(2πi·row·column / length), as a coarse factor and a fine one.
  void twist(Cell* cells, Index column) const {
    const Index length = height_ * width_;
    const auto factor = [&](Index row) {
      const Index turned = row * column;
      return phasor(static_cast<double>(2 * turned > length ? turned - length : turned) /
                    static_cast<double>(length));
    };
    constexpr Index run = 32;
    std::array<Wide, run> fine{};
    for (Index k = 0; k < run; ++k) fine[k] = factor(k);
    for (Index row = 0; row < height_; row += run) {
      const Wide coarse = factor(row);
      for (Index k = 0; k < std::min(run, height_ - row); ++k) {
        cells[row + k] = converted<Real>(converted<double>(cells[row + k]) * (coarse * fine[k]));
      }
    }
  }

  Index height_, width_;
  std::shared_ptr<const FftwPlan> down_, across_;
  int workers_;
};

}  // namespace

std::unique_ptr<RowFft> CpuKernels::plan_fft(Context& context, const Plane& plane) const {
  const int threads = context.threads();
  if (plane.rows > 1 || plane.columns < long_line)
    return std::make_unique<FftwRows>(plane, threads);
  if (plane.is_single) return std::make_unique<FftwLine<float>>(plane, threads);
  return std::make_unique<FftwLine<double>>(plane, threads);
}

}  // namespace diatile::detail::fourier
