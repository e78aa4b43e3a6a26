#include "ops/lstsq/model.hpp"

#include "core/arena.hpp"
#include "core/dispatch.hpp"
#include "diatile/copy.hpp"

namespace diatile::detail::lstsq {
namespace {

Source source_of(const std::optional<ConstView>& view, Index rows) {
  if (!view) return {nullptr, rows};
  const bool is_complex = view->dtype().is_complex();
  const Index parts = is_complex ? 2 : 1;
  const bool is_matrix = view->rank() == 2;
  return {view->data(),
          rows,
          is_matrix ? view->extent(1) : 1,
          parts * view->stride(0),
          is_matrix ? parts * view->stride(1) : 0,
          view->dtype().real_part() == f32,
          is_complex ? (view->is_conjugated() ? -1.0 : 1.0) : 0.0};
}

// The ranges of all of the sources' columns.
std::vector<Range<double>> survey(const Runner& runner, std::initializer_list<Source> sources,
                                  const Source& weights) {
  const Index slabs = ceil_div(weights.rows, runner.plan.slab_rows);
  std::vector<Range<double>> all;
  for (const Source& source : sources) {
    Range<double>* partial = nullptr;
    Range<double>* totals = nullptr;
    const auto memory = scratch(runner.context, [&](Arena& arena) {
      partial = arena.take<Range<double>>(slabs * source.columns);
      totals = arena.take<Range<double>>(source.columns);
    });
    runner.run(Survey{source, weights, runner.plan.slab_rows, partial});
    const auto own = runner.totals<Range<double>>({partial, slabs, source.columns, totals});
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

Index first_bad_row(Context& context, const ConstView& column, bool may_be_negative) {
  const Array host = copy_to(context, column, Device::cpu());
  return dispatch_floating(host.dtype(), [&]<class T>() -> Index {
    const T* const values = host.data<T>();
    return std::find_if(values, values + column.size(),
                        [&](const T& value) {
                          return !std::isfinite(std::real(value)) ||
                                 !std::isfinite(std::imag(value)) ||
                                 (!may_be_negative && std::real(value) < 0);
                        }) -
           values;
  });
}

LstsqSummary find_fault(Context& context, const Problem& problem,
                        std::span<const Range<double>> ranges) {
  if (problem.weights && (std::isnan(ranges.back().counted) || ranges.back().most_negative > 0)) {
    return {LstsqStatus::bad_weight, first_bad_row(context, *problem.weights, false)};
  }
  const Index x_columns = problem.x.extent(1);
  for (Index i = 0; i < x_columns + problem.y.extent(1); ++i) {
    if (!std::isnan(ranges[i].counted)) continue;
    const bool in_x = i < x_columns;
    const Index column = in_x ? i : i - x_columns;
    return {in_x ? LstsqStatus::x_not_finite : LstsqStatus::y_not_finite,
            first_bad_row(context, (in_x ? problem.x : problem.y).selected(1, column), true),
            column};
  }
  return {};
}

// The scale itself must be a normal number.
Index exponent_for(const Range<double>& range) {
  return range.largest == 0 ? 0 : std::clamp(std::ilogb(range.largest) + 1, -1000, 1000);
}

}  // namespace

Model::Model(const Runner& runner, const Problem& problem)
    : type(problem.x.dtype()),
      parts(type.is_complex() ? 2 : 1),
      coefficients(count_coefficients(problem.x.shape(), problem.options)),
      has_ones(problem.options.intercept || problem.options.degree),
      powers(problem.options.degree.value_or(1)),
      x(source_of(problem.x, problem.x.extent(0))),
      x_low(source_of(problem.x_low, x.rows)),
      y(source_of(problem.y, x.rows)),
      y_low(source_of(problem.y_low, x.rows)),
      weights(source_of(problem.weights, x.rows)) {
  const std::vector<Range<double>> ranges = survey(runner, {x, y, weights}, weights);
  fault = find_fault(runner.context, problem, ranges);
  if (fault.status != LstsqStatus::ok) return;
  counted_rows = problem.weights ? static_cast<Index>(ranges.back().counted) : x.rows;
  if (counted_rows < coefficients && problem.options.ridge == 0) {
    fault.status = LstsqStatus::too_few_rows;
    return;
  }

  if (has_ones) {
    coefficient_exponents.push_back(0);
    is_zero.push_back(counted_rows == 0);
  }
  for (Index i = 0; i < x.columns + y.columns; ++i) {
    const Index exponent = exponent_for(ranges[i]);
    scales.push_back(times_power_of_two(1, -exponent));
    if (i >= x.columns) {
      response_exponents.push_back(exponent);
      is_zero_response.push_back(ranges[i].largest == 0);
    }
    for (int power = 1; power <= powers && i < x.columns; ++power) {
      coefficient_exponents.push_back(power * exponent);
      is_zero.push_back(ranges[i].largest == 0);
    }
  }
  if (problem.weights) weight_exponent = exponent_for(ranges.back()) / 2 * 2;
  scales.push_back(times_power_of_two(1, -weight_exponent));
  for (Index j = 0; j < unknowns(); ++j) {
    const double ridge = has_ones && j < parts ? 0 : problem.options.ridge;
    ridges.push_back(
        times_power_of_two(ridge, -2 * coefficient_exponents[j / parts] - weight_exponent));
  }
}

}  // namespace diatile::detail::lstsq
