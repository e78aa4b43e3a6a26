#include "lattice/lll/reduce.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "lattice/lll/exact.hpp"
#include "lattice/lll/flow.hpp"
#include "lattice/lll/integers.hpp"
#include "lattice/lll/long_rows.hpp"
#include "lattice/lll/rounds.hpp"
#include "lattice/lll/small.hpp"
#include "lattice/lll/verdict.hpp"

namespace diatile::detail::lattice {
namespace {

// Of the 53 bits of f64, those that a triangle may lose and still guide the work, or end it.
constexpr double guiding_doubt = 46;
constexpr double ending_doubt = 36;

class Reducer {
 public:
  Reducer(const Job& job, const ConstView& basis, bool wants_transform)
      : job_(job), input_(basis), wants_transform_(wants_transform) {}

  Reduced run() {
    const Index n = input_.extent(0);
    const Index m = input_.extent(1);
    // Far more rows than columns are taken a few at a time.
    const Index room = m + std::max<Index>(m / 2, 16);
    for (Index next = 0; next < n;) {
      if (size() > m) lose_dependent_rows();
      const Index count = std::min(room - size(), n - next);
      take_rows(next, count);
      next += count;
    }
    Array rows = reduce();
    const Index rank = rows.shape()[0];
    if (!wants_transform_) return {below_zeros(std::move(rows)), std::nullopt, rank};
    relations_.push_back(lattice_.transform->integers());
    return {below_zeros(std::move(rows)), stacked(relations_), rank};
  }

 private:
  [[nodiscard]] Index size() const { return lattice_.rows.rows(); }
  [[nodiscard]] std::vector<Index> row_bits() const {
    return lattice_.rows.row_bits(0, lattice_.rows.columns());
  }
  [[nodiscard]] bool is_forced(std::string_view method) const {
    return job_.forced_method == method;
  }

  [[nodiscard]] bool is_proved() const {
    return !is_forced("lll-precise") && is_proved_reduced(lattice_.rows, job_.conditions);
  }

  void take_rows(Index first, Index count) {
    const auto add = [&](Digits& to, Digits rows) {
      to = first == 0 ? std::move(rows) : to.stacked_on(rows);
    };
    add(lattice_.rows, Digits::of_integers(input_.sliced(0, first, first + count)));
    if (wants_transform_) {
      if (first == 0) lattice_.transform.emplace();
      add(*lattice_.transform, Digits::unit_rows(first, count, input_.extent(0)));
    }
    set_aside_zero_rows();
  }

  void set_aside_zero_rows() {
    std::vector<Index> zero;
    std::vector<Index> kept;
    for (Index i = 0; const Index bits : row_bits()) {
      (bits == Digits::no_bits ? zero : kept).push_back(i++);
    }
    if (zero.empty()) return;
    lattice_.rows = lattice_.rows.picked(kept);
    if (!lattice_.transform) return;
    relations_.push_back(lattice_.transform->picked(zero).integers());
    lattice_.transform = lattice_.transform->picked(kept);
  }

  [[nodiscard]] Array below_zeros(Array rows) const {
    if (rows.shape() == input_.shape()) return rows;
    std::vector<Array> parts;
    parts.emplace_back(i64, Extents{input_.extent(0) - rows.shape()[0], input_.extent(1)});
    std::fill_n(parts[0].data<std::int64_t>(), parts[0].view().size(), 0);
    parts.push_back(std::move(rows));
    return stacked(parts);
  }

  void lose_dependent_rows() {
    if (!is_forced("lll-exact")) flow(job_.within(0, 0), lattice_);
    set_aside_zero_rows();
    if (size() > input_.extent(1)) resort_to_integers();
  }

  void resort_to_integers() {
    lattice_.apply(job_.host, reduce_exactly(job_, lattice_.rows.integers(), false));
    set_aside_zero_rows();
  }

