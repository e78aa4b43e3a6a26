#include "antenna/synthesis/starts.hpp"

#include "core/fail.hpp"

namespace diatile::detail::antenna {
namespace {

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
    wanted.insert(wanted.end(), parts,
                  std::polar(limit.level_at(site.at), 2 * pi * turns(site.at)));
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

}  // namespace

Weights flat_start(Bench& bench) {
  return lighting(bench, [](const Vector3& /*s*/) { return 0.0; });
}

// A symmetric start would stay symmetric, so these are lit from off the centre, or out of focus.
Weights shaped_start(Bench& bench, int number, bool is_even) {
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
  // In widths of the aperture. A blur of a quarter spreads the power over the whole of it.
  double blur = number == 0 ? 0.15 : number == 1 ? 0 : 0.1 + 0.1 * scatter(number, 3);
  if (is_even) blur = 0.2 + 0.06 * scatter(number, 3);
  for (int k = 0; k < 3; ++k) {
    const double shift = is_even || number == 0 ? 0.02
                         : number == 1          ? 0.2
                                                : 0.25 * scatter(number, k);
    from = from + shift * aperture.widths[k] * aperture.axes[k];
  }
  return lighting(bench, [&](const Vector3& s) {
    return dot(from, s) + blur * std::pow(apart(s), 2) / radius;
  });
}

// Each weight that is too weak is turned aside instead, so that neighbours on average make up for
// it.
Weights dithered(const Bench& bench, const Hardware& hardware, Weights weights, int number) {
  const Subspace& subspace = bench.subspace;
  double top = 0;
  for (std::size_t m = 0; m < hardware.profile.size(); ++m) {
    top = std::max(top, magnitude(weights[m]) / hardware.profile[m]);
  }
  for (std::size_t m = 0; m < weights.size(); ++m) {
    const double least =
        hardware.profile.empty() ? 0 : 0.7 * hardware.least_share * top * hardware.profile[m];
    const double size = magnitude(weights[m]);
    const double aside = size < least ? std::sqrt(least * least - size * size) : 0.05 * size;
    weights[m] += phase_of(weights[m]) * Phasor{0, std::copysign(aside, scatter(number, m))};
  }
  subspace.flatten(weights);
  add_scaled(weights, 1, subspace.origin());
  return weights;
}

}  // namespace diatile::detail::antenna
