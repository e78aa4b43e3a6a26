// Shares a sum among threads, in tasks that fix the order of its terms.
#include <algorithm>
#include <vector>

#include "core/arithmetic.hpp"
#include "cpu/threads.hpp"
#include "diatile/detail/summation.hpp"

namespace diatile::detail::summation {
namespace {

Range piece(Index index, int length, Index total) {
  return {index * length, static_cast<int>(std::min<Index>(length, total - index * length))};
}

// The totals of a block of points.
class Totals {
 public:
  Totals(int sums, int points)
      : points_(points),
        totals_(static_cast<std::size_t>(sums) * cpu_block_points),
        staged_(totals_.size()) {}

  /// Adds what `fill` leaves in sums that start at zero.
  template <class Fill>
  void add(Fill&& fill) {
    std::ranges::fill(staged_, 0);
    fill(staged_.data());
    for_each([&](std::size_t i) { totals_[i].add(staged_[i]); });
  }

  const std::vector<double>& values() {
    for_each([&](std::size_t i) { staged_[i] = totals_[i].value(); });
    return staged_;
  }

 private:
  template <class Body>
  void for_each(Body&& body) {
    for (std::size_t row = 0; row < totals_.size(); row += cpu_block_points) {
      for (int point = 0; point < points_; ++point) body(row + point);
    }
  }

  int points_;
  std::vector<Total> totals_;
  std::vector<double> staged_;
};

}  // namespace

void sum_on_cpu(Context& context, const Sizes& sizes,
                const std::function<void(Range, Range, double*)>& add,
                const std::function<void(Range, const double*)>& store) {
  const Index blocks = ceil_div(sizes.points, cpu_block_points);
  if (blocks == 0) return;
  const Index steps = ceil_div(sizes.terms, cpu_block_terms);
  // Below this many terms, waking threads takes longer than the sum.
  const bool is_small = static_cast<double>(sizes.points) * static_cast<double>(sizes.terms) < 2e4;
  const int workers = is_small ? 1 : context.threads();
  const Index slabs = std::max<Index>(std::min(ceil_div(4 * workers, blocks), steps), 1);
  std::vector<std::vector<double>> partial(slabs > 1 ? blocks * slabs : 0);

  cpu::parallel_for(workers, blocks * slabs, [&](Index task, int /*worker*/) {
    const Range points = piece(task / slabs, cpu_block_points, sizes.points);
    const Index slab = task % slabs;
    Totals totals(sizes.sums, points.count);
    for (Index step = steps * slab / slabs; step < steps * (slab + 1) / slabs; ++step) {
      cpu::checkpoint();
      totals.add(
          [&](double* sums) { add(points, piece(step, cpu_block_terms, sizes.terms), sums); });
    }
    if (slabs == 1) return store(points, totals.values().data());
    partial[task] = totals.values();
  });

  for (Index block = 0; slabs > 1 && block < blocks; ++block) {
    const Range points = piece(block, cpu_block_points, sizes.points);
    Totals totals(sizes.sums, points.count);
    for (Index slab = 0; slab < slabs; ++slab) {
      totals.add([&](double* sums) { std::ranges::copy(partial[block * slabs + slab], sums); });
    }
    store(points, totals.values().data());
  }
}

void for_ranges(Context& context, Index count, const std::function<void(Range)>& body) {
  cpu::parallel_for(context.threads(), ceil_div(count, range_length),
                    [&](Index task, int /*worker*/) { body(piece(task, range_length, count)); });
}

}  // namespace diatile::detail::summation
