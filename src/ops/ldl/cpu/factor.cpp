// Shares matrices among threads, and takes each through its steps.
#include <algorithm>
#include <array>
#include <numeric>
#include <string_view>

#include "core/arena.hpp"
#include "cpu/threads.hpp"
#include "ops/ldl/cpu/intake.hpp"
#include "ops/ldl/cpu/pivoted.hpp"
#include "ops/ldl/cpu/unpivoted.hpp"

namespace diatile::detail::ldl {
namespace {

template <class T>
bool scale_small_matrix(const Factors<T>& f, ExponentRange range) {
  std::array<std::int16_t, small_rows * small_rows> table;
  std::array<MatchedLine<int>, small_rows> lines;
  return find_scaling(1, f, range, table.data(), f.order, lines.data());
}

template <class T>
void factor_small_matrix(const CpuKernels<T>& kernels, const Source<T>& source,
                         const Factors<T>& f) {
  keep_rows(source, f, 0, f.n);
  for (Index i = 0; i < f.n; ++i) {
    f.order[i] = static_cast<int>(i);
    f.exponents[i] = 0;
  }
  if (!f.pivots) return kernels.factor_square(f, 0, f.n);
  kernels.factor_small(f, scale_small_matrix<T>);
}

template <class T>
void factor_unpivoted(Context& context, const Source<T>& source, const Factors<T>& f) {
  const int threads = threads_for(f.n * f.n, context.threads());
  for_each_band(threads, f.n, [&](Index begin, Index end) { keep_rows(source, f, begin, end); });
  for_each_band(threads, f.n, [&](Index begin, Index end) { keep_columns(f, begin, end); });
  std::iota(f.order, f.order + f.n, 0);
  std::fill_n(f.exponents, f.n, 0);
  factor_by_halves(context, f, 0, f.n);
}

// One thread's memory, and the steps that factor a matrix with it.
template <class T>
class PanelFactoriser {
 public:
  PanelFactoriser(Arena& arena, Index n) : kernels_(cpu_kernels<T>()) {
    const Index whole = std::min(n, whole_rows<T>());
    const Index columns = n == whole ? n : std::max(whole, panel_width<T>(n, 1) + 1);
    panel_.square = {arena, whole, whole};
    panel_.multipliers = {arena, n, columns};
    panel_.products = {arena, n, columns};
    panel_.masks = arena.take<Part<T>>(n);
    panel_.order = arena.take<int>(n);
    panel_.places = arena.take<int>(n);
    panel_.partners = arena.take<int>(columns);
    lines_ = arena.take<MatchedLine<int>>(n);
    if (n > whole) right_ = arena.take<T>(columns * PivotedPanels<T>::right_pitch(n));
  }

  void factor_whole(const Source<T>& source, const Factors<T>& f) {
    const auto fill = [&](auto scaled) {
      fill_square(f, panel_, f.n, [scaled, k = f.matrix, n = f.n](Index i, Index j) {
        return scaled(k[i * n + j], i, j);
      });
    };
    if (take_in(1, source, f, panel_.products.at(0, 0))) {
      with_scaling(f, panel_.masks, fill);
    } else {
      fill([](T x, Index /*i*/, Index /*j*/) { return x; });
    }
    kernels_.eliminate(f, panel_);
    write_rows_of_l(f, panel_, f.n, 0, f.n);
    std::copy_n(panel_.order, f.n, f.order);
  }

  void factor_by_panels(Context& context, const Source<T>& source, const Factors<T>& f) {
    const Backend::ThreadLimit limit(context.backend(),
                                     pivoting_threads<T>(f.n, context.threads()));
    const int threads = threads_for(f.n * f.n, context.threads());
    if (take_in(threads, source, f, f.lower)) {
      with_scaling(f, panel_.masks, [&](auto scaled) {
        for_each_band(threads, f.n, [&](Index begin, Index end) {
          keep_columns(f, begin, end);
          for (Index j = begin; j < end; ++j) {
            T* const column = f.lower + j * f.pitch;
            for (Index i = j; i < f.n; ++i) column[i] = scaled(column[i], i, j);
          }
        });
      });
    } else {
      for_each_band(threads, f.n, [&](Index begin, Index end) { keep_columns(f, begin, end); });
    }
    std::iota(f.order, f.order + f.n, 0);
    PivotedPanels<T>(f, panel_, right_).factor(context);
  }

