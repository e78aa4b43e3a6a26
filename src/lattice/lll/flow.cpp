#include "lattice/lll/flow.hpp"

#include <algorithm>
#include <cmath>

#include "core/operation.hpp"
#include "lattice/lll/rounds.hpp"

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
  Flow(const Job& job, Index n, Index length, int care)
      : job_(job),
        quiet_{job.host,
               job.device,
               {n > Block::most_rows ? 0.95 : 0.7, 0.51, 1},
               nullptr,
               job.forced_method},
        n_(n),
        margin_(32 + n / 8 + Index{16} * care),
        length_(length),
        most_doubt_(34 - 6 * care) {}

  void run(Lattice& lattice) {
    const Index m = lattice.rows.columns();
    Digits weights = Digits::identity(n_);
    weights.raise(0, n_, length_);
    // Most rows settle at once, or when t reaches 0. Past that, spans double up to Hadamard's
    // bound.
    const Index most = (length_ + margin_) * (std::min(n_, m) + 2);
    for (Index span = 64; time_ < most; span *= 2) {
      const Sizes sizes{lattice.rows.row_bits(0, m), weights.row_bits(0, weights.columns())};
      if (is_settled(sizes)) return;
      const Index left = length_ + 2 * margin_ - time_;
      if (left > 0 && (span > 64 || span > left)) span = left;
      const Index end = time_ + span;
      if (const auto transform = advance(rounded(lattice.rows, m, weights, 0, sizes, span), span)) {
        lattice.apply(job_.host, *transform);
        const Digits whole = multiply(job_.host, *transform, weights);
        const Index width = whole.columns();
        weights =
            rounded(whole, 0, whole, 0, {lattice.rows.row_bits(0, m), whole.row_bits(0, width)}, 0)
                .rows;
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

  // [first columns of `moving` | last columns of `fixed`], with the bits of each row that matter
  // while the former grow by `span` bits.
  [[nodiscard]] Top rounded(const Digits& moving, Index end_moving, const Digits& fixed,
                            Index first_fixed, const Sizes& sizes, Index span) const {
    // Rows of about one size share a power, which keeps the transforms' digits few.
    constexpr Index spread = 40;
    std::vector<Index> powers(n_);
    Index lowest = INT64_MAX;
    for (Index i = n_ - 1; i >= 0; --i) {
      if (sizes.of(i) != Digits::no_bits) lowest = std::min(lowest, sizes.of(i));
      powers[i] = lowest == INT64_MAX ? 0 : lowest - margin_;
    }
    for (Index i = 1; i < n_; ++i) {
      if (powers[i] < powers[i - 1] + spread + n_ / 8)
        powers[i] = std::min(powers[i], powers[i - 1]);
    }
    Top top{Digits(n_)};
    top.rows.set_powers(powers, {});
    top.rows.append_rounded(moving, 0, end_moving, -span);
    top.moving = top.rows.columns();
    top.rows.append_rounded(fixed, first_fixed, fixed.columns(), 0);
    return top;
  }

  [[nodiscard]] Top rounded(const Top& top, const Sizes& sizes, Index span) const {
    return rounded(top.rows, top.moving, top.rows, top.moving, sizes, span);
  }

  // The transform that keeps the rows reduced while their moving columns grow by `span` bits.
  std::optional<Digits> advance(Top top, Index span) {  // NOLINT(misc-no-recursion)
    const bool is_short = span <= 64 || top.moving * span / digit_bits <= 8 * n_;
    return is_short ? in_steps(top, span) : in_halves(top, span);
  }

  std::optional<Digits> in_halves(Top& top, Index span) {         // NOLINT(misc-no-recursion)
    const auto half = [&](Index bits) -> std::optional<Digits> {  // NOLINT(misc-no-recursion)
      const Index end = time_ + bits;
      const Sizes sizes = sizes_of(top);
      std::optional<Digits> transform;
      if (!is_settled(sizes)) {
        transform = advance(rounded(top, sizes, bits), bits);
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
    std::optional<Digits> transform;
    const Exact rows{[&](const Digits& step) {
                       top.rows = multiply(job_.host, step, top.rows);
                       transform = transform ? multiply(job_.host, step, *transform) : step;
                     },
                     [&] { return factor(top.rows); }};
    for (Index left = span; left > 0;) {
      Operation::poll();
      const Index taken = take_step(top, left, rows);
      left -= taken;
      time_ += taken;
      job_.report(static_cast<double>(time_) / static_cast<double>(length_ + 2 * margin_));
      if (left == 0) break;
      const Sizes sizes = sizes_of(top);
      if (is_settled(sizes)) break;
      const std::span<const Index> powers = top.rows.row_powers();
      if (powers.front() != powers.back()) top = rounded(top, sizes, left);
    }
    return transform;
  }

  // As far as f64 can follow, up to `most` bits. Returns how far that was.
  Index take_step(Top& top, Index most, const Exact& rows) {
    constexpr Index least_step = 8;
    constexpr Index precise_step = 24;
    Index step = std::min(needs_precision_ ? precise_step : step_, most);
    top.rows.raise(0, top.moving, step);
    Lower lower = factor(top.rows);
    while (!needs_precision_) {
      const double spare = most_doubt_ - std::max(lower.doubt, lower.descent);
      step_ = std::clamp<Index>(step + std::lround(std::max(spare, -12.0)), least_step,
                                static_cast<Index>(most_doubt_) - 4);
      if (spare > -4) break;
      needs_precision_ = step <= least_step && n_ > Block::most_rows;
      if (step <= least_step && !needs_precision_) break;
      top.rows.raise(0, top.moving, std::min(step_, step) - step);
      step = std::min(step_, step);
      lower = factor(top.rows);
    }
    reduce_in_rounds(quiet_, lower, rows);
    return step;
  }

  [[nodiscard]] Lower factor(const Digits& rows) const {
    if (!needs_precision_) return Lower::of(job_.host, rows);
    const Index least = std::ranges::min(rows.row_powers()) + std::ranges::min(rows.powers());
    return Lower::of(
        Precise(job_, rows.levelled(least).integers(), false, 53, static_cast<double>(margin_)));
  }

  const Job& job_;
  // The conditions on the way are loose, since the next step undoes fine work. With many rows,
  // though, that would leave the profile too steep for f64.
  Job quiet_;
  Index n_, margin_;
  Index length_;  // The bits of the longest entry.
  double most_doubt_;
  Index time_ = 0, step_ = 16;
  bool needs_precision_ = job_.forced_method == "lll-precise";
};

}  // namespace

void flow(const Job& job, Lattice& lattice, int care) {
  const Index length = std::ranges::max(lattice.rows.row_bits(0, lattice.rows.columns()));
  Flow(job, lattice.rows.rows(), length, care).run(lattice);
}

}  // namespace diatile::detail::lattice