  // Returns the rows that are not zero, once they have passed the check.
  Array reduce() {
    if (size() == 0) return lattice_.rows.integers();
    if (is_forced("lll-exact")) {
      resort_to_integers();
      return lattice_.rows.integers();
    }
    if (is_proved()) return lattice_.rows.integers();
    std::optional<Precise> precise;
    std::optional<Lower> lower = first_triangle(precise);
    if (lower && lower->looks_reduced(size(), job_.conditions)) {
      Array rows = lattice_.rows.integers();
      if (!precise) precise.emplace(job_, rows, false, check_accuracy, lower->doubt);
      if (judge(job_, rows, false, *precise).is_reduced()) return rows;
    }
    precise.reset();
    if (lower) return finish(job_.within(0, 0.95), in_better_order(std::move(*lower)));
    flow(job_.within(0, 0.9), lattice_);
    set_aside_zero_rows();
    return finish(job_.within(0.9, 0.98), refreshed(guiding_doubt));
  }

  // Nothing, unless reduction can start from it.
  std::optional<Lower> first_triangle(std::optional<Precise>& precise) const {
    const Index n = size();
    if (n > input_.extent(1) || is_forced("lll-flow")) return std::nullopt;
    Lower lower = Lower::of(job_.host, lattice_.rows);
    const bool is_precise = is_forced("lll-precise");
    if (std::max(lower.doubt, lower.descent) <= guiding_doubt && !is_precise) return lower;
    // With many rows, even a reduced basis is too ill conditioned for f64.
    const bool is_short = (n >= 256 || is_precise) && std::ranges::max(row_bits()) <= 64 + n / 8;
    if (!is_short && !(n >= 128 && lower.looks_reduced(96, job_.conditions))) return std::nullopt;
    precise.emplace(job_, lattice_.rows.integers(), false, 53, std::min(lower.doubt, 64.0));
    lower = Lower::of(*precise);
    const auto slope = static_cast<double>(n) / 14;
    if (lower.doubt > 30 + slope || lower.descent > 64 + slope) return std::nullopt;
    // A block must fit f64, however well the triangle is known.
    if (lower.steepest_descent(most_small_rows) > 50) return std::nullopt;
    return lower;
  }

  // The q-vectors of a q-ary basis often come last. With many rows, LLL would lose them in longer
  // ones on their way up.
  Lower in_better_order(Lower lower) {
    if (size() <= most_small_rows) return lower;
    const std::vector<Index> order = lower.short_rows_first();
    if (std::ranges::is_sorted(order)) return lower;
    Lattice other{lattice_.rows.picked(order)};
    if (lattice_.transform) other.transform = lattice_.transform->picked(order);
    std::swap(lattice_, other);
    std::optional<Precise> precise;
    std::optional<Lower> moved = first_triangle(precise);
    if (moved && potential_of(moved->logs) < potential_of(lower.logs)) return std::move(*moved);
    lattice_ = std::move(other);
    return lower;
  }

  [[nodiscard]] Lower refreshed(double most_doubt) const {
    Lower lower = Lower::of(job_.host, lattice_.rows);
    // Rows that are long and far from reduced would need a great many bits, and are left to `flow`.
    if (lower.doubt > guiding_doubt && size() < 128 && most_doubt > 0) return lower;
    if (lower.doubt <= most_doubt && !is_forced("lll-precise")) return lower;
    return Lower::of(
        Precise(job_, lattice_.rows.integers(), false, 44, std::min(lower.doubt, 64.0)));
  }