 private:
  // Keeps the matrix, sets its exponents and says whether they scale it. `free` is as large as it.
  bool take_in(int threads, const Source<T>& source, const Factors<T>& f, void* free) const {
    int* const lows = panel_.order;
    int* const highs = panel_.places;
    for_each_band(threads, f.n, [&](Index begin, Index end) {
      keep_rows(source, f, begin, end);
      const ExponentRange range = kernels_.range_of_rows(f.matrix + begin * f.n, end - begin, f.n);
      lows[begin] = range.low;
      highs[begin] = range.high;
    });
    std::fill_n(f.exponents, f.n, 0);
    ExponentRange range;
    for (Index i = 0; i < f.n; i += band_rows) range.merge({lows[i], highs[i]});
    return find_scaling(threads, f, range, static_cast<std::int16_t*>(free), panel_.order, lines_);
  }

  const CpuKernels<T>& kernels_;
  Panel<T> panel_;
  MatchedLine<int>* lines_ = nullptr;
  T* right_ = nullptr;
};

template <class T>
class Batch {
 public:
  Batch(Context& context, const Source<T>& source, const Factors<T>& factors)
      : context_(context), source_(source), factors_(factors) {
    // A few large matrices take all of the threads in turn.
    const Index count = factors.count;
    if (count == 1 || (count < context.threads() && factors.n > 512)) return;
    const int useful = threads_for(4 * count * factors.n * (factors.n + 8), context.threads());
    workers_ = static_cast<int>(std::min<Index>(count, useful));
  }

  [[nodiscard]] int workers() const { return workers_; }

  // Calls `body(source, factors, worker)` for each matrix.
  template <class Body>
  void for_each(const Body& body) const {
    if (factors_.count == 1) return body(source_, factors_, 0);
    cpu::parallel_ranges(workers_, factors_.count, [&](Index begin, Index end, int worker) {
      for (Index m = begin; m < end; ++m) {
        if (m % 16 == 15) cpu::checkpoint();
        Source<T> one = source_;
        one.data += m * one.matrix_stride;
        body(one, factors_.from(m), worker);
      }
    });
  }

  // The same with a context first, since one serves a single call of adb at a time.
  template <class Body>
  void for_each_with_context(const Body& body) const {
    if (workers_ == 1) return for_each([&](const auto&... rest) { body(context_, rest...); });
    cpu::PerWorker<Context> contexts(workers_);
    const Index share = std::max(context_.backend().workspace_limit() / workers_, mib);
    const ContextOptions alone{.threads = 1, .workspace_limit = static_cast<std::size_t>(share)};
    for_each([&](const Source<T>& source, const Factors<T>& f, int worker) {
      body(contexts.get(worker, Device::cpu(), alone), source, f, worker);
    });
  }

 private:
  Context& context_;
  const Source<T>& source_;
  const Factors<T>& factors_;
  int workers_ = 1;
};

// Gives the name of the method.
template <class T>
std::string_view factor_batch(Context& context, const Source<T>& given, const Factors<T>& all) {
  const Batch<T> batch(context, given, all);
  if (all.n <= (all.pivots ? small_rows : square_rows)) {
    batch.for_each(
        [&kernels = cpu_kernels<T>()](const Source<T>& source, const Factors<T>& f,
                                      int /*worker*/) { factor_small_matrix(kernels, source, f); });
    return "small";
  }
  if (!all.pivots) {
    batch.for_each_with_context([](Context& own, const Source<T>& source, const Factors<T>& f,
                                   int /*worker*/) { factor_unpivoted(own, source, f); });
    return "halves";
  }
  Arena counting;
  static_cast<void>(PanelFactoriser<T>(counting, all.n));
  const auto memory = context.backend().recycled_memory(batch.workers() * counting.bytes());
  const auto factoriser_of = [&](int worker) {
    Arena arena(static_cast<std::byte*>(memory.get()) + worker * counting.bytes());
    return PanelFactoriser<T>(arena, all.n);
  };
  if (all.n <= whole_rows<T>()) {
    batch.for_each([&](const Source<T>& source, const Factors<T>& f, int worker) {
      factoriser_of(worker).factor_whole(source, f);
    });
    return "whole";
  }
  batch.for_each_with_context(
      [&](Context& own, const Source<T>& source, const Factors<T>& f, int worker) {
        factoriser_of(worker).factor_by_panels(own, source, f);
      });
  return "panels";
}

}  // namespace

template <class T>
void factor_on_cpu(Context& context, const Source<T>& source, const Factors<T>& factors) {
  context.backend().last_method = factor_batch(context, source, factors);
}

#define DIATILE_INSTANTIATE(T) \
  template void factor_on_cpu(Context&, const Source<T>&, const Factors<T>&);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)
#undef DIATILE_INSTANTIATE

}  // namespace diatile::detail::ldl
