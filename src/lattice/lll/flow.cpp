#include "lattice/lll/flow.hpp"

#include <algorithm>
#include <cmath>

#include "core/operation.hpp"
#include "lattice/lll/rounds.hpp"
#include "lattice/lll/tune.hpp"

namespace diatile::detail::lattice {
namespace {

// The leading bits of [2^t·B | W]. The first `moving` columns are those of B.
struct Top {
  Digits rows;
  Index moving = 0;
};

struct Sizes {
  std::vector<Index> moving, fixed;

  [[nodiscard]] Index of(Index row) const { return std::max(moving[row], fixed[row]); }
};

Sizes sizes_of(const Top& top) {
  return {top.rows.row_bits(0, top.moving), top.rows.row_bits(top.moving, top.rows.columns())};
}

class Flow {
 public:
  Flow(const Job& job, Index n, Index length)
      : job_(job),
        quiet_{job.host, job.device, {TUNE(fdelta, 0.8), 0.51, 1}, nullptr, job.forced_method},
        n_(n),
        margin_(static_cast<Index>(TUNE(margin, 32)) + n / 8),
        length_(length) {}

  void run(Lattice& lattice) {
    const Index m = lattice.rows.columns();
    const std::vector<Index> no_drops(n_);
    Digits weights = Digits::identity(n_);
    weights.raise(0, n_, length_);
    // The end is seldom known, so spans double. Hadamard's bound limits it.
    const Index most = (length_ + margin_) * (std::min(n_, m) + 2);
    for (Index span = 64; time_ < most; span *= 2) {
      const Sizes sizes{lattice.rows.row_bits(0, m), weights.row_bits(0, weights.columns())};
      if (is_settled(sizes)) return;
      const Index left = length_ + 2 * margin_ - time_;
      if (left > 0 && span > left * 2 / 3) span = left;
      const Index end = time_ + span;
      if (const auto transform = advance(lattice.rows, m, weights, 0, sizes, span)) {
        lattice.apply(job_.host, *transform);
        const Digits whole = multiply(job_.host, *transform, weights);
        weights = Digits(n_);
        weights.append_cut(whole, 0, whole.columns(),
                           std::ranges::min(whole.row_bits(0, whole.columns())) - 2 * margin_,
                           no_drops);
      }
      weights.raise(0, weights.columns(), -span);
      time_ = end;
      if (span == left) span = 32;
    }
  }

 private:
  // Rows that stand still come first, and in the others the fixed part is lost in the moving one.
  [[nodiscard]] bool is_settled(const Sizes& sizes) const {
    Index i = 0;
    while (i < n_ && sizes.moving[i] == Digits::no_bits) ++i;
    while (i < n_ && sizes.moving[i] > sizes.fixed[i] + margin_ / 2) ++i;
    return i == n_;
  }

  // A gap that no row can cross within the span is as good as any wider one, and has fewer digits.
  [[nodiscard]] std::vector<Index> drops_for(const Sizes& sizes, Index span) const {
    std::vector<Index> lowest(n_ + 1, INT64_MAX);
    for (Index i = n_ - 1; i >= 0; --i) lowest[i] = std::min(lowest[i + 1], sizes.of(i));
    std::vector<Index> drops(n_);
    Index highest = sizes.of(0);
    for (Index i = 1; i < n_; ++i) {
      const Index spare = std::max<Index>(lowest[i] - highest - span - margin_, 0);
      drops[i] = drops[i - 1] + spare / digit_bits;
      highest = std::max(highest, sizes.of(i));
    }
    return drops;
  }

  // The transform that keeps [first columns of `moving` | last columns of `fixed`] reduced while
  // the former grow by `span` bits. It needs only that many of their bits, and fewer of the latter.
  // NOLINTNEXTLINE(misc-no-recursion)
  std::optional<Digits> advance(const Digits& moving, Index end_moving, const Digits& fixed,
                                Index first_fixed, const Sizes& sizes, Index span) {
    Index floor = INT64_MAX;
    for (Index i = 0; i < n_; ++i) floor = std::min(floor, sizes.of(i) - margin_);
    if (floor < Digits::no_bits) return std::nullopt;
    const std::vector<Index> drops = drops_for(sizes, span);
    Top top{Digits(n_)};
    top.rows.append_cut(moving, 0, end_moving, floor - span, drops);
    top.moving = top.rows.columns();
    top.rows.append_cut(fixed, first_fixed, fixed.columns(), floor, drops);
    const bool is_short = span <= 64 || top.moving * span / digit_bits <= TUNE(leaf, 6) * n_;
    std::optional<Digits> transform = is_short ? in_steps(top, span) : in_halves(top, span);
    return transform && drops.back() > 0 ? transform->conjugated(drops) : transform;
  }