  Array finish(const Job& job, Lower lower) {
    constexpr int attempts = 6;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      for (int care = 1; care <= 2 && !polish(job, lower); ++care) {
        flow(job_.within(0, 0), lattice_, care);
        set_aside_zero_rows();
        lower = refreshed(guiding_doubt);
      }
      Array rows = lattice_.rows.integers();
      if (is_proved()) return rows;
      // Size reduction alone costs this much of the condition.
      const double doubt = lower.descent + 0.06 * static_cast<double>(size()) + 4;
      const Precise precise(job_, rows, false, check_accuracy, doubt + lower.height / 2);
      const LllVerdict verdict = judge(job_, rows, false, precise);
      if (verdict.is_reduced()) return rows;
      if (attempt > 0 && is_near_tie(verdict, job_.conditions)) break;
      if (verdict.fault == LllVerdict::Fault::size) {
        const Index accuracy = ((2 * precise.largest_mu_bits() + 64) << attempt) + size() / 8;
        lattice_.apply(job_.host, Precise(job_, rows, false, accuracy).size_reduction());
        rows = lattice_.rows.integers();
        if (judge(job_, rows, false).is_reduced()) return rows;
      }
      lower = refreshed(0);
    }
    resort_to_integers();
    return lattice_.rows.integers();
  }

  // Reduces until a fresh triangle finds nothing to swap, and then size-reduces. False if f64
  // cannot.
  bool polish(const Job& job, Lower& lower) {
    // With this little to lose, the triangle is still good after the work.
    constexpr double safe_doubt = 22;
    const Exact rows{[&](const Digits& step) { lattice_.apply(job.host, step); },
                     [&] { return refreshed(guiding_doubt); }, &lattice_};
    for (int pass = 0; pass < 8; ++pass) {
      const Rounds rounds = reduce_in_rounds(job, lower, rows);
      const bool is_sound = rounds.swaps == 0 ? pass > 0 || lower.doubt <= ending_doubt
                                              : lower.doubt + lower.descent <= safe_doubt;
      if (!rounds.is_finished) return false;
      if (is_sound) break;
      lower = refreshed(ending_doubt);
    }
    if (lower.doubt == HUGE_VAL) return false;
    if (lower.has_gaps()) {
      size_reduce_across_gaps(lower);
    } else if (size() > most_small_rows) {
      const Padded transform = lower.size_reduction(job.host.threads());
      lattice_.apply(job.host, Digits::of_transform(transform, lower.shifts));
    }
    return true;
  }

  // The rows are well conditioned, so bits far below the shortest b* cannot matter. Coefficients
  // may be as large as the profile is high, but are often small.
  void size_reduce_across_gaps(const Lower& lower) {
    const Index spare = 64 + size() / 8;
    const Index power = std::lround(std::ranges::min(lower.logs) - 2 * lower.height) - spare;
    const Array top = lattice_.rows.levelled(std::max<Index>(power, 0)).integers();
    const double doubt = lower.height / 2 + lower.descent;
    Precise precise(job_, top, false, 2 * spare, doubt);
    if (const Index bits = precise.largest_mu_bits(); 2 * bits > spare) {
      precise = Precise(job_, top, false, 2 * bits + spare, doubt);
    }
    lattice_.apply(job_.host, precise.size_reduction());
  }

  const Job& job_;
  ConstView input_;
  bool wants_transform_;
  Lattice lattice_{Digits()};
  std::vector<Array> relations_;  // The rows of the transform that gave zero rows.
};

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): each level has entries of half of the length.
Reduced reduce_basis(const Job& job, const ConstView& basis, bool wants_transform) {
  const std::optional<RowsByLength> split = split_by_length(basis, job.conditions);
  if (!split) return Reducer(job, basis, wants_transform).run();
  const Reduced shorts =
      reduce_basis(job.within(0, 0.5), picked_rows(basis, split->short_rows), wants_transform);
  const Reduced start = shorten_long_rows(job.host, basis, *split, shorts);
  Reduced result = Reducer(job.within(0.5, 1), start.basis, wants_transform).run();
  if (result.transform && start.transform) {
    result.transform = multiply(job.host, Digits::of_integers(*result.transform),
                                Digits::of_integers(*start.transform))
                           .integers();
  }
  return result;
}

}  // namespace diatile::detail::lattice
