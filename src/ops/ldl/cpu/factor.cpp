// Panels of pivots, each followed by one `adb` on the rest. A small matrix is a single panel.
// The constants here were measured on an AMD EPYC (Zen 3, AVX2, 512 KiB of L2).
#include <algorithm>
#include <span>
#include <numeric>
#include <utility>

#include "core/arena.hpp"
#include "cpu/threads.hpp"
#include "diatile/adb.hpp"
#include "ops/ldl/cpu/intake.hpp"
#include "ops/ldl/cpu/kernels.hpp"

namespace diatile::detail::ldl {
namespace {

Index tune(const char* name, Index x) { const char* s = getenv(name); return s ? atoi(s) : x; } //TUNE
const Index tune_whole = tune("WHOLE", 0), tune_width = tune("WIDTH", 0); //TUNE

// The most rows that are finished in one panel.
template <class T>
Index whole_rows() {
  if (tune_whole) return tune_whole; //TUNE
  return sizeof(T) == 4 ? 96 : sizeof(T) == 8 ? 64 : 48;
}

// A wide panel makes adb faster, and is itself slower and the work of one thread.
template <class T>
Index panel_width(Index rows, int threads) {
  if (tune_width) return tune_width; //TUNE
  const Index width = rows > 512 * Index{threads} ? 64 : 32;
  return has_parts<T> ? width * 3 / 4 : width;
}

// Waking a thread costs as much as moving some thousands of entries.
int threads_for(Index entries, int threads) {
  return static_cast<int>(std::clamp<Index>(entries / 16384, 1, threads));
}

// One thread's memory, and the steps that factor a matrix with it.
template <class T>
class Factoriser {
 public:
  Factoriser(Arena& arena, Index n) : kernels_(cpu_kernels<T>()) {
    const Index whole = std::min(n, whole_rows<T>());
    const Index columns = n == whole ? n : std::max(whole, panel_width<T>(n, 1) + 1);
    panel_.square = {arena, whole, whole};
    panel_.multipliers = {arena, n, columns};
    panel_.products = {arena, n, columns};
    panel_.masks = arena.take<Part<T>>(n);
    panel_.order = arena.take<int>(3 * n);
    if (panel_.order != nullptr) {
      panel_.places = panel_.order + n;
      panel_.partners = panel_.places + n;
    }
    if (n > whole) right_ = arena.take<T>(columns * right_pitch(n));
  }

  // Only a matrix of several panels uses the context.
  void factor(Context& context, const Source<T>& source, const Factors<T>& f) {
    const bool is_whole = right_ == nullptr;
    const int threads = is_whole ? 1 : context.threads();
    const bool is_scaled = take_in(threads_for(f.n * f.n, threads), source, f);
    with_scaled_entries(f, is_scaled, panel_.masks, [&](auto entry) {
      if (is_whole) return fill_square(f.n, f.is_hermitian, entry);
      for_each_band(threads_for(f.n * f.n, threads), f.n, [&](Index begin, Index end) {
        for_each_across(
            begin, end, [](Index j) { return j; }, [n = f.n](Index) { return n; },
            [=](Index j, Index i) { f.lower[j * f.pitch + i] = entry(i, j); });
      });
    });
    if (!is_whole) return factor_by_panels(context, f);
    panel_.width = f.n;
    kernels_.eliminate(f, panel_);
    write_rows_of_l(f, f.n, 0, f.n);
    std::copy_n(panel_.order, f.n, f.order);
  }

 private:
  using Place = Columns<T>;

  static Index right_pitch(Index n) { return round_up(n, 32) + 16; }

  // Says whether the matrix needs scaling.
  bool take_in(int threads, const Source<T>& source, const Factors<T>& f) const {
    int* const lows = panel_.order;
    int* const highs = panel_.places;
    for_each_band(threads, f.n, [&](Index begin, Index end) {
      keep_rows(source, f, begin, end);
      const ExponentRange range =
          f.pivots ? kernels_.range_of_rows(f.matrix + begin * f.n, end - begin, f.n)
                   : ExponentRange{};
      lows[begin] = range.low;
      highs[begin] = range.high;
    });
    ExponentRange range;
    for (Index i = 0; i < f.n; i += band_rows) range.merge({lows[i], highs[i]});
    std::fill_n(f.exponents, f.n, 0);
    if (!range.needs_scaling<T>()) return false;
    // Both places are free as yet.
    void* const table = right_ == nullptr ? static_cast<void*>(panel_.products.at(0, 0)) : f.lower;
    find_scaling(threads, f, static_cast<std::int16_t*>(table), round_up(f.n, 8), panel_.order);
    return true;
  }

