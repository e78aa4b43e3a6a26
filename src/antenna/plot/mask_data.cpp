// Chooses what the picture of a synthesis shows.
#include "antenna/plot/mask_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "antenna/plot/mask_cuts.hpp"

namespace diatile::detail::antenna::plot {
namespace {

// From the beam down to well below the deepest limit.
Interval suited_levels(const Synthesis& synthesis, const PlotOptions& options) {
  std::optional<double> highest_lower;
  std::optional<double> deepest = synthesis.sidelobe_db;
  const auto deepen = [&](double level) { deepest = std::min(deepest.value_or(level), level); };
  for (const MaskRegion& region : synthesis.mask.regions) {
    if (region.lower_db) {
      highest_lower = std::max(highest_lower.value_or(*region.lower_db), *region.lower_db);
    }
    if (region.upper_db) deepen(*region.upper_db);
    if (region.relative_db && synthesis.sidelobe_db) {
      deepen(*synthesis.sidelobe_db + *region.relative_db);
    }
  }
  const double top = std::ceil(highest_lower.value_or(0));
  if (options.range_db) return {top - *options.range_db, top};
  return {10 * std::floor(std::clamp(deepest.value_or(top) - 15, top - 200, top - 40) / 10), top};
}

// In a notch or under a shape, the level at sidelobe_at is not sidelobe_db.
Lobe lobe_toward(const Sampler& sampler, const Angles& at) {
  const Pattern value = sampler({Coordinates::theta_phi, {at.theta_deg}, {at.phi_deg}, true});
  const double crossed = value.cross.empty() ? 0 : sampler.power(value.cross[0]);
  return {at, 10 * std::log10(sampler.power(value.field[0]) + crossed)};
}

// Whether the cuts must go on below the horizon.
bool reaches_below(const Synthesis& synthesis, const std::vector<Zone>& zones,
                   const MaskPlot& data) {
  const auto is_below = [](const Angles& angles) { return direction_of(angles)[2] < -1e-6; };
  const auto has_part_below = [&](const Zone& zone) {
    const auto goes_below = [&](const Curve& curve) {
      for (int i = 0; i < 360; ++i) {
        const Vector3 point = curve.at(Interval{curve.first, curve.last}.at(i / 360.0));
        if (point[2] < -1e-6 && zone.contains(point)) return true;
      }
      return false;
    };
    return zone.contains(-1 * along_z) || std::ranges::any_of(zone.outlines(), goes_below);
  };
  return data.pattern.map.projection.kind != Projection::Kind::above ||
         is_below(synthesis.sidelobe_at.value_or(Angles{})) ||
         std::ranges::any_of(data.nulls, is_below) || std::ranges::any_of(zones, has_part_below);
}

void add_outlines(const Map& map, const Zone& zone, std::vector<Outline>& outlines) {
  const double pixel = map.x.span() / map_side;
  for (const Curve& curve : zone.outlines()) {
    const Interval whole{curve.first, curve.last};
    const auto pieces = static_cast<int>(std::min(whole.span() / pixel, 2e5));
    bool is_in_gap = true;
    for (int i = 0; i <= pieces; ++i) {
      const Vector3 direction = curve.at(whole.at(static_cast<double>(i) / pieces));
      const std::optional<Point> point = map.projection.point_of(direction);
      // The horizon is drawn already.
      const bool is_shown = point && map.x.holds(point->x) && map.y.holds(point->y) &&
                            std::abs(direction[2]) > 1e-9 && zone.contains(direction);
      if (std::exchange(is_in_gap, !is_shown) && is_shown) {
        outlines.push_back({{}, zone.region().lower_db.has_value()});
      }
      if (is_shown) outlines.back().points.push_back(*point);
    }
  }
}

}  // namespace

MaskPlot compute_mask_plot(Context& context, const Synthesis& synthesis,
                           const PlotOptions& options) {
  const Mask& mask = synthesis.mask;
  const Outlook outlook(synthesis.antenna.model(), direction_of(synthesis.steer));
  MaskPlot data;
  std::vector<Zone> zones;
  zones.reserve(mask.regions.size());
  for (std::size_t i = 0; i < mask.regions.size(); ++i) {
    zones.emplace_back(outlook, mask.regions[i], name_of_region(mask, i));
  }
  data.nulls.reserve(mask.nulls.size());
  for (const MaskPoint& null : mask.nulls) {
    data.nulls.push_back(
        angles_of(outlook.direction(null, fmt::format("null {}", data.nulls.size() + 1))));
  }

  // With a peak of 0 dB, the sampler's levels are absolute.
  data.landmarks.peak = synthesis.steer;
  data.landmarks.notes = synthesis.notes;
  const Interval levels = suited_levels(synthesis, options);
  const Sampler sampler(context, synthesis.antenna, data.landmarks, -levels.low,
                        options.co_polar_deg);
  if (synthesis.sidelobe_at) data.landmarks.sidelobe = lobe_toward(sampler, *synthesis.sidelobe_at);

  PlotData& pattern = data.pattern;
  if (outlook.is_line) {
    data.line_axis = outlook.u_axis;
  } else {
    pattern.map = main_map(sampler, outlook.beam, options);
    sample_map(sampler, pattern.map);
    for (const Zone& zone : zones) add_outlines(pattern.map, zone, data.outlines);
  }
  pattern.cuts =
      choose_mask_cuts(sampler, synthesis, outlook, reaches_below(synthesis, zones, data));
  sample_cuts(sampler, pattern.cuts);

  double top = levels.high;
  data.limits.reserve(pattern.cuts.size());
  for (Cut& cut : pattern.cuts) {
    // A mask limits the total.
    cut.co.clear();
    cut.cross.clear();
    data.limits.push_back(limits_along(cut, synthesis, outlook, zones, data));
    for (const float limit : data.limits.back().upper) {
      if (limit < levels.high + 10) top = std::max<double>(top, limit);
    }
  }
  pattern.scale = {levels.low, scale_top(pattern, top)};
  return data;
}

}  // namespace diatile::detail::antenna::plot
