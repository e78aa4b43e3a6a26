#include "ops/lstsq/model.hpp"

#include "core/arena.hpp"
#include "core/dispatch.hpp"
#include "diatile/copy.hpp"

namespace diatile::detail::lstsq {
namespace {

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

// Of all slabs and ranks: for the columns of x, then those of y, then the weights.
std::vector<Range<double>> survey_all(const Runner& runner, const Sources& whole) {
  std::vector<Range<double>> all(whole.x.columns + whole.y.columns + whole.weights.columns);
  runner.rows.for_each_slab([&](const Problem& slab, Index /*first*/) {
    const Sources sources(slab);
    const auto own = survey(runner, {sources.x, sources.y, sources.weights}, sources.weights);
    for (std::size_t i = 0; i < all.size(); ++i) all[i].merge(own[i]);
  });
  return runner.merged(all);
}

template <class Column>
Index first_bad_row_of_all(const Runner& runner, const Column& column_of, bool may_be_negative) {
  Index found = runner.rows.count();
  runner.rows.for_each_slab([&](const Problem& slab, Index first) {
    if (found < first) return;
    const Index row = first_bad_row(runner.context, column_of(slab), may_be_negative);
    if (row < slab.x.extent(0)) found = first + row;
  });
  merge_values(runner.team, std::span(&found, 1),
               [](Index& least, Index other) { least = std::min(least, other); });
  return found;
}

LstsqSummary find_fault(const Runner& runner, const Problem& problem,
                        std::span<const Range<double>> ranges) {
  if (problem.weights && (std::isnan(ranges.back().counted) || ranges.back().most_negative > 0)) {
    const auto weights_of = [](const Problem& slab) { return slab.weights.value(); };
    return {LstsqStatus::bad_weight, first_bad_row_of_all(runner, weights_of, false)};
  }
  const Index x_columns = problem.x.extent(1);
  for (Index i = 0; i < x_columns + problem.y.extent(1); ++i) {
    if (!std::isnan(ranges[i].counted)) continue;
    const bool in_x = i < x_columns;
    const Index column = in_x ? i : i - x_columns;
    const auto column_of = [&](const Problem& slab) {
      return (in_x ? slab.x : slab.y).selected(1, column);
    };
    return {in_x ? LstsqStatus::x_not_finite : LstsqStatus::y_not_finite,
            first_bad_row_of_all(runner, column_of, true), column};
  }
  return {};
}

// The scale itself must be a normal number.
Index exponent_for(const Range<double>& range) {
  return range.largest == 0 ? 0 : std::clamp(std::ilogb(range.largest) + 1, -1000, 1000);
}

}  // namespace

Model::Model(const Runner& runner, const Problem& problem)
    : Sources(problem),
      type(problem.dtype()),
      parts(type.is_complex() ? 2 : 1),
      coefficients(count_coefficients(problem.x.shape(), problem.options)),
      has_ones(problem.options.intercept || problem.options.degree),
      powers(problem.options.degree.value_or(1)) {
  const std::vector<Range<double>> ranges = survey_all(runner, *this);
  fault = find_fault(runner, problem, ranges);
  if (fault.status != LstsqStatus::ok) return;
  counted_rows = problem.weights ? static_cast<Index>(ranges.back().counted) : runner.rows.count();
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
