#include "antenna/lobes.hpp"

#include <algorithm>

#include "antenna/rings.hpp"

namespace diatile::detail::antenna {
namespace {

// The most turns by which two elements' phases part between two directions.
double turns_between(const Model& model, const Vector3& a, const Vector3& b) {
  return model.aperture.width(a - b);
}

// The same, with the element's own detail.
double separation(const Model& model, const Vector3& a, const Vector3& b) {
  return turns_between(model, a, b) + model.radiator->detail * length(a - b);
}

// Drops the lobes that no dip parts from the beam. A ridge runs round the array's axis or an
// element's, so the way round each is tried as well as the shortest.
void drop_joined(Field& field, const Spot& beam, std::vector<Spot>& lobes) {
  const Model& model = field.model();
  const Axes& own = model.groups[0].axes;
  const std::array axes{beam.at, model.aperture.axes[0], own.x, own.y, own.z};
  constexpr int stops = 24;
  std::erase_if(lobes,
                [&](const Spot& lobe) { return separation(model, lobe.at, beam.at) < 1e-2; });
  const auto may_be_joined = [&](const Spot& lobe) {
    return !lobe.is_top || lobe.level > beam.level / 2;
  };

  for (const Vector3& axis : axes) {
    const Poles poles(axis, beam.at);
    const double from = angle_between(axis, beam.at);
    std::vector<Vector3> way;
    for (const Spot& lobe : lobes) {
      if (!may_be_joined(lobe)) continue;
      const double to = angle_between(axis, lobe.at);
      const double azimuth = poles.azimuth_of(lobe.at);
      for (int k = 1; k <= stops; ++k) {
        // Evenly spaced stops could all fall on grating lobes.
        const double t = std::fmod(k * std::numbers::phi, 1);
        way.push_back(
            poles.at(from + t * (to - from), std::sin(from) < 1e-7 ? azimuth : t * azimuth));
      }
    }
    const std::vector<double> levels = field.precise_levels(way);
    std::vector<Spot> parted;
    auto next = levels.begin();
    for (const Spot& lobe : lobes) {
      const auto is_high = [&](double level) {
        return level >= 0.999 * std::min(lobe.level, beam.level);
      };
      const auto first = std::exchange(next, next + (may_be_joined(lobe) ? stops : 0));
      if (first == next || !std::all_of(first, next, is_high)) parted.push_back(lobe);
    }
    lobes = std::move(parted);
  }
}

// Climbs the spots, highest first, until none is left that could pass `margin` times the best top.
std::vector<Spot> best_tops(Field& field, std::vector<Spot> spots, const Region& region,
                            double margin, const std::optional<Spot>& beam, Index first_batch = 8) {
  std::vector<Spot> tops;
  double floor = 0;
  for (Index batch = first_batch; !spots.empty(); batch = std::min<Index>(8 * batch, 1 << 17)) {
    const auto rest = spots.begin() + std::min(batch, std::ssize(spots));
    std::ranges::nth_element(spots, rest, std::greater(), &Spot::most);
    std::vector<Spot> found = climb(field, {spots.begin(), rest}, region, floor);
    if (beam) drop_joined(field, *beam, found);
    for (const Spot& top : found) floor = std::max(floor, margin * top.level);
    tops.insert(tops.end(), found.begin(), found.end());
    spots.erase(spots.begin(), rest);
    std::erase_if(spots, [&](const Spot& spot) { return spot.most() <= floor; });
  }
  return tops;
}

// Equal ripples need not all be climbed: this is 0.0002 dB.
constexpr double ripple_margin = 1 + 2e-5;

void keep_other_spots(const Model& model, const Region& region, const Spot& beam,
                      std::vector<Spot>& spots) {
  std::erase_if(spots, [&](const Spot& spot) {
    return separation(model, spot.at, beam.at) * spot.density < 1 || !contains(region, spot.at);
  });
}

std::vector<Spot> grating_lobes(Field& field, const std::vector<Spot>& spots, const Region& region,
                                const Spot& beam) {
  const Model& model = field.model();
  const double of_beam = coherence(field, beam);
  const auto repeats_beam = [&](const Spot& spot, double level) {
    if (turns_between(model, spot.at, beam.at) < 0.6) return false;
    // Elements that look many ways have no array factor, so the lobe itself must be as high.
    if (model.is_conformal()) return level >= repeat_share * beam.level;
    return level >= repeat_share * of_beam * field.ceiling(spot.at);
  };
  std::vector<Spot> starts;
  std::ranges::copy_if(spots, std::back_inserter(starts),
                       [&](const Spot& spot) { return repeats_beam(spot, spot.most()); });
  std::ranges::sort(starts, std::greater(), &Spot::level);
  starts.resize(std::min<std::size_t>(starts.size(), 2048));

  std::vector<Spot> tops = climb(field, starts, region);
  std::erase_if(tops, [&](const Spot& top) { return !repeats_beam(top, top.level); });
  drop_joined(field, beam, tops);
  std::ranges::sort(tops, std::greater(), &Spot::level);
  std::vector<Spot> distinct;
  for (const Spot& top : tops) {
    const auto is_same = [&](const Spot& other) {
      return turns_between(model, top.at, other.at) < 0.5;
    };
    if (std::ranges::none_of(distinct, is_same)) distinct.push_back(top);
  }
  return distinct;
}

}  // namespace

double coherence(const Field& field, const Spot& spot) {
  return spot.level / field.ceiling(spot.at);
}

std::optional<Spot> lobe_at(Field& field, const Vector3& direction, const Region& region) {
  const Model& model = field.model();
  std::vector<Spot> starts;
  if (model.radiator->has_area) starts.push_back({direction});
  for (const Circle& cut : model.radiator->cuts) {
    const Vector3 axis = model.groups[0].axes.from_own(cut.axis);
    if (std::fabs(angle_between(axis, direction) - cut.polar) > Mesh::snap) continue;
    starts.push_back({.at = direction, .track = axis});
  }
  const std::vector<Spot> tops = climb(field, starts, region);
  if (tops.empty()) return {};
  const Spot top = std::ranges::max(tops, {}, &Spot::level);
  return top.level > least_level ? std::optional(top) : std::nullopt;
}

std::optional<Spot> highest_lobe(Field& field, std::vector<Spot> spots, const Region& region,
                                 const Vector3& aim, const std::optional<Spot>& known) {
  constexpr double equal = 1 - 1e-6;
  std::vector<Spot> tops = best_tops(field, std::move(spots), region, equal, std::nullopt);
  if (known) tops.insert(tops.begin(), *known);
  if (tops.empty()) return {};
  const double highest = std::ranges::max(tops, {}, &Spot::level).level;
  std::erase_if(tops, [&](const Spot& top) { return top.level < equal * highest; });
  return std::ranges::min(tops, {}, [&](const Spot& top) { return angle_between(top.at, aim); });
}

OtherLobes other_lobes(Field& field, std::vector<Spot> spots, const Region& region,
                       const Spot& beam) {
  keep_other_spots(field.model(), region, beam, spots);
  OtherLobes lobes{{}, grating_lobes(field, spots, region, beam)};
  std::vector<Spot> tops = best_tops(field, std::move(spots), region, ripple_margin, beam);
  tops.insert(tops.end(), lobes.grating.begin(), lobes.grating.end());
  if (!tops.empty()) lobes.highest = std::ranges::max(tops, {}, &Spot::level);
  return lobes;
}

double sidelobe_level(Field& field, std::vector<Spot> spots, const Region& region,
                      const Spot& beam) {
  keep_other_spots(field.model(), region, beam, spots);
  const std::vector<Spot> tops = best_tops(field, std::move(spots), region, ripple_margin, beam, 1);
  return tops.empty() ? 0 : std::ranges::max(tops, {}, &Spot::level).level;
}

}  // namespace diatile::detail::antenna
