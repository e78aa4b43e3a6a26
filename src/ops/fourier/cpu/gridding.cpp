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

// A sum of many points and patches. Sums start afresh every chunk's worth of points, and every 32
// of those, which keeps their rounding small.
class PatchSum {
 public:
  PatchSum(const Loops& loops, const Taps& taps, int rows)
      : loops_(loops), taps_(taps), rows_(rows) {}

  void add_points(const Gridding& job, Index first, Index end) {
    while (first < end) {
      if (counts_[0] == chunk_points) carry();
      if (counts_[0] == 0) levels_[0].clear(rows_);
      const Index count = std::min(end - first, chunk_points - counts_[0]);
      loops_.spread(job, taps_, first, first + count, levels_[0]);
      counts_[0] += count;
      first += count;
    }
  }

  void add_patch(const Patch& patch) {
    if (counts_[1] == 32) {
      add(levels_[1], 2);
      counts_[1] = 0;
    }
    add(patch, 1);
  }

  /// Null if nothing was added.
  const Patch* finish() {
    const Patch* total = nullptr;
    for (int level = 0; level < 3; ++level) {
      if (counts_[level] == 0) continue;
      if (total != nullptr) add(*total, level);
      total = &levels_[level];
    }
    return total;
  }

 private:
  void carry() {
    cpu::checkpoint();
    add_patch(levels_[0]);
    counts_[0] = 0;
  }

  void add(const Patch& part, int level) {
    Patch& total = levels_[level];
    if (counts_[level]++ == 0) total.clear(rows_);
    for (int i = 0; i < rows_ * Patch::side; ++i) total.re[i] += part.re[i];
    for (int i = 0; i < rows_ * Patch::side; ++i) total.im[i] += part.im[i];
  }

  const Loops& loops_;
  const Taps& taps_;
  int rows_;
  std::array<Index, 3> counts_{};
  std::array<Patch, 3> levels_;
};

// A bin takes the points of its own layer and, at greater depths, of the layers before.
class Spreader {
 public:
  Spreader(const Gridding& job, const Taps& taps)
      : jobs_(job.at_each_depth(taps)),
        sorted_(job.sorted),
        taps_(taps),
        loops_(loops()),
        rows_(rows_reached(job, taps)),
        patches_(reinterpret_cast<Patch*>(job.sorted.patches)) {}

  /// Without layers, the chunks of a crowded bin are summed apart first, so that threads share it.
  [[nodiscard]] Index chunks() const { return has_layers() ? 0 : sorted_.count / chunk_points; }

  void spread_chunk(Index chunk) const {
    if (!sorted_.is_whole(chunk)) return;
    patches_[chunk].clear(rows_);
    loops_.spread(jobs_[0], taps_, chunk * chunk_points, (chunk + 1) * chunk_points,
                  patches_[chunk]);
  }

  void spread_bin(int bin) const {
    PatchSum sum(loops_, taps_, rows_);
    int source = bin;
    for (const Gridding& job : jobs_) {
      const auto [begin, head, tail, end] = sorted_.parts_of(source);
      sum.add_points(job, begin, has_layers() ? tail : head);
      sum.add_points(job, tail, end);
      for (Index chunk = head / chunk_points; chunk < std::min(tail / chunk_points, chunks());
           ++chunk) {
        sum.add_patch(patches_[chunk]);
      }
      source -= sorted_.layer_bin_rows() * sorted_.bin_columns;
      if (source < 0) source += sorted_.bins();
    }
    if (const Patch* total = sum.finish()) loops_.add_patch(jobs_[0], taps_, bin, *total);
  }

 private:
  [[nodiscard]] bool has_layers() const { return jobs_.size() > 1; }

  std::vector<Gridding> jobs_;
  const Sorted& sorted_;
  const Taps& taps_;
  Loops loops_;
  int rows_;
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
  clear_bins(context, job);
  const Spreader spreader(job, taps);
  const int workers = workers_for(context, sorted.count);
  cpu::parallel_for(workers, spreader.chunks(),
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
  const std::vector<Gridding> parts = job.at_each_depth(taps);
  cpu::parallel_for(context.threads(), ceil_div(job.sorted.count, length),
                    [&](Index task, int /*worker*/) {
                      const Index end = std::min(job.sorted.count, (task + 1) * length);
                      for (const Gridding& part : parts) run(part, taps, task * length, end);
                    });
}

}  // namespace diatile::detail::fourier