  template <class Entry>
  void fill_square(Index rows, bool is_hermitian, Entry entry) const {
    const Place square = panel_.square;
    for (Index i = 0; i < rows; ++i) {
      Part<T>* const row = square.at(i, 0);
      for (Index top = 0; top <= i; top += Place::block_rows) {
        Part<T>* const column = square.at(top, i);
        const Index count = std::min(Place::block_rows, i + 1 - top);
#pragma GCC unroll 1
        for (Index j = 0; j < count; ++j) {
          const T x = entry(i, top + j);
          Place::set(column + j, conjugate_if(is_hermitian, x));
          Place::set(row + (top + j) * Place::column_stride, x);
        }
      }
    }
  }

  void write_rows_of_l(const Factors<T>& f, Index width, Index begin, Index end) const {
    for (Index i = begin; i < end; ++i) {
      const Part<T>* const from = panel_.multipliers.at(panel_.order[i], 0);
      T* const to = f.lower + (panel_.first + i) * f.pitch + panel_.first;
      const Index count = std::min(i, width);
      for (Index j = 0; j < count; ++j) to[j] = Place::get(from + j * Place::column_stride);
    }
  }

  void factor_by_panels(Context& context, const Factors<T>& f) {
    std::iota(f.order, f.order + f.n, 0);
    for (panel_.first = 0; panel_.first < f.n;) {
      cpu::checkpoint();
      const Index rows = f.n - panel_.first;
      const bool is_last = rows <= whole_rows<T>();
      panel_.width = is_last ? rows : std::min(rows / 2, panel_width<T>(rows, context.threads()));
      if (is_last) {
        fill_square(rows, f.is_hermitian,
                    [triangle = f.lower + panel_.first * (f.pitch + 1), pitch = f.pitch](
                        Index i, Index j) { return triangle[j * pitch + i]; });
      }
      const Index width = kernels_.eliminate(f, panel_);
      settle(threads_for(2 * f.n * width, context.threads()), f, width);
      const Index next = panel_.first + width;
      if (!is_last) {
        const Device host = Device::cpu();
        const ConstView l = matrix_view(host, f.lower + next * f.pitch + panel_.first, f.n - next,
                                        width, Order::row_major, f.pitch);
        adb(context, f.is_hermitian ? l.conjugated() : l, std::nullopt,
            matrix_view(host, right_, width, f.n - next, Order::row_major, right_pitch(f.n)),
            matrix_view(host, f.lower + next * (f.pitch + 1), f.n - next, f.n - next,
                        Order::row_major, f.pitch),
            {.alpha = -1, .beta = 1, .triangle = Triangle::upper});
      }
      panel_.first = next;
    }
  }

  // Carries out the panel's exchanges, and writes its part of L and the right operand of adb.
  void settle(int threads, const Factors<T>& f, Index width) const {
    constexpr Index piece = 4096 / sizeof(T);
    const Index first = panel_.first;
    const Index rows = f.n - first;
    // The panel is done with its places, and they become the list of those past it that changed.
    int* const moved = panel_.places;
    int* moved_end = moved;
    for (Index k = 0; k < width; ++k) {
      std::swap(f.order[first + k], f.order[first + panel_.partners[k]]);
      if (panel_.partners[k] >= width) *moved_end++ = panel_.partners[k];
    }
    std::sort(moved, moved_end);

    const Index bands = ceil_div(rows, band_rows);
    const Index pieces = f.pivots ? ceil_div(first, piece) : 0;
    cpu::parallel_for(threads, pieces + bands, [&](Index task, int /*worker*/) {
      if (task < pieces) {
        T* const earlier = f.lower + first * f.pitch + task * piece;
        for (Index k = 0; k < width; ++k) {
          if (panel_.partners[k] == k) continue;
          T* const row = earlier + k * f.pitch;
          std::swap_ranges(row, row + std::min(piece, first - task * piece),
                           earlier + panel_.partners[k] * f.pitch);
        }
        return;
      }
      const Index begin = (task - pieces) * band_rows;
      const Index end = std::min(rows, begin + band_rows);
      write_rows_of_l(f, width, begin, end);
      write_right(f, width, std::max(begin, width), end);
      for (Index j = std::max(begin, width); j < end; ++j) {
        move_column(f, j, {std::lower_bound(moved, moved_end, j), moved_end});
      }
    });
  }