  std::optional<Digits> in_halves(Top& top, Index span) {  // NOLINT(misc-no-recursion)
    const auto half = [&](Index bits) -> std::optional<Digits> {  // NOLINT(misc-no-recursion)
      const Index end = time_ + bits;
      const Sizes sizes = sizes_of(top);
      std::optional<Digits> transform;
      if (!is_settled(sizes)) {
        transform = advance(top.rows, top.moving, top.rows, top.moving, sizes, bits);
      }
      top.rows.raise(0, top.moving, bits);
      time_ = end;
      return transform;
    };
    std::optional<Digits> first = half(span / 2);
    if (first) top.rows = multiply(job_.host, *first, top.rows);
    std::optional<Digits> second = half(span - span / 2);
    if (first && second) return multiply(job_.host, *second, *first);
    return first ? std::move(first) : std::move(second);
  }

  std::optional<Digits> in_steps(Top& top, Index span) {
    Lattice lattice{std::move(top.rows), Digits::identity(n_)};
    for (Index left = span; left > 0;) {
      Operation::poll();
      const Index taken = take_step(lattice, top.moving, left);
      left -= taken;
      time_ += taken;
      job_.report(static_cast<double>(time_) / static_cast<double>(length_ + 2 * margin_));
      const Digits& rows = lattice.rows;
      if (is_settled({rows.row_bits(0, top.moving), rows.row_bits(top.moving, rows.columns())})) break;
    }
    return std::move(lattice.transform);
  }

  // As far as f64 can follow, up to `most` bits. Returns how far that was.
  Index take_step(Lattice& lattice, Index moving, Index most) {
    constexpr Index least_step = 8;
    constexpr Index precise_step = 24;
    const double most_doubt = TUNE(fdoubt, 38);
    Index step = std::min(needs_precision_ ? precise_step : step_, most);
    lattice.rows.raise(0, moving, step);
    Lower lower = factor(lattice.rows);
    while (!needs_precision_) {
      const double spare = most_doubt - std::max(lower.doubt, lower.descent);
      step_ = std::clamp<Index>(step + std::lround(std::max(spare, -12.0)), least_step,
                                static_cast<Index>(most_doubt) - 4);
      if (spare > -4) break;
      needs_precision_ = step <= least_step && n_ > Block::most_rows;
      if (step <= least_step && !needs_precision_) break;
      lattice.rows.raise(0, moving, std::min(step_, step) - step);
      step = std::min(step_, step);
      lower = factor(lattice.rows);
    }
    TRACE("t %ld step %ld doubt %.1f descent %.1f height %.1f planes %ld\n", time_, step, lower.doubt, lower.descent, lower.height, lattice.rows.start(lattice.rows.columns()));
    for (int attempt = 0; attempt < 4 && lower.doubt < HUGE_VAL; ++attempt) {
      if (reduce_in_rounds(quiet_, lower, lattice).is_finished) break;
      lower = factor(lattice.rows);
    }
    return step;
  }

  [[nodiscard]] Lower factor(const Digits& rows) const {
    if (!needs_precision_) return Lower::of(job_.host, rows);
    return Lower::of(Precise(job_, rows.integers(), false, 53, static_cast<double>(margin_)));
  }

  const Job& job_;
  Job quiet_;  // The conditions on the way are loose, since the next step undoes fine work.
  Index n_, margin_;
  Index length_;  // The bits of the longest entry.
  Index time_ = 0, step_ = 24;
  bool needs_precision_ = job_.forced_method == "lll-precise";
};

}  // namespace

void flow(const Job& job, Lattice& lattice) {
  const Index length = std::ranges::max(lattice.rows.row_bits(0, lattice.rows.columns()));
  Flow(job, lattice.rows.rows(), length).run(lattice);
}

}  // namespace diatile::detail::lattice
