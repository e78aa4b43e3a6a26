#include "ops/mp/product/survey.hpp"

#include <algorithm>

#include "diatile/adb.hpp"
#include "ops/mp/elementwise.hpp"
#include "ops/mp/run.hpp"

namespace diatile::detail::big {
namespace {

class Surveyor {
 public:
  Surveyor(Context& context, const Multiplication& problem)
      : context_(context), problem_(problem), costs_(context, problem) {}

  [[nodiscard]] const Costs& costs() const { return costs_; }

  [[nodiscard]] double direct_cost(const Survey& survey, double entries) const {
    return costs_.direct(entries, std::min<Index>(survey.left_span, problem_.left.type.bits()),
                         std::min<Index>(survey.right_span, problem_.right.type.bits()));
  }

  // Cutting an operand off at this width costs 2 roundoffs of a sum that is covered.
  [[nodiscard]] Index width_for(int guard) const { return problem_.c.type.bits() + guard - 1; }

  [[nodiscard]] double residue_cost(const Survey& survey, Index width) const {
    return costs_.residues(std::min(survey.left_span, width), std::min(survey.right_span, width));
  }

  // The plan that cuts nothing off. It has misses, so far uncounted, if an entry is not finite.
  Survey measure(const Owned& shifts) {
    const Grid& c = problem_.c;
    const Index left_rows = c.count * c.rows;
    const Owned both(context_, extremes_type, 1, left_rows + c.count * c.columns, 1);
    Survey survey{{{problem_.left, shifts.grid(), 1},
                   dense_grid(both.data, extremes_type, c.count, c.rows, 1)},
                  {{problem_.right, shifts.grid(), -1},
                   dense_grid(both.at({0, left_rows, 0}), extremes_type, c.count, c.columns, 1)}};
    survey.memory = {shifts, both};
    for (const Side& side : {survey.left, survey.right}) {
      run(context_, FindExtremes{side.numbers, side.extremes.at<Extremes>({})});
    }
    const std::vector rows = downloaded<Extremes>(context_, both);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      Index& span = i < left_rows ? survey.left_span : survey.right_span;
      span = std::max(span, rows[i].span());
      if (rows[i].not_finite > 0) survey.misses = 1;
    }
    survey.left.width = survey.left_span;
    survey.right.width = survey.right_span;
    survey.seconds = costs_.residues(survey.left_span, survey.right_span);
    return survey;
  }

  // Weighs more primes against more entries left to the direct method.
  void choose_widths(Survey& survey) {
    constexpr int few_bits = 32;
    const bool is_short = std::max(survey.left_span, survey.right_span) <= width_for(few_bits) &&
                          survey.seconds < 1.05 * residue_cost(survey, width_for(0));
    if (is_short && survey.misses == 0) return;

    const Misses misses = count_misses(survey);
    const bool is_finite = survey.misses == 0;
    survey.misses = is_finite ? 0 : misses.counts[Misses::choices];
    survey.seconds += direct_cost(survey, survey.misses);
    double missed = 0;
    for (int choice = Misses::choices - 1; choice >= 0; --choice) {
      missed += misses.counts[choice + 1];
      const int guard = Misses::guard(choice);
      const Index width = width_for(guard);
      const double seconds = residue_cost(survey, width) + direct_cost(survey, missed);
      if (!(seconds < survey.seconds)) continue;
      survey.left.width = std::min(survey.left_span, width);
      survey.right.width = std::min(survey.right_span, width);
      survey.coverage.least = std::ldexp(static_cast<double>(problem_.left.columns), -guard);
      survey.is_exact = false;
      survey.misses = missed;
      survey.seconds = seconds;
    }
    if (survey.is_exact && is_finite) survey.coverage = {};
  }

  // Powers of two that make column k of left as large as that of right. They cancel in each term.
  Owned balancing_shifts() {
    const std::vector left = extremes_of(context_, problem_.left.transposed());
    const std::vector right = extremes_of(context_, problem_.right.transposed());
    std::vector<Index> shifts(left.size());
    for (std::size_t k = 0; k < shifts.size(); ++k) {
      if (left[k].span() > 0 && right[k].span() > 0) shifts[k] = (right[k].top - left[k].top) / 2;
    }
    return uploaded(context_, shifts, problem_.c.count, 1, problem_.left.columns);
  }

 private:
  static constexpr DType extremes_type{Kind::signed_integer, sizeof(Extremes)};

  Owned magnitudes(const Side& side) {
    Owned sizes(context_, f64, side.numbers.grid);
    run(context_, Magnitudes{side, sizes.at<double>({})});
    return sizes;
  }

  Misses count_misses(Survey& survey) {
    const Device device = context_.device();
    const Owned sums(context_, f64, problem_.c);
    const Owned left = magnitudes(survey.left);
    const Owned right = magnitudes(survey.right);
    adb(context_, left.view(device), std::nullopt, right.transposed().view(device),
        sums.view(device));
    const Owned rows(context_, {Kind::signed_integer, sizeof(Misses)}, sums.count, sums.rows, 1);
    run(context_,
        CountMisses{problem_, survey.left, survey.right, sums.grid(), rows.at<Misses>({})});
    survey.coverage.sums = sums.grid();
    survey.memory.push_back(sums);
    Misses total;
    for (const Misses& row : downloaded<Misses>(context_, rows)) total.merge(row);
    return total;
  }

  Context& context_;
  const Multiplication& problem_;
  Costs costs_;
};

}  // namespace

std::optional<Survey> survey(Context& context, const Multiplication& problem, bool insists) {
  Surveyor surveyor(context, problem);
  const Costs& costs = surveyor.costs();
  const auto bits_of = [&](const Grid& grid) {
    return std::min(grid.type.bits(), problem.c.type.bits());
  };
  const Index left_bits = bits_of(problem.left);
  const Index right_bits = bits_of(problem.right);
  if (!insists && costs.direct(costs.entries(), left_bits, right_bits) <
                      costs.residues(left_bits, right_bits)) {
    return std::nullopt;
  }
  Survey best = surveyor.measure({});
  const double direct = insists ? HUGE_VAL : surveyor.direct_cost(best, costs.entries());
  const double at_best = surveyor.residue_cost(best, surveyor.width_for(0));
  if (!(at_best < direct)) return std::nullopt;
  surveyor.choose_widths(best);
  if (best.seconds > 1.5 * at_best) {
    Survey balanced = surveyor.measure(surveyor.balancing_shifts());
    surveyor.choose_widths(balanced);
    if (balanced.seconds < best.seconds) best = std::move(balanced);
  }
  return best.seconds < direct ? std::optional(std::move(best)) : std::nullopt;
}

}  // namespace diatile::detail::big
