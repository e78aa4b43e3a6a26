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

// A sum of many points and patches. Sums start afresh after at most a chunk's worth of points, and
// every 32 of those, which keeps their rounding small.
class PatchSum {
 public:
  explicit PatchSum(int rows) : rows_(rows) {}

  /// Where to add so many points, which are no more than a chunk.
  Patch* room_for(Index points) {
    if (counts_[0] + points > chunk_points) carry();
    if (counts_[0] == 0) levels_[0].clear(rows_);
    counts_[0] += points;
    return levels_.data();
  }

  void add_patch(const Patch& patch) {
    if (counts_[1] == 32) {
      add(levels_[1], 2);
      counts_[1] = 0;
    }
    add(patch, 1);
  }

  /// Null if nothing was added. The next sum starts from zero.
  const Patch* finish() {
    const Patch* total = nullptr;
    for (int level = 0; level < 3; ++level) {
      if (counts_[level] == 0) continue;
      if (total != nullptr) add(*total, level);
      total = &levels_[level];
    }
    counts_ = {};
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
    for (int i = 0; i < rows_ * Patch::pitch; ++i) total.parts[i] += part.parts[i];
  }

  int rows_;
  std::array<Index, 3> counts_{};
  std::array<Patch, 3> levels_;
};

class Spreader {
 public:
  Spreader(const Gridding& job, const Taps& taps, int workers)
      : job_(job),
        sorted_(job.sorted),
        taps_(taps),
        loops_(loops()),
        rows_(rows_reached(job, taps)),
        patches_(reinterpret_cast<Patch*>(job.sorted.patches)) {
    const Index sums = has_layers() ? Index{workers} * job.depths : 0;
    sums_.reserve(sums);
    for (Index i = 0; i < sums; ++i) sums_.emplace_back(rows_);
  }

  [[nodiscard]] bool has_layers() const { return job_.depths > 1; }

  /// Without layers, the chunks of a crowded bin are summed apart first, so that threads share it.
  [[nodiscard]] Index chunks() const { return has_layers() ? 0 : sorted_.count / chunk_points; }

  void spread_chunk(Index chunk) const {
    if (!sorted_.is_whole(chunk)) return;
    Patch* const patch = &patches_[chunk];
    patch->clear(rows_);
    loops_.spread(job_, taps_, chunk * chunk_points, (chunk + 1) * chunk_points, &patch);
  }

  void spread_bin(int bin) const {
    PatchSum sum(rows_);
    const auto [begin, head, tail, end] = sorted_.parts_of(bin);
    add_points(begin, head, {&sum});
    add_points(tail, end, {&sum});
    for (Index chunk = head / chunk_points; chunk < std::min(tail / chunk_points, chunks());
         ++chunk) {
      sum.add_patch(patches_[chunk]);
    }
    finish(sum, bin);
  }

  /// The bins at one place of some layers. Each takes the points of its own layer and, at greater
  /// depths, of the layers before. A point's windows are made once for all of them.
  void spread_stack(int place, int first_layer, int end_layer, int worker) {
    const int depths = job_.depths;
    const int in_layer = sorted_.layer_bin_rows() * sorted_.bin_columns;
    const int layers = sorted_.bin_rows / sorted_.layer_bin_rows();
    const auto sum_of = [&](int layer) { return &sums_[worker * depths + layer % depths]; };
    for (int source = first_layer - depths + 1; source < end_layer; ++source) {
      Sums sums{};
      for (int layer = std::max(source, first_layer); layer < std::min(source + depths, end_layer);
           ++layer) {
        sums[layer - source] = sum_of(layer);
      }
      const int bin = (source + depths * layers) % layers * in_layer + place;
      const auto [begin, head, tail, end] = sorted_.parts_of(bin);
      add_points(begin, end, sums);
      if (source >= first_layer) finish(*sum_of(source), bin);
    }
  }

 private:
  using Sums = std::array<PatchSum*, widest>;  // For each depth, or null.

  void add_points(Index first, Index end, const Sums& sums) const {
    for (; first < end; first += chunk_points) {
      const Index count = std::min<Index>(end - first, chunk_points);
      std::array<Patch*, widest> patches{};
      for (int depth = 0; depth < job_.depths; ++depth) {
        if (sums[depth] != nullptr) patches[depth] = sums[depth]->room_for(count);
      }
      loops_.spread(job_, taps_, first, first + count, patches.data());
    }
  }

  void finish(PatchSum& sum, int bin) const {
    if (const Patch* total = sum.finish()) loops_.add_patch(job_, taps_, bin, *total);
  }

  const Gridding& job_;
  const Sorted& sorted_;
  const Taps& taps_;
  Loops loops_;
  int rows_;
  Patch* patches_;
  std::vector<PatchSum> sums_;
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
  const int workers = std::max(workers_for(context, sorted.count), 1);
  Spreader spreader(job, taps, workers);
  cpu::parallel_for(workers, spreader.chunks(),
                    [&](Index chunk, int /*worker*/) { spreader.spread_chunk(chunk); });

  // A task is a run of bins in one row, through a stack of layers. It also writes to the next run,
  // and to the row below.
  const int flat_run = sorted.bin_rows >= 64 ? sorted.bin_columns : sorted.is_line ? 256 : 8;
  const int run = spreader.has_layers() ? 1 : flat_run;
  const int ring = sorted.layer_bin_rows();
  const int layers = sorted.bin_rows / ring;
  constexpr int stack = 16;
  for (int colour = 0; colour < 9; ++colour) {
    const Colour rows(colour / 3, ring);
    const Colour runs(colour % 3, ceil_div(sorted.bin_columns, run));
    const Index tasks = Index{ceil_div(layers, stack)} * rows.count * runs.count;
    cpu::parallel_for(workers, tasks, [&](Index task, int worker) {
      const auto [level, row, piece] = unravel(task, rows.count, runs.count);
      const int first = runs[piece] * run;
      const int layer = static_cast<int>(level) * stack;
      for (int column = first; column < std::min(first + run, sorted.bin_columns); ++column) {
        const int place = rows[row] * sorted.bin_columns + column;
        if (spreader.has_layers()) {
          spreader.spread_stack(place, layer, std::min(layer + stack, layers), worker);
        } else {
          spreader.spread_bin(place);
        }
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
