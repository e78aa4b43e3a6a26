// Shares spreading and interpolation among threads, so that the order of sums does not depend on
// them.
#include <cstring>

#include "core/arithmetic.hpp"
#include "cpu/threads.hpp"
#include "ops/fourier/cpu/kernels.hpp"
#include "ops/fourier/cpu/loops.hpp"

namespace diatile::detail::fourier {
namespace {

// On a ring of `count`, the members of one of three colours, none of which are neighbours.
struct Colour {
  int first, count;

  Colour(int colour, int ring)
      : first(colour == 2 ? ring - 1 : colour), count(colour == 2 ? ring % 2 : ring / 2) {}
  int operator[](Index i) const { return first + 2 * static_cast<int>(i); }
};

class Spreader {
 public:
  Spreader(const Gridding& job, const Taps& taps)
      : job_(job),
        taps_(taps),
        loops_(loops()),
        cells_(rows_reached(job, taps) * Patch::side),
        patches_(reinterpret_cast<Patch*>(job.sorted.patches)) {}

  void spread_chunk(Index chunk) const {
    if (!job_.sorted.is_whole(chunk)) return;
    loops_.spread(job_, taps_, chunk * chunk_points, (chunk + 1) * chunk_points, patches_[chunk]);
  }

  void spread_bin(int bin) const {
    const auto [begin, head, tail, end] = job_.sorted.parts_of(bin);
    if (begin == end) return;
    Patch total;
    Patch part;
    const Index first_end = std::min(head, begin + chunk_points);
    loops_.spread(job_, taps_, begin, first_end, total);
    for (const auto& [from, to] : {std::pair{first_end, head}, std::pair{tail, end}}) {
      if (from == to) continue;
      loops_.spread(job_, taps_, from, to, part);
      add(part, total);
    }
    // Sums start afresh every 32 chunks, which keeps their rounding small.
    for (Index chunk = head / chunk_points; chunk < tail / chunk_points;) {
      const Index stop = std::min(chunk + 32, tail / chunk_points);
      part = {};
      for (; chunk < stop; ++chunk) add(patches_[chunk], part);
      add(part, total);
    }
    loops_.add_patch(job_, taps_, bin, total);
  }

 private:
  void add(const Patch& part, Patch& total) const {
    for (int i = 0; i < cells_; ++i) total.re[i] += part.re[i];
    for (int i = 0; i < cells_; ++i) total.im[i] += part.im[i];
  }

  const Gridding& job_;
  const Taps& taps_;
  Loops loops_;
  int cells_;
  Patch* patches_;
};

// Fewer where waking them would take longer than the work.
int workers_for(Context& context, Index items) {
  return static_cast<int>(std::min<Index>(context.threads(), ceil_div(items, 1024)));
}

void clear_bins(Context& context, const Gridding& job) {
  const Index entry = job.plane.type().size;
  const auto clear = [&](Index row, Index end, int /*worker*/) {
    for (; row < end; ++row) {
      std::memset(job.plane.data + (row * job.plane.pitch + job.sorted.first_column) * entry, 0,
                  entry * job.sorted.bin_columns * bin_side);
    }
  };
  cpu::parallel_ranges(workers_for(context, job.sorted.bins()), job.plane.rows, clear);
}

}  // namespace

void CpuKernels::spread(Context& context, const Gridding& job, const Taps& taps) const {
  const Sorted& sorted = job.sorted;
  if (job.depth == 0) clear_bins(context, job);
  const Spreader spreader(job, taps);
  const int workers = workers_for(context, sorted.count);
  cpu::parallel_for(workers, sorted.count / chunk_points,
                    [&](Index chunk, int /*worker*/) { spreader.spread_chunk(chunk); });

  // A task is a run of bins in one row. It also writes to the next run, and to the row below.
  const int run = sorted.bin_rows >= 64 ? sorted.bin_columns : sorted.is_line ? 256 : 8;
  const int ring = sorted.layer_bin_rows();
  for (int colour = 0; colour < 9; ++colour) {
    const Colour rows(colour / 3, ring);
    const Colour runs(colour % 3, ceil_div(sorted.bin_columns, run));
    const Index tasks = Index{sorted.bin_rows} / ring * rows.count * runs.count;
    cpu::parallel_for(workers, tasks, [&](Index task, int /*worker*/) {
      const auto [layer, row, piece] = unravel(task, rows.count, runs.count);
      const int bin_row = static_cast<int>(layer) * ring + rows[row];
      const int first = runs[piece] * run;
      for (int column = first; column < std::min(first + run, sorted.bin_columns); ++column) {
        spreader.spread_bin(bin_row * sorted.bin_columns + column);
      }
    });
  }
}

void CpuKernels::interpolate(Context& context, const Gridding& job, const Taps& taps) const {
  constexpr Index length = 2048;
  const auto run = loops().interpolate;
  cpu::parallel_for(
      context.threads(), ceil_div(job.sorted.count, length), [&](Index task, int /*worker*/) {
        run(job, taps, task * length, std::min(job.sorted.count, (task + 1) * length));
      });
}

}  // namespace diatile::detail::fourier
