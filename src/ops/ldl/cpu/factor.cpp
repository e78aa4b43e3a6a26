// Shares matrices among threads, and takes each through its steps.
#include <algorithm>
#include <numeric>

#include "core/arena.hpp"
#include "cpu/threads.hpp"
#include "ops/ldl/cpu/intake.hpp"
#include "ops/ldl/cpu/pivoted.hpp"
#include "ops/ldl/cpu/unpivoted.hpp"

namespace diatile::detail::ldl {
namespace {

template <class T>
bool is_one_panel(const Factors<T>& f) {
  return f.n <= whole_rows<T>(f.pivots);
}

// One thread's memory, and the steps that factor a matrix with it.
template <class T>
class Factoriser {
 public:
  Factoriser(Arena& arena, const Factors<T>& f) : kernels_(cpu_kernels<T>()) {
    const bool is_tall = f.pivots && !is_one_panel(f);
    const Index whole = std::min(f.n, whole_rows<T>(f.pivots));
    const Index rows = is_tall ? f.n : whole;
    const Index columns = is_tall ? std::max(whole, panel_width<T>(f.n, 1) + 1) : whole;
    panel_.square = {arena, whole, whole};
    panel_.multipliers = {arena, rows, columns};
    panel_.products = {arena, rows, columns};
    panel_.masks = arena.take<Part<T>>(rows);
    panel_.order = arena.take<int>(rows);
    panel_.places = arena.take<int>(rows);
    panel_.partners = arena.take<int>(columns);
    if (is_tall) right_ = arena.take<T>(columns * PivotedPanels<T>::right_pitch(f.n));
  }

  // Only a matrix of several panels uses the context.
  void factor(Context& context, const Source<T>& source, const Factors<T>& f) {
    if (is_one_panel(f)) {
      with_scaled_entries(f, take_in(1, source, f), panel_.masks,
                          [&](auto entry) { fill_square(f, panel_, f.n, entry); });
      kernels_.eliminate(f, panel_);
      write_rows_of_l(f, panel_, f.n, 0, f.n);
      std::copy_n(panel_.order, f.n, f.order);
      return;
    }
    const int threads = threads_for(f.n * f.n, context.threads());
    with_scaled_entries(f, take_in(threads, source, f), panel_.masks, [&](auto entry) {
      for_each_band(threads, f.n, [&](Index begin, Index end) {
        for_each_across(
            begin, end, [](Index j) { return j; }, [n = f.n](Index) { return n; },
            [=](Index j, Index i) { f.lower[j * f.pitch + i] = entry(i, j); });
      });
    });
    std::iota(f.order, f.order + f.n, 0);
    if (f.pivots) return PivotedPanels<T>(f, panel_, right_).factor(context);
    factor_by_halves(context, f, panel_, 0, f.n);
  }

 private:
  // Keeps the matrix and sets its exponents. It says whether they scale it.
  [[nodiscard]] bool take_in(int threads, const Source<T>& source, const Factors<T>& f) const {
    int* const lows = panel_.order;
    int* const highs = panel_.places;
    for_each_band(threads, f.n, [&](Index begin, Index end) {
      keep_rows(source, f, begin, end);
      if (!f.pivots) return;
      const ExponentRange range = kernels_.range_of_rows(f.matrix + begin * f.n, end - begin, f.n);
      lows[begin] = range.low;
      highs[begin] = range.high;
    });
    std::fill_n(f.exponents, f.n, 0);
    if (!f.pivots) return false;
    ExponentRange range;
    for (Index i = 0; i < f.n; i += band_rows) range.merge({lows[i], highs[i]});
    if (!range.needs_scaling<T>()) return false;
    // Both places are free as yet.
    void* const table = is_one_panel(f) ? static_cast<void*>(panel_.products.at(0, 0)) : f.lower;
    find_scaling(threads, f, static_cast<std::int16_t*>(table), panel_.order);
    return true;
  }

  const CpuKernels<T>& kernels_;
  Panel<T> panel_;
  T* right_ = nullptr;
};

// A few large matrices take all of the threads in turn.
int workers_for(Index count, Index n, int threads) {
  if (count < threads && n > 512) return 1;
  return static_cast<int>(std::min<Index>(count, threads_for(4 * count * n * (n + 8), threads)));
}

}  // namespace

template <class T>
void factor_on_cpu(Context& context, const Source<T>& source, const Factors<T>& factors) {
  const bool is_whole = is_one_panel(factors);
  const int workers = workers_for(factors.count, factors.n, context.threads());
  Arena counting;
  static_cast<void>(Factoriser<T>(counting, factors));
  const auto memory = context.backend().recycled_memory(workers * counting.bytes());
  const auto factor_range = [&](Context& own, Index begin, Index end, int worker) {
    Arena arena(static_cast<std::byte*>(memory.get()) + worker * counting.bytes());
    Factoriser<T> factoriser(arena, factors);
    for (Index m = begin; m < end; ++m) {
      if (m % 16 == 15) cpu::checkpoint();
      Source<T> one = source;
      one.data += m * source.matrix_stride;
      factoriser.factor(own, one, factors.from(m));
    }
  };
  if (workers == 1) {
    factor_range(context, 0, factors.count, 0);
  } else {
    // A context serves one call of adb at a time.
    cpu::PerWorker<Context> contexts(workers);
    const Index share = std::max(context.backend().workspace_limit() / workers, mib);
    const ContextOptions alone{.threads = 1, .workspace_limit = static_cast<std::size_t>(share)};
    cpu::parallel_ranges(workers, factors.count, [&](Index begin, Index end, int worker) {
      factor_range(is_whole ? context : contexts.get(worker, Device::cpu(), alone), begin, end,
                   worker);
    });
  }
  context.backend().last_method = is_whole ? "whole" : factors.pivots ? "panels" : "halves";
}

#define DIATILE_INSTANTIATE(T) \
  template void factor_on_cpu(Context&, const Source<T>&, const Factors<T>&);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)
#undef DIATILE_INSTANTIATE

}  // namespace diatile::detail::ldl
