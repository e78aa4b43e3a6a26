#include "lattice/lll/rounds.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cpu/threads.hpp"
#include "lattice/lll/dense.hpp"
#include "lattice/lll/tune.hpp"

namespace diatile::detail::lattice {
namespace {

// Blocks overlap by half in alternate rounds, and that half must cover the depth.
Index block_width(Index rows, const Conditions& conditions) {
  const auto most = static_cast<Index>(TUNE(width, 64));
  return std::max<Index>(even_piece(rows, most, padding), round_up(2 * conditions.depth, padding));
}

// Reduces `size` rows of a triangle in place. The block then holds the transform.
BlockOutcome reduce_block(Block& block, double* triangle, Index pitch, bool wants_rotation,
                          std::span<const Index> shifts, double delta, int depth) {
  const int n = static_cast<int>(shifts.size());
  block.reset(n, n, wants_rotation);
  for (int i = 0; i < n; ++i) {
    std::copy_n(triangle + i * pitch, i + 1, block.rows[i]);
    block.rows[i][block.carried_at + i] = 1;
    if (i > 0 && shifts[i] != shifts[i - 1]) block.barriers |= Pairs{1} << (i - 1);
  }
  const BlockOutcome outcome = kernels().reduce(block, delta, depth);
  for (int i = 0; i < n; ++i) std::copy_n(block.rows[i], i + 1, triangle + i * pitch);
  return outcome;
}

void copy_transform(const Block& block, double* to, Index pitch) {
  for (int i = 0; i < block.n; ++i) {
    std::copy_n(block.rows[i] + block.carried_at, block.n, to + i * pitch);
  }
}

void invert(const Block& block, double* inverse, Index pitch) {
  const Kernels& kernel = kernels();
  for (int i = 0; i < block.n; ++i) {
    double* const row = inverse + i * pitch;
    std::fill_n(row, pitch, 0.0);
    const double reciprocal = row[i] = 1 / block.rows[i][i];
    for (int j = 0; j < i; ++j) {
      kernel.add_multiple(row, -block.rows[i][j] * reciprocal, inverse + j * pitch,
                          round_up(j + 1, padding));
    }
  }
}

// How far a profile stands above the slope that LLL reaches, summed over its prefixes.
double excess_of(std::span<const double> logs) {
  const auto n = static_cast<double>(logs.size());
  const double mean = std::reduce(logs.begin(), logs.end()) / n;
  double prefix = 0;
  double excess = 0;
  for (double k = 0; const double log : logs) {
    ++k;
    prefix += log - mean;
    excess += std::max(prefix - 0.028 * k * (n - k), 0.0);
  }
  return excess;
}

class RoundRunner {
 public:
  RoundRunner(const Job& job, Lower& lower, Lattice& lattice)
      : job_(job),
        lower_(lower),
        n_(lower.size()),
        width_(block_width(n_, job.conditions)),
        dense_(job.dense(n_), job.host, lower, width_, lattice),
        blocks_(job.host.threads()),
        logs_(lower.logs),
        first_excess_(excess_of(logs_)) {}

  Rounds run() {
    const double weak = TUNE(weak, 0.8);
    if (job_.conditions.delta > weak) converge(weak, 1);
    converge(job_.conditions.aim(), job_.conditions.depth);
    if (!is_stalled_ && growth_ > 0) is_stalled_ = !dense_.reduce_off_diagonal(pieces_);
    dense_.flush();
    dense_.store(lower_);
    return {swaps_, !must_stop()};
  }

 private:
  [[nodiscard]] bool must_stop() const { return is_stalled_ || dense_.has_overflowed(); }

  void converge(double delta, int depth) {
    const Index r0 = round_;
    // A round leaves its own blocks reduced, so one that swaps nothing has seen the last pairs.
    for (bool is_first = true; !must_stop(); is_first = false) {
      const Index before = swaps_;
      run_round(delta, depth);
      if (swaps_ == before && !is_first) break;
    }
    TRACE("  delta %.3f rounds %ld swaps %ld seysen %d stalled %d over %d\n", delta, round_ - r0, swaps_, seysens_, is_stalled_, dense_.has_overflowed());
  }
  int seysens_ = 0;

  void run_round(double delta, int depth) {
    pieces_.clear();
    for (Index first = -(round_++ % 2) * width_ / 2; first < n_; first += width_) {
      const Index row = std::max<Index>(first, 0);
      pieces_.push_back({row, std::min(first + width_, n_) - row});
    }
    dense_.fetch(pieces_);
    cpu::parallel_for(job_.host.threads(), std::ssize(pieces_), [&](Index index, int worker) {
      reduce_piece(index, blocks_.get(worker), delta, depth);
    });
    double peak = 0;
    for (const Piece& piece : pieces_) {
      swaps_ += piece.outcome.swaps;
      is_stalled_ |= piece.outcome.is_stalled;
      peak = std::max(peak, piece.outcome.peak);
    }
    dense_.update(pieces_);
    growth_ += std::log2(peak) + 1;
    if (!is_stalled_ && (round_ == 1 || growth_ >= TUNE(lazy, 8))) {
      is_stalled_ = !dense_.reduce_off_diagonal(pieces_);
      growth_ = 0;
      ++seysens_;
    }
    if (job_.progress && first_excess_ > 0) job_.report(1 - excess_of(logs_) / first_excess_);
  }

  void reduce_piece(Index index, Block& block, double delta, int depth) {
    Piece& piece = pieces_[index];
    const auto shifts = std::span(lower_.shifts).subspan(piece.first, piece.size);
    piece.outcome = reduce_block(block, dense_.staged(Dense::triangle, index), width_, true, shifts,
                                 delta, depth);
    invert(block, dense_.staged(Dense::inverse, index), width_);
    if (!piece.outcome.is_changed) return;
    copy_transform(block, dense_.staged(Dense::transform, index), width_);
    for (int i = 0; i < block.n; ++i) {
      std::copy_n(block.rotation[i], block.n, dense_.staged(Dense::rotation, index) + i * width_);
      logs_[piece.first + i] =
          std::log2(std::abs(block.rows[i][i])) + static_cast<double>(shifts[i]);
    }
  }

  const Job& job_;
  Lower& lower_;
  Index n_, width_;
  Dense dense_;
  cpu::PerWorker<Block> blocks_;
  std::vector<Piece> pieces_;
  std::vector<double> logs_;
  double first_excess_;
  double growth_ = 0;  // log₂ of how much entries outside the blocks may have grown.
  Index round_ = 0, swaps_ = 0;
  bool is_stalled_ = false;
};

}  // namespace

bool is_one_block(Index rows, const Conditions& conditions) {
  return rows <= std::max<Index>(TUNE(single, 64), block_width(rows, conditions));
}

Rounds reduce_in_rounds(const Job& job, Lower& lower, Lattice& lattice) {
  const Index n = lower.size();
  if (!is_one_block(n, job.conditions)) return RoundRunner(job, lower, lattice).run();
  Block block;
  const BlockOutcome outcome =
      reduce_block(block, lower.entries[0], lower.entries.pitch(), false, lower.shifts,
                   job.conditions.aim(), job.conditions.depth);
  if (outcome.is_changed) {
    Padded transform(n, n);
    copy_transform(block, transform[0], transform.pitch());
    lattice.apply(job.host, Digits::of_transform(transform, lower.shifts));
  }
  return {outcome.swaps, !outcome.is_stalled};
}

}  // namespace diatile::detail::lattice
