// The host chooses each pivot from the sizes of a column or two. A panel's columns are brought up
// to date only when they are looked at, and the rest of the matrix by one product for each panel.
#include "ops/ldl/pivots.hpp"
#include "ops/mp/elementwise.hpp"
#include "ops/mp/factor/factors.hpp"
#include "ops/mp/factor/logs.hpp"
#include "ops/mp/factor/passes.hpp"
#include "ops/mp/product/multiply.hpp"
#include "ops/mp/run.hpp"

namespace diatile::detail::big {
namespace {

class PivotedFactoring {
 public:
  PivotedFactoring(Context& context, const Grid& k, const std::vector<double>& scales,
                   const Factors& factors)
      : context_(context),
        scales_(scales),
        factors_(factors),
        n_(k.rows),
        width_(context.device().is_cuda() ? 12 : 32),
        rest_(context, k.type, k),
        panel_(context, k.type, 1, n_, width_ + 1) {
    assign(context, rest_, k);
  }

  void run_all() {
    while (next_ < n_) {
      start_ = next_;
      while (next_ < n_ && next_ - start_ < width_) take(choose_pivot());
      const Index left = n_ - next_;
      const Grid rest = rest_.block(next_, left, next_, left);
      subtract_product(context_, rest, factors_.lower.block(next_, left, start_, next_ - start_),
                       panel_.block(next_, left, 0, next_ - start_), lower_band);
      mirror(context_, rest);
    }
  }

 private:
  // Base-2 logarithms, after scaling.
  struct Column {
    Index index;
    double diagonal = log_of_zero, largest = log_of_zero;
    Index largest_row = -1;

    // Past 2¹⁰⁰ times the unit, the rule needs only the ratio of the two.
    [[nodiscard]] ldl::ColumnSizes in_units_of(double unit) const {
      const double shift = std::max(unit, std::max(diagonal, largest) - 100);
      return {std::exp2(diagonal - shift), std::exp2(largest - shift)};
    }
  };

  // The rows that are left of the panel's columns for the next pivot.
  [[nodiscard]] Grid slots(Index first, Index count) const {
    return panel_.block(next_, n_ - next_, next_ - start_ + first, count);
  }

  Column look_at(Index index, Index slot) {
    const Index left = n_ - next_;
    const Grid values = slots(slot, 1);
    assign(context_, values, rest_.block(next_, left, index, 1));
    subtract_product(context_, values, factors_.lower.block(next_, left, start_, next_ - start_),
                     panel_.block(index, 1, 0, next_ - start_));
    const std::vector<Size> sizes = sizes_of(context_, values);
    Column column{index};
    for (Index row = next_; row < n_; ++row) {
      const double size =
          sizes[row - next_].log - scales_[factors_.order[row]] - scales_[factors_.order[index]];
      if (row == index) {
        column.diagonal = size;
      } else if (size > column.largest) {
        column.largest = size;
        column.largest_row = row;
      }
    }
    return column;
  }

  // Moves it into place, with its columns in the slots, and returns its size.
  Index choose_pivot() {
    Column first = look_at(next_, 0);
    while (std::isfinite(first.largest) &&
           !ldl::stands_alone(first.in_units_of(first.largest), 0)) {
      const Column second = look_at(first.largest_row, 1);
      const ldl::Choice choice =
          ldl::choose(first.in_units_of(first.largest), second.in_units_of(first.largest));
      if (choice == ldl::Choice::first) break;
      if (choice == ldl::Choice::both) {
        exchange(next_, first.index);
        exchange(next_ + 1, second.index == next_ ? first.index : second.index);
        return 2;
      }
      assign(context_, slots(0, 1), slots(1, 1));
      first = second;
      if (choice == ldl::Choice::second) break;
    }
    exchange(next_, first.index);
    return 1;
  }

  void exchange(Index one, Index other) {
    if (one == other) return;
    std::swap(factors_.order[one], factors_.order[other]);
    const Grid rest = rest_.column_range(next_, n_ - next_);
    const Grid turned = rest_.transposed().column_range(next_, n_ - next_);
    for (const Grid& grid : {rest, turned, panel_.column_range(0, next_ - start_ + 2),
                             factors_.lower.column_range(0, next_)}) {
      run(context_, SwapRows{grid, one, other});
    }
  }

  void take(Index size) {
    const Grid columns = slots(0, size);
    const Grid diagonal = factors_.diagonal.column_range(next_, size);
    const Grid subdiagonal = size == 2 ? factors_.subdiagonal.column_range(next_, 2) : Grid{};
    assign(context_, diagonal, columns.diagonal());
    if (size == 2) assign(context_, subdiagonal.column_range(0, 1), columns.block(1, 1, 0, 1));
    const Index left = n_ - next_ - size;
    run(context_, DivideByPivots{factors_.lower.block(next_ + size, left, next_, size),
                                 columns.row_range(size, left), diagonal, subdiagonal});
    next_ += size;
  }

  Context& context_;
  const std::vector<double>& scales_;
  const Factors& factors_;
  Index n_, width_;
  Owned rest_;   // K, less the panels before this one. Both triangles are kept.
  Owned panel_;  // The panel's columns of L·D.
  Index start_ = 0, next_ = 0;
};

}  // namespace

void factor_with_pivots(Context& context, const Grid& k, const std::vector<double>& scales,
                        const Factors& factors) {
  PivotedFactoring(context, k, scales, factors).run_all();
}

}  // namespace diatile::detail::big
