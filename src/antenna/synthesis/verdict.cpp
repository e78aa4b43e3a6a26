#include "antenna/synthesis/verdict.hpp"

#include <fmt/core.h>

namespace diatile::detail::antenna {
namespace {

void add_levels(Synthesis& result, const Problem& problem, const Scan& scan) {
  for (const auto& [site, level, ratio] : scan.worst) {
    const Limit& limit = problem.limits[site.limit];
    const MaskRegion& region = limit.zone.region();
    const Reading reading{angles_of(site.at), decibels(level)};
    std::optional<double> as_sidelobe;
    if (limit.scale == of_sidelobes) {
      as_sidelobe = decibels(ratio);
    } else {
      result.margins.push_back(
          {fmt::format("the {} limit of {}", limit.is_lower ? "lower" : "upper", limit.zone.name()),
           reading, -decibels(ratio)});
      if (!problem.has_sidelobes && !region.lower_db && region.upper_db <= -3) {
        as_sidelobe = reading.level_db;
      }
    }
    if (as_sidelobe <= result.sidelobe_db) continue;
    result.sidelobe_db = as_sidelobe;
    result.sidelobe_at = reading.at;
  }
}

void add_nulls(Synthesis& result, Context& context, const Problem& problem) {
  const Model& model = result.antenna.model();
  std::vector<double> levels(problem.nulls.size());
  Field(context, model).levels(problem.nulls, least_fourier_tolerance_c128, levels);
  for (std::size_t k = 0; k < levels.size(); ++k) {
    const double level = decibels(std::max(levels[k] * model.scale, 1e-16));
    result.margins.push_back({fmt::format("null {}", k + 1),
                              {angles_of(problem.nulls[k]), level},
                              decibels(least_useful_ratio) - level});
  }
}

void add_hardware(Synthesis& result, const Bench& bench, const Weights& found) {
  result.efficiency = bench.subspace.efficiency(found);
  const double least = bench.options.min_efficiency.value_or(0);
  if (result.efficiency < least * (1 - 1e-8)) {
    result.margins.push_back(
        {"the least efficiency", {result.steer, 0}, decibels(result.efficiency / least) / 2});
  }
  const auto [weakest, strongest] =
      std::ranges::minmax(result.antenna.weights(), {}, [](Phasor z) { return std::abs(z); });
  result.amplitude_range_db = decibels(std::abs(strongest) / std::abs(weakest));
}

void add_bound(Synthesis& result, const Bench& bench, const Solution& solution) {
  const Problem& problem = bench.problem;
  const Standing& standing = solution.best.scan.standing;
  result.is_optimal = problem.limits.empty() && bench.rounds == 0;
  if (problem.has_sidelobes && standing.fixed() > 1) {
    if (const auto ratio = bound_on_fixed_limits(bench)) result.margin_bound_db = -decibels(*ratio);
    return;
  }
  if (solution.bound == 0) return;
  const double reached = problem.has_sidelobes ? standing.sidelobes : standing.fixed();
  result.is_optimal = std::log(reached / solution.bound) <= bench.gap();
  // Between the sites a flat phase may stray a little, and gain by it.
  const double bound =
      bench.options.flat_phase ? std::min(solution.bound, reached) : solution.bound;
  if (problem.has_sidelobes) {
    result.bound_db = decibels(bound);
  } else {
    result.margin_bound_db = -decibels(bound);
  }
}

std::string superdirective_note(const Synthesis& result, const Bench& bench,
                                const Finding& finding) {
  std::string note = fmt::format(
      "the weights are superdirective: their efficiency is {:.2g}{}, so small errors will spoil "
      "the pattern; set a least efficiency",
      result.efficiency,
      result.efficiency < 2 * least_efficiency ? ", the least that is tried" : "");
  if (!finding.modest || !bench.problem.has_sidelobes) return note;
  const Standing& standing = finding.modest->scan.standing;
  if (standing.fixed() > 1) return note;
  return note + fmt::format(": {:.2g} allows sidelobes of {:.2f} dB",
                            bench.subspace.efficiency(finding.modest->weights),
                            decibels(standing.sidelobes));
}

void add_notes(Synthesis& result, const Bench& bench, const Finding& finding) {
  const Problem& problem = bench.problem;
  const Candidate& best = finding.solution.best;
  const auto note = [&](bool applies, std::string text) {
    if (applies) result.notes.push_back(std::move(text));
  };
  note(finding.is_cut_short,
       fmt::format("the search stopped at its limit of {:g} s; more time may do better",
                   bench.options.max_seconds));
  note(!problem.limits.empty() && best.merit < std::log(least_useful_ratio),
       problem.has_sidelobes
           ? "the search ends at sidelobes of -120 dB, though lower ones may exist"
           : "the search ends at a margin of 120 dB");
  const bool has_limit = bench.options.min_efficiency.has_value();
  note(result.margin_bound_db && *result.margin_bound_db < 0,
       fmt::format("no weights {}can meet this mask", bench.options.flat_phase ? "of flat phase "
                                                      : has_limit ? "of this efficiency "
                                                                  : ""));
  note(bench.options.flat_phase && finding.is_restricted,
       "with these limits on the weights, the beam's phase is only drawn toward flat");
  note(
      best.scan.standing.lower > 1e3,
      "a lower limit reaches a direction in which the elements radiate next to nothing, or a null");
  note(bench.scanner().samples().has_gaps,
       "the limits hold only where the element's pattern is known");
  note(field_parts(problem.model) == 2 && !problem.is_shaped,
       "the beam has the one polarisation in which the array has the most gain");
  note(result.sidelobe_db > decibels(problem.highest_level()) - 1,
       "a sidelobe is about as high as the beam. If it is a grating lobe, the beam's mirror image "
       "or the cone round a near-straight line, no weights can lower it: leave it out with a mask. "
       "If it is on the beam's edge, widen the main lobe");
  note(!problem.is_shaped && !has_limit && !bench.options.phase_only &&
           result.efficiency < superdirective_efficiency,
       superdirective_note(result, bench, finding));
  note(problem.is_shaped && result.meets_mask() &&
           magnitude(best.weights) > 3 * problem.highest_level(),
       "the weights are superdirective: they are larger than the beam that they make, so small "
       "errors will spoil the pattern; set a least efficiency or an amplitude range");
  const bool is_convex = !problem.is_shaped || bench.options.flat_phase;
  note(is_convex && !result.is_optimal && result.notes.empty() && result.meets_mask() &&
           !finding.is_restricted,
       "the search stopped gaining before it came within the gap of a bound; a least efficiency "
       "makes the bound easier to prove");
}

}  // namespace

void add_verdict(Synthesis& result, const Bench& bench, const Finding& finding) {
  const Candidate& best = finding.solution.best;
  add_levels(result, bench.problem, best.scan);
  add_nulls(result, bench.context, bench.problem);
  add_hardware(result, bench, best.weights);
  std::ranges::sort(result.margins, {},
                    [](const Margin& margin) { return std::tie(margin.margin_db, margin.limit); });
  result.rounds = bench.rounds;
  add_bound(result, bench, finding.solution);
  add_notes(result, bench, finding);
}

}  // namespace diatile::detail::antenna
