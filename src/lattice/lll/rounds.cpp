#include "lattice/lll/rounds.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cpu/threads.hpp"
#include "lattice/lll/dense.hpp"

namespace diatile::detail::lattice {
namespace {

// Blocks overlap by half in alternate rounds, and that half must cover the depth.
Index block_width(Index rows, const Conditions& conditions) {
  constexpr Index most = 64;
  return std::max<Index>(even_piece(rows, most, padding), round_up(2 * conditions.depth, padding));
}

// Reduces `size` rows of a triangle in place. The block then holds the transform.
BlockOutcome reduce_block(Block& block, double* triangle, Index pitch, bool wants_rotation,
                          std::span<const Index> shifts, const Conditions& conditions) {
  const int n = static_cast<int>(shifts.size());
  block.reset(n, n, wants_rotation);
  for (int i = 0; i < n; ++i) {
    std::copy_n(triangle + i * pitch, i + 1, block.rows[i]);
    block.rows[i][block.carried_at + i] = 1;
    if (i > 0 && shifts[i] != shifts[i - 1]) block.barriers |= Pairs{1} << (i - 1);
  }
  const BlockOutcome outcome = kernels().reduce(block, conditions.aim(), conditions.depth);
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

// Rounding can undo progress, so work ends once a few fresh triangles in a row show none.
class Patience {
 public:
  explicit Patience(const Lower& lower)
      : potential_(potential_of(lower.logs)), doubt_(lower.doubt) {}

  [[nodiscard]] bool is_tried() const { return failures_ > 0; }

  bool lasts(const Lower& lower) {
    const double potential = potential_of(lower.logs);
    if (potential < potential_ - 0x1p-16) {
      potential_ = potential;
    } else if (!(lower.doubt < doubt_ - 1)) {
      return ++failures_ < 4 && lower.doubt < HUGE_VAL;
    }
    doubt_ = lower.doubt;
    failures_ = 0;
    return lower.doubt < HUGE_VAL;
  }

 private:
  double potential_, doubt_;
  int failures_ = 0;
};

class RoundRunner {
 public:
  RoundRunner(const Job& job, Lower& lower, const Exact& rows)
      : job_(job),
        lower_(lower),
        n_(lower.size()),
        width_(block_width(n_, job.conditions)),
        dense_(job.dense(n_), job.host, lower, width_, rows),
        blocks_(job.host.threads()),
        logs_(lower.logs),
        first_excess_(excess_of(logs_)) {}

  Rounds run() {
    Patience patience(lower_);
    // A round leaves its own blocks reduced, so one that swaps nothing has seen the last pairs.
    bool is_finished = false;
    for (bool others_are_reduced = false; !is_finished;) {
      const Index before = swaps_;
      const bool is_sound = run_round();
      is_finished = is_sound && others_are_reduced && swaps_ == before;
      others_are_reduced = is_sound;
      if (is_finished || (is_sound && loss_ < allowed_loss_)) continue;
      refresh(patience.is_tried());
      if (!patience.lasts(lower_)) break;
    }
    dense_.finish();
    return {swaps_, is_finished};
  }

 private:
  // How far the triangle had drifted from the rows tells how long the next may be used.
  void refresh(bool needs_host) {
    dense_.refresh(needs_host);
    double drift = 0x1p-53;
    for (Index i = 0; i < n_; ++i) drift = std::max(drift, std::abs(lower_.logs[i] - logs_[i]));
    const double spare = std::clamp(lower_.doubt - 48, -8.0, -4.0) - std::log2(drift);
    allowed_loss_ = std::max(std::min(allowed_loss_, loss_) + std::clamp(spare, -8.0, 4.0), 16.0);
    logs_ = lower_.logs;
    loss_ = worst_loss_ = 0;
    swaps_ = 0;
  }

  // False if the triangle no longer goes with the rows.
  bool run_round() {
    pieces_.clear();
    for (Index first = -(round_++ % 2) * width_ / 2; first < n_; first += width_) {
      const Index row = std::max<Index>(first, 0);
      pieces_.push_back({row, std::min(first + width_, n_) - row});
    }
    const std::vector<double> before = logs_;
    dense_.fetch(pieces_);
    cpu::parallel_for(job_.host.threads(), std::ssize(pieces_),
                      [&](Index index, int worker) { reduce_piece(index, blocks_.get(worker)); });
    dense_.update(pieces_);
    if (job_.progress && first_excess_ > 0) job_.report(1 - excess_of(logs_) / first_excess_);
    // A round's errors are about as large as its multiples. Later rounds magnify them by the fall
    // of the profile across the rows that they mix.
    double mixed = 0;
    for (const auto& [first, size, outcome] : pieces_) {
      if (outcome.is_stalled) return false;
      if (outcome.swaps > 0)
        mixed = std::max(mixed, descent_of({&before[first], &before[first] + size}) / 2);
      swaps_ += outcome.swaps;
    }
    const double bits = std::log2(1 + dense_.reduce_off_diagonal());
    worst_loss_ = std::max(worst_loss_, bits);
    loss_ = std::min(std::max(bits, loss_) + mixed, worst_loss_ + lower_.descent);
    return bits < 40 &&
           std::ranges::none_of(pieces_, [](const Piece& piece) { return piece.outcome.is_tired; });
  }

  void reduce_piece(Index index, Block& block) {
    Piece& piece = pieces_[index];
    const auto shifts = std::span(lower_.shifts).subspan(piece.first, piece.size);
    piece.outcome = reduce_block(block, dense_.staged(Dense::triangle, index), width_, true, shifts,
                                 job_.conditions);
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
  double loss_ = 0, worst_loss_ = 0;  // In bits: all told, and of any one round.
  Index round_ = 0, swaps_ = 0;
  double allowed_loss_ = 30;
};

}  // namespace

Rounds reduce_in_rounds(const Job& job, Lower& lower, const Exact& rows) {
  const Index n = lower.size();
  if (lower.doubt == HUGE_VAL) return {};
  if (n > (job.forced_method == "lll-device" ? block_width(n, job.conditions) : Block::most_rows))
    return RoundRunner(job, lower, rows).run();
  Block block;
  for (Patience patience(lower);;) {
    const BlockOutcome outcome = reduce_block(block, lower.entries[0], lower.entries.pitch(), false,
                                              lower.shifts, job.conditions);
    if (outcome.is_changed) {
      Padded transform(n, n);
      copy_transform(block, transform[0], transform.pitch());
      rows.apply(Digits::of_transform(transform, lower.shifts));
    }
    if (!outcome.is_stalled && !outcome.is_tired) return {outcome.swaps, true};
    lower = rows.factor();
    if (!patience.lasts(lower)) return {};
  }
}

}  // namespace diatile::detail::lattice
