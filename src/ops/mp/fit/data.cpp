#include "ops/mp/fit/data.hpp"

#include <algorithm>
#include <set>

#include "core/arithmetic.hpp"
#include "ops/mp/api.hpp"
#include "ops/mp/elementwise.hpp"
#include "ops/mp/product/multiply.hpp"

namespace diatile::detail::big {
namespace {

// So that wide copies of the rows stay small.
constexpr Index copy_bytes = 64 * mib;

Index rows_at_a_time(Index columns, DType type) {
  return std::max<Index>(copy_bytes / (std::max<Index>(columns, 1) * type.size), 256);
}

}  // namespace

// A copy of some rows, its weighted twin and their residues; what the scans keep of each row; and
// the matrices of the normal equations. The precision is not yet known.
double least_squares_bytes(Index rows, Index columns) {
  constexpr double for_a_number = 256;
  const auto m = static_cast<double>(rows), n = static_cast<double>(columns);
  return 10 * std::min<double>(copy_bytes, m * n * for_a_number) + 100 * m +
         16 * n * n * for_a_number;
}

FitData::FitData(Context& context, const ConstView& x, const ConstView& y,
                 const std::optional<ConstView>& weights, const LstsqOptions& options,
                 Index coefficients)
    : has_intercept(options.intercept || options.degree),
      context_(context),
      options_(options),
      coefficients_(coefficients),
      x_(only_matrix(x)),
      y_(only_matrix(y)),
      weights_(weights ? only_matrix(with_unit_axis(*weights, true)) : Grid{}) {
  fault = find_fault();
}

std::optional<Place> FitData::scan(const Grid& data, int times) {
  std::vector<double> least(data.columns, HUGE_VAL);
  std::vector<double> most(data.columns, -HUGE_VAL);
  const Index step = rows_at_a_time(data.columns + 2, data.type);
  for (Index first = 0; first < data.rows; first += step) {
    const Grid rows = data.row_range(first, std::min(step, data.rows - first));
    const std::vector<Size> sizes = sizes_of(context_, exact_floats(context_, rows));
    for (Index i = 0; i < rows.size(); ++i) {
      const Index column = i % data.columns;
      if (!(sizes[i].log < HUGE_VAL)) return Place{0, first + i / data.columns, column};
      if (sizes[i].log == -HUGE_VAL) continue;
      least[column] = std::min(least[column], sizes[i].log);
      most[column] = std::max(most[column], sizes[i].log);
    }
  }
  for (Index j = 0; j < data.columns; ++j) spread += times * std::max(most[j] - least[j], 0.0);
  return std::nullopt;
}

LstsqSummary FitData::find_fault() {
  if (const auto at = scan(x_, options_.degree.value_or(1))) {
    return {LstsqStatus::x_not_finite, at->row, at->column};
  }
  if (const auto at = scan(y_, 1)) {
    return {LstsqStatus::y_not_finite, at->row, at->column};
  }
  std::vector<bool> has_weight(x_.rows, true);
  if (weights_.size() > 0) {
    const std::vector<Size> sizes = sizes_of(context_, exact_floats(context_, weights_));
    scan(weights_.transposed(), 1);
    for (Index row = 0; row < x_.rows; ++row) {
      has_weight[row] = sizes[row].log != -HUGE_VAL;
      if (!(sizes[row].log < HUGE_VAL) || (has_weight[row] && sizes[row].sign < 0)) {
        return {LstsqStatus::bad_weight, row};
      }
    }
  }
  counted_rows = std::ranges::count(has_weight, true);
  if (options_.ridge > 0) {
    if (has_intercept && counted_rows == 0) return {LstsqStatus::rank_deficient, -1, 0};
    return {};
  }
  if (counted_rows < coefficients_) return {LstsqStatus::too_few_rows};
  const Index points = options_.degree ? count_distinct_points(has_weight) : coefficients_;
  return points < coefficients_ ? LstsqSummary{LstsqStatus::rank_deficient, -1, points}
                                : LstsqSummary{};
}

// It stops when there are enough.
Index FitData::count_distinct_points(const std::vector<bool>& has_weight) const {
  const Owned floats = exact_floats(context_, x_);
  const std::vector<Limb> words = downloaded<Limb>(context_, floats);
  const Index length = floats.limbs() + 1;
  std::set<std::vector<Limb>> points;
  for (Index row = 0; row < x_.rows && std::ssize(points) < coefficients_; ++row) {
    const Limb* const point = words.data() + row * length;
    if (!has_weight[row]) continue;
    points.emplace(point, limbs::load(point, floats.limbs()).is_zero() ? point : point + length);
  }
  return std::ssize(points);
}

void FitData::write_model(const Grid& x, const Grid& model) const {
  if (has_intercept) fill(context_, model.column_range(0, 1), 1);
  if (coefficients_ == (has_intercept ? 1 : 0)) return;
  assign(context_, model.column_range(has_intercept ? 1 : 0, x.columns), x);
  for (Index power = 2; options_.degree && power < coefficients_; ++power) {
    combine(context_, model.column_range(power, 1), model.column_range(power - 1, 1),
            Operator::multiply, model.column_range(1, 1));
  }
}

Owned FitData::gram(DType type) const {
  const Index n = coefficients_ + y_.columns;
  const DType wider = floats_of(type.limbs() + 1);
  const DType column_type = options_.degree ? wider : floats_of(x_.type.is_mp() ? x_.limbs() : 1);
  Owned sum(context_, wider, 1, n, n);
  fill(context_, sum, 0);
  const Index step = rows_at_a_time(n, wider);
  for (Index first = 0; first < x_.rows; first += step) {
    const Index rows = std::min(step, x_.rows - first);
    const Owned columns(context_, column_type, 1, n, rows);
    write_model(x_.row_range(first, rows), columns.row_range(0, coefficients_).transposed());
    assign(context_, columns.row_range(coefficients_, y_.columns).transposed(),
           y_.row_range(first, rows));
    const Owned left =
        weights_.size() == 0
            ? columns
            : weighted(context_, columns,
                       exact_floats(context_, weights_.column_range(first, rows)), wider.limbs());
    multiply(context_, {sum.grid(), left.grid(), columns.grid(), false, true, lower_band});
  }
  return sum;
}

}  // namespace diatile::detail::big