  void write_right(const Factors<T>& f, Index width, Index begin, Index end) const {
    const Index pitch = right_pitch(f.n);
    for (Index top = begin; top < end;) {
      const Index bottom = std::min(end, round_up(top + 1, Place::block_rows));
      for (Index k = 0; k < width; ++k) {
        const Part<T>* const from = panel_.products.at(top, k);
        T* const to = right_ + k * pitch + top - width;
        for (Index i = 0; i < bottom - top; ++i) to[i] = Place::get(from + i);
      }
      top = bottom;
    }
    for (Index i = begin; i < end; ++i) {
      if (panel_.order[i] == i) continue;
      const Part<T>* const from = panel_.products.at(panel_.order[i], 0);
      for (Index k = 0; k < width; ++k) {
        right_[k * pitch + i - width] = Place::get(from + k * Place::column_stride);
      }
    }
  }

  // A row that is moved past the panel comes from within it, where nothing is written. So columns
  // can be moved in any order. `moved` lists the places from j on that get such a row.
  void move_column(const Factors<T>& f, Index j, std::span<const int> moved) const {
    const Index pitch = f.pitch;
    T* const triangle = f.lower + panel_.first * (pitch + 1);
    T* const column = triangle + j * pitch;
    const Index own = panel_.order[j];
    if (own != j) {
      std::copy_n(triangle + own * pitch + j, f.n - panel_.first - j, column + j);
    }
    for (const int i : moved) {
      const Index other = panel_.order[i];
      column[i] =
          other >= own ? triangle[own * pitch + other] : f.mirrored(triangle[other * pitch + own]);
    }
  }

  const CpuKernels<T>& kernels_;
  Panel<T> panel_;
  T* right_ = nullptr;  // The panel's columns of L·D, as rows.
};

}  // namespace

template <class T>
void factor_on_cpu(Context& context, const Source<T>& source, const Factors<T>& factors) {
  const Index n = factors.n;
  const bool is_whole = n <= whole_rows<T>();
  // A few large matrices take all of the threads in turn.
  const bool shares_matrices = factors.count >= context.threads() || n <= 512;
  const int workers =
      shares_matrices ? static_cast<int>(std::min<Index>(
                            factors.count, threads_for(4 * factors.count * n * (n + 8),
                                                       context.threads())))
                      : 1;
  Arena counting;
  static_cast<void>(Factoriser<T>(counting, n));
  const auto memory = context.backend().recycled_memory(workers * counting.bytes());
  const auto factor_range = [&](Context& own, Index begin, Index end, int worker) {
    Arena arena(static_cast<std::byte*>(memory.get()) + worker * counting.bytes());
    Factoriser<T> factoriser(arena, n);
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
    const ContextOptions alone{.threads = 1};
    cpu::parallel_ranges(workers, factors.count, [&](Index begin, Index end, int worker) {
      factor_range(is_whole ? context : contexts.get(worker, Device::cpu(), alone), begin, end,
                   worker);
    });
  }
  context.backend().last_method = is_whole ? "whole" : "panels";
}

template <class T>
void solve_leaf_on_cpu(Context& context, const Leaf<T>& leaf) {
  constexpr Index group = Columns<T>::block_rows;
  const Index rows = leaf.end - leaf.first;
  const Index groups = ceil_div(leaf.vectors, group);
  const Index work = leaf.factors.count * (leaf.vectors + 8) * rows * rows / 8;
  cpu::parallel_ranges(
      threads_for(work, context.threads()), leaf.factors.count * groups,
      [&, solve = cpu_kernels<T>().solve](Index begin, Index end, int /*worker*/) {
        for (Index task = begin; task < end; ++task) {
          if (task % 64 == 63) cpu::checkpoint();
          const Index first = task % groups * group;
          solve(leaf, task / groups, first, std::min(leaf.vectors, first + group));
        }
      });
}

#define DIATILE_INSTANTIATE(T)                                                \
  template void factor_on_cpu(Context&, const Source<T>&, const Factors<T>&); \
  template void solve_leaf_on_cpu(Context&, const Leaf<T>&);
DIATILE_FOR_EACH_NUMBER(DIATILE_INSTANTIATE)
#undef DIATILE_INSTANTIATE

}  // namespace diatile::detail::ldl
