#include "antenna/synthesis/stages.hpp"

#include <numeric>

#include "antenna/synthesis/tune.hpp"
#include "core/fail.hpp"

namespace diatile::detail::antenna {
namespace {

// From −1 to 1, and the same on every machine.
double scatter(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15U + seed * 0xd1b54a32d192ed03U;
  bits = (bits ^ bits >> 30U) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27U) * 0x94d049bb133111ebU;
  return static_cast<double>(bits >> 11U) * 0x1p-52 - 1;
}

// Weights that light every region with a lower limit, with the phase that `turns` gives.
template <class Turns>
Weights lighting(Bench& bench, const Turns& turns) {
  const Problem& problem = bench.problem;
  const int parts = field_parts(problem.model);
  std::vector<Vector3> directions;
  Weights wanted;
  for (const Site& site : bench.lattice) {
    const Limit& limit = problem.limits[site.limit];
    if (!limit.is_lower) continue;
    directions.push_back(site.at);
    wanted.insert(wanted.end(), parts, std::polar(limit.level_at(site.at), 2 * pi * turns(site.at)));
  }
  SteeringMatrix steering(bench.context, problem.model);
  steering.aim(directions, std::vector(directions.size(), 1.0), 1e-6);
  Weights weights, fields;
  steering.apply_adjoint(wanted, weights);
  bench.subspace.flatten(weights);
  steering.apply(weights, fields);
  if (!(magnitude(fields) > 0)) fail("no field can reach the regions that have a lower limit");
  return scaled(std::move(weights), magnitude(wanted) / magnitude(fields));
}

// Runs a few rounds from each start, as far as a share of the time allows, and finishes the best.
Candidate best_of_starts(Bench& bench, const std::string& stage, const Hardware& hardware,
                         int starts, const std::function<Weights(int)>& start) {
  const double allowed = bench.seconds + std::min(tune("MULTI", 2.0), bench.options.max_seconds / 10);
  std::unique_ptr<Rounds> leader;
  for (int k = 0; k < starts && (k == 0 || bench.seconds < allowed); ++k) {
    auto rounds = std::make_unique<Rounds>(bench, stage, hardware, bench.options.flat_phase, start(k));
    rounds->run(tune("HEAT", 20));
    if (!leader || rounds->best().merit < leader->best().merit) leader = std::move(rounds);
  }
  bench.newton.forget();
  leader->run();
  return leader->best();
}

// A symmetric start would stay symmetric, so these are lit from off the centre, or out of focus.
Weights shaped_start(Bench& bench, int number) {
  const Aperture& aperture = bench.problem.model.aperture;
  Vector3 middle{}, from{};
  double count = 0, radius = 1e-3;
  const auto for_each_lit = [&](const auto& visit) {
    for (const Site& site : bench.lattice) {
      if (bench.problem.limits[site.limit].is_lower) visit(site.at);
    }
  };
  for_each_lit([&](const Vector3& s) { middle = middle + 1 / ++count * (s - middle); });
  const auto apart = [&](const Vector3& s) {
    return std::hypot(aperture.widths[0] * dot(s - middle, aperture.axes[0]),
                      aperture.widths[1] * dot(s - middle, aperture.axes[1]),
                      aperture.widths[2] * dot(s - middle, aperture.axes[2]));
  };
  for_each_lit([&](const Vector3& s) { radius = std::max(radius, apart(s)); });
  for (int k = 0; k < 3; ++k) {
    const double shift = number == 0 ? 0.02 : number == 1 ? 0.2 : 0.25 * scatter(number, k);
    from = from + shift * aperture.widths[k] * aperture.axes[k];
  }
  const double blur = number == 0 ? 0.15 : number == 1 ? 0 : 0.1 + 0.1 * scatter(number, 3);
  return lighting(bench, [&](const Vector3& s) {
    return dot(from, s) + blur * std::pow(apart(s), 2) / radius;
  });
}

Solution solve_free(Bench& bench, Hardware& hardware) {
  const Problem& problem = bench.problem;
  const SynthesisOptions& options = bench.options;
  Weights start = bench.subspace.origin();
  if (problem.is_shaped) {
    start = lighting(bench, [](const Vector3& /*s*/) { return 0.0; });
    hardware.most_length = magnitude(start) / std::sqrt(least_efficiency);
  } else {
    const double efficiency = options.min_efficiency.value_or(least_efficiency);
    hardware.most_length = 1 / (std::sqrt(efficiency) * magnitude(bench.subspace.matched()));
    const double most = bench.subspace.efficiency(start);
    if (most < efficiency * (1 - 1e-12)) {
      fail("the nulls leave an efficiency of at most {:.3g}, which is under {:g}", most, efficiency);
    }
    if (problem.limits.empty() || most <= efficiency * (1 + 1e-12)) {
      Scan scan;
      Solution only{bench.judge(start, hardware, {1, 1, 1}, scan)};
      bench.confirms(only.best, hardware);
      only.bound = problem.has_sidelobes ? scan.standing.sidelobes : scan.standing.fixed();
      return only;
    }
  }
  if (problem.is_shaped && !options.flat_phase) {
    return {best_of_starts(bench, "any weights", hardware, tune("STARTS", 6),
                           [&](int number) { return shaped_start(bench, number); })};
  }
  Rounds rounds(bench, "any weights", hardware, options.flat_phase, start);
  rounds.run();
  return {rounds.best(), rounds.bound()};
}

bool suits(const Bench& bench, const Hardware& hardware, const Weights& weights) {
  if (bench.subspace.efficiency(weights) < hardware.least_taper_efficiency) return false;
  if (hardware.profile.empty()) return true;
  const auto [least, most] = std::ranges::minmax(weights, {}, [](Phasor z) { return magnitude(z); });
  return !bench.options.phase_only && magnitude(least) >= hardware.least_share * magnitude(most);
}

// Each weight that is too weak is turned aside instead, so that neighbours on average make up for it.
Weights dithered(const Bench& bench, const Hardware& hardware, Weights weights, int number) {
  const Subspace& subspace = bench.subspace;
  double top = 0;
  for (std::size_t m = 0; m < hardware.profile.size(); ++m) {
    top = std::max(top, magnitude(weights[m]) / hardware.profile[m]);
  }
  for (std::size_t m = 0; m < weights.size(); ++m) {
    const double least = hardware.profile.empty() ? 0 : tune("TOP", 0.7) * hardware.least_share * top * hardware.profile[m];
    const double size = magnitude(weights[m]);
    const double aside = size < least ? std::sqrt(least * least - size * size) : 0.05 * size;
    weights[m] += phase_of(weights[m]) * Phasor{0, std::copysign(aside, scatter(number, m))};
  }
  subspace.flatten(weights);
  add_scaled(weights, 1, subspace.origin());
  return weights;
}

// A share of the phases is fixed at a time, and the others then make up for their rounding.
Candidate fix_phases(Bench& bench, Hardware& hardware, const Weights& start, int bits) {
  const double states = std::ldexp(1, bits);
  Phasor alignment = 0;
  for (const Phasor z : start) alignment += std::polar(std::norm(z), states * std::arg(z));
  const double offset = std::arg(alignment) / states;
  const auto nearest = [&](Phasor z) {
    return std::polar(1.0, offset + std::rint((std::arg(z) - offset) * states / (2 * pi)) * 2 * pi / states);
  };

  Rounds rounds(bench, fmt::format("{}-bit phases", bits), hardware, bench.options.flat_phase, start);
  std::vector<std::size_t> free(start.size());
  std::iota(free.begin(), free.end(), 0);
  rounds.run(tune("FIRST", 4));
  while (!free.empty()) {
    const Weights& weights = rounds.weights();
    std::ranges::sort(free, {}, [&](std::size_t m) {
      const double miss = magnitude(phase_of(weights[m]) - nearest(weights[m]));
      return std::pair{tune("ORDER", 0) == 0 ? -miss : tune("ORDER", 0) == 1 ? miss : tune("ORDER", 0) == 2 ? magnitude(weights[m]) : -miss / magnitude(weights[m]), m};
    });
    const std::size_t left = free.size() - std::min(free.size(), std::max<std::size_t>(free.size() * tune("FIX", 0.2), start.size() / 100 + 1));
    for (const std::size_t m : std::span(free).subspan(left)) hardware.phases[m] = nearest(weights[m]);
    free.resize(left);
    rounds.restart();
    rounds.run(tune("EACH", 2));
  }
  rounds.run();
  Candidate best = rounds.best();
  best.weights = scaled(std::move(best.weights), std::polar(1.0, -offset));
  return best;
}

}  // namespace

Solution solve_in_stages(Bench& bench, const std::vector<double>& amplitudes, int phase_bits) {
  const SynthesisOptions& options = bench.options;
  Hardware hardware;
  Solution solution = solve_free(bench, hardware);

  const auto limit_amplitudes = [&] {
    hardware.profile = amplitudes;
    hardware.phases.assign(amplitudes.size(), 0);
  };
  if (bench.problem.is_shaped) hardware.least_taper_efficiency = options.min_efficiency.value_or(0);
  if (options.phase_only || options.amplitude_range_db) {
    hardware.least_share = from_decibels(-options.amplitude_range_db.value_or(0));
    limit_amplitudes();
  }
  if (!suits(bench, hardware, solution.best.weights)) {
    const Weights free = solution.best.weights;
    solution.best = best_of_starts(bench, options.phase_only ? "phases alone" : "limited amplitudes",
                                   hardware, tune("STARTS", 6),
                                   [&](int number) { return dithered(bench, hardware, free, number); });
  }
  if (phase_bits > 0) {
    limit_amplitudes();
    solution.best = fix_phases(bench, hardware, solution.best.weights, phase_bits);
  }
  return solution;
}

}  // namespace diatile::detail::antenna
