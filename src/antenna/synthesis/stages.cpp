#include "antenna/synthesis/stages.hpp"

#include "antenna/synthesis/interior.hpp"
#include "antenna/synthesis/phase_states.hpp"
#include "antenna/synthesis/rounds.hpp"
#include "antenna/synthesis/starts.hpp"
#include "core/fail.hpp"

namespace diatile::detail::antenna {
namespace {

constexpr const char* free_stage = "any weights";

// Runs a few rounds from each start, as far as a share of the time allows, and finishes the best.
Candidate best_of_starts(Bench& bench, const std::string& stage, const Hardware& hardware,
                         const std::function<Weights(int)>& start) {
  constexpr int most_starts = 8, rounds_in_a_heat = 20;
  const double allowed = bench.seconds + std::min(2.0, (bench.deadline - bench.seconds) / 4);
  std::unique_ptr<Rounds> leader;
  for (int k = 0; k == 0 || (k < most_starts && bench.seconds < allowed); ++k) {
    auto rounds = std::make_unique<Rounds>(bench, stage, hardware, start(k));
    rounds->run(rounds_in_a_heat);
    if (k == 0 || rounds->solution().best.merit < leader->solution().best.merit) {
      leader = std::move(rounds);
    }
  }
  bench.newton.forget();
  leader->run();
  return leader->solution().best;
}

// The interior path is sure, but forms a matrix at each step. Where that is slow, sums alone get a
// share of its time first, which is enough if a limit on the efficiency binds.
Solution solve_convex(Bench& bench, const Hardware& hardware, const Weights& start) {
  const double path_seconds = InteriorPath::seconds(bench);
  Solution solution;
  const auto take = [&](const Solution& other) {
    solution.bound = std::max(solution.bound, other.bound);
    solution.take(other.best);
  };
  if (path_seconds > 2 || bench.context.backend().forced_method == "sums") {
    Rounds rounds(bench, free_stage, hardware, start);
    rounds.go_without_newton();
    const bool is_last = bench.seconds + path_seconds > bench.deadline ||
                         bench.context.backend().forced_method == "sums";
    rounds.run_until(is_last ? bench.deadline : bench.seconds + path_seconds / 3);
    take(rounds.solution());
    if (is_last || bench.is_enough(solution)) return solution;
  }
  take(InteriorPath(bench, hardware, start).run(free_stage));
  if (bench.problem.has_sidelobes && solution.best.scan.standing.fixed() > 1) {
    // The path has no use for limits that cannot be met, but penalties come as near as they can.
    Rounds rounds(bench, free_stage, hardware, start);
    rounds.run();
    take(rounds.solution());
  }
  return solution;
}

// Penalties find a good phase for the beam. With that fixed the problem is convex, and its optimum
// gives a better phase.
Solution solve_free_phase(Bench& bench, const Hardware& hardware) {
  Solution solution{best_of_starts(bench, free_stage, hardware,
                                   [&](int number) { return shaped_start(bench, number, false); })};
  const double each = InteriorPath::seconds(bench);
  const double allowed = std::min(bench.deadline, bench.seconds + each + 5);
  for (int pass = 0; pass < 8 && bench.seconds + each <= allowed; ++pass) {
    const Candidate before = solution.best;
    solution.take(
        InteriorPath(bench, hardware, before.weights, before.weights).run(free_stage).best);
    if (before.merit - solution.best.merit < bench.gap()) break;
  }
  return solution;
}

double length_at(const Subspace& subspace, double efficiency) {
  return 1 / (std::sqrt(efficiency) * magnitude(subspace.matched()));
}

// Sets the limit on the weights' length, too.
Solution solve_free(Bench& bench, Hardware& hardware) {
  const Problem& problem = bench.problem;
  if (problem.is_shaped) {
    const Weights start = flat_start(bench);
    hardware.most_length = magnitude(start) / std::sqrt(least_efficiency);
    return bench.options.flat_phase ? solve_convex(bench, hardware, start)
                                    : solve_free_phase(bench, hardware);
  }
  const Weights& start = bench.subspace.origin();
  const double least = bench.options.min_efficiency.value_or(least_efficiency);
  const double most = bench.subspace.efficiency(start);
  hardware.most_length = length_at(bench.subspace, least);
  if (most < least * (1 - 1e-12)) {
    fail("the nulls leave an efficiency of at most {:.3g}, which is under {:g}", most, least);
  }
  if (!problem.limits.empty() && most > least * (1 + 1e-12)) {
    return solve_convex(bench, hardware, start);
  }
  Scan scan;
  Solution only{bench.judge(start, hardware, {1, 1, 1}, scan)};
  bench.confirms(only, hardware);
  const Standing& standing = only.best.scan.standing;
  only.bound = problem.has_sidelobes ? standing.sidelobes : standing.fixed();
  return only;
}

// A dense array can spend most of its efficiency on a trifle. If it has, this finds weights that
// keep half.
std::optional<Candidate> modest_weights(Bench& bench, const Candidate& best, Hardware& modest) {
  const Subspace& subspace = bench.subspace;
  if (bench.problem.is_shaped || bench.is_out_of_time()) return {};
  const double most = subspace.efficiency(subspace.origin());
  if (subspace.efficiency(best.weights) >= superdirective_efficiency * most) return {};
  modest.most_length = length_at(subspace, most / 2);
  bench.gap_share /= 2;
  Candidate found = solve_convex(bench, modest, subspace.origin()).best;
  bench.gap_share *= 2;
  return found;
}

bool suits(const Bench& bench, const Hardware& hardware, const Weights& weights) {
  if (bench.subspace.efficiency(weights) < hardware.least_taper_efficiency) return false;
  if (hardware.profile.empty()) return true;
  const auto [least, most] =
      std::ranges::minmax(weights, {}, [](Phasor z) { return magnitude(z); });
  return !bench.options.phase_only && magnitude(least) >= hardware.least_share * magnitude(most);
}

Candidate limit_amplitudes(Bench& bench, const Hardware& hardware, const Weights& start) {
  const std::string stage = bench.options.phase_only ? "phases alone" : "limited amplitudes";
  Solution found{best_of_starts(bench, stage, hardware, [&](int number) {
    // Many weights make the same shaped beam, and those in hand may be among the least even.
    const bool is_fresh = bench.problem.is_shaped && !bench.options.flat_phase && number % 4 != 1;
    return dithered(bench, hardware, is_fresh ? shaped_start(bench, number, true) : start, number);
  })};
  // With little time, the search may not have made up for its dithering.
  if (found.take(Rounds(bench, stage, hardware, start).solution().best)) {
    bench.confirms(found, hardware);
  }
  return found.best;
}

}  // namespace

Finding solve_in_stages(Bench& bench, const std::vector<double>& amplitudes, int phase_bits) {
  const SynthesisOptions& options = bench.options;
  Hardware hardware;
  const bool has_range = options.phase_only || options.amplitude_range_db;
  const double least_evenness = bench.problem.is_shaped ? options.min_efficiency.value_or(0) : 0;
  const bool has_more = has_range || least_evenness > 0 || phase_bits > 0;
  bench.deadline = options.max_seconds / (has_more ? 3 : 1);
  // Phase-only weights end decibels from the bound.
  if (options.phase_only) bench.gap_share = std::max(1.0, 0.3 / options.gap_db);

  Finding finding{solve_free(bench, hardware)};
  Solution& solution = finding.solution;
  Hardware modest = hardware;
  finding.modest = modest_weights(bench, solution.best, modest);
  if (finding.modest && solution.bound > 0 &&
      Solution{*finding.modest, solution.bound}.gap() <= bench.gap()) {
    solution.best = *std::exchange(finding.modest, {});
  }
  Weights start = finding.modest.value_or(solution.best).weights;
  finding.is_cut_short = bench.is_out_of_time();
  bench.gap_share = 1;

  bench.deadline = options.max_seconds * (phase_bits > 0 ? 0.6 : 1);
  hardware.least_taper_efficiency = least_evenness;
  hardware.phases.assign(amplitudes.size(), 0);
  if (has_range) {
    hardware.least_share = from_decibels(-options.amplitude_range_db.value_or(0));
    hardware.profile = amplitudes;
  }
  if (!suits(bench, hardware, solution.best.weights)) {
    solution.best = limit_amplitudes(bench, hardware, start);
    finding.is_restricted = true;
    start = solution.best.weights;
    finding.modest.reset();
    finding.is_cut_short |= bench.is_out_of_time();
  }

  bench.deadline = options.max_seconds;
  if (phase_bits > 0) {
    hardware.profile = amplitudes;
    finding.is_restricted = true;
    // Rounding errors grow with the weights' length.
    if (finding.modest) hardware.aim_length = modest.most_length;
    solution.best = choose_states(bench, hardware, start, solution.best.weights, phase_bits);
    finding.modest.reset();
  }
  finding.is_cut_short |= bench.is_out_of_time();
  return finding;
}

std::optional<double> bound_on_fixed_limits(const Bench& bench) {
  Problem fixed = bench.problem;
  std::erase_if(fixed.limits, [](const Limit& limit) { return limit.scale == of_sidelobes; });
  fixed.has_sidelobes = false;
  const bool is_convex = !fixed.is_shaped || bench.options.flat_phase;
  if (!is_convex || std::ranges::all_of(fixed.limits, &Limit::is_lower)) return {};
  SynthesisOptions options = bench.options;
  options.progress = nullptr;
  Bench alone(bench.context, fixed, options);
  alone.seconds = bench.seconds;
  Hardware hardware;
  const double bound = alone.is_out_of_time() ? 0 : solve_free(alone, hardware).bound;
  return bound > 0 ? std::optional(bound) : std::nullopt;
}

}  // namespace diatile::detail::antenna
