#include "antenna/synthesis/problem.hpp"

#include "core/fail.hpp"

namespace diatile::detail::antenna {
namespace {

void add_limits(Problem& problem, const Zone& zone) {
  const MaskRegion& region = zone.region();
  double room = 1;
  if (region.lower_db && region.upper_db) {
    room = std::tanh((*region.upper_db - *region.lower_db) * nepers_in_a_decibel / 2);
  }
  const auto add = [&](const std::optional<double>& level_db, Scale scale, bool is_lower) {
    if (!level_db) return;
    problem.limits.push_back({zone, from_decibels(*level_db), scale, is_lower, room});
    (scale == of_sidelobes ? problem.has_sidelobes : problem.has_fixed_limits) = true;
    problem.is_shaped |= is_lower;
  };
  add(region.relative_db, of_sidelobes, false);
  add(region.upper_db, of_fixed_limits, false);
  add(region.lower_db, of_fixed_limits, true);
  // A ripple trades against the sidelobes about in proportion, so a narrow one is worth more.
  problem.breach_cost = std::max({problem.breach_cost, 100.0, 10 / room});
}

}  // namespace

double Problem::finest_level(const Standing& standing) const {
  double finest = limits.empty() ? 1 : std::numeric_limits<double>::infinity();
  for (const Limit& limit : limits) {
    const double ratio = limit.scale == of_sidelobes ? standing.sidelobes : standing.fixed();
    finest = std::min(finest, limit.level * limit.room * (limit.is_lower ? 1 / ratio : ratio));
  }
  return finest;
}

double Problem::highest_level() const {
  double highest = is_shaped ? 0 : 1;
  for (const Limit& limit : limits) highest = std::max(highest, limit.is_lower ? limit.level : 0);
  return highest;
}

double Problem::best_gain(const Standing& standing) const {
  const double even = std::sqrt(standing.lower / standing.upper);
  // Just inside the lower limits, so that rounding cannot break them.
  return has_sidelobes ? std::min(standing.lower * (1 + 1e-7), even) : even;
}

double Problem::cost_of_loss(double loss) const {
  return loss > 1 + 1e-9 ? any_breach + breach_cost * std::log(loss) : 0;
}

double Problem::merit(const Standing& standing) const {
  if (!has_sidelobes) return std::log(standing.fixed());
  const double breach =
      standing.fixed() > 1 ? any_breach + breach_cost * std::log(standing.fixed()) : 0;
  return std::log(standing.sidelobes) + breach;
}

Problem pose_problem(const Model& model, const Vector3& beam, const Mask& mask) {
  Problem problem{model, Outlook(model, beam)};
  for (std::size_t k = 0; k < mask.regions.size(); ++k) {
    add_limits(problem, Zone(problem.outlook, mask.regions[k], name_of_region(mask, k)));
  }
  problem.nulls.reserve(mask.nulls.size());
  for (std::size_t k = 0; k < mask.nulls.size(); ++k) {
    problem.nulls.push_back(
        problem.outlook.direction(mask.nulls[k], fmt::format("null {}", k + 1)));
  }
  if (problem.is_shaped && std::ranges::all_of(problem.limits, &Limit::is_lower)) {
    fail(
        "the mask has only lower limits, which any strong enough weights meet; add an upper limit "
        "or sidelobes");
  }
  return problem;
}

}  // namespace diatile::detail::antenna
