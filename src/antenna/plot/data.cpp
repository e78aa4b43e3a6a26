// Chooses what the picture shows.
#include "antenna/plot/data.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "antenna/field.hpp"

namespace diatile::detail::antenna::plot {
namespace {

// Deep enough for the highest sidelobe, and for the far ones, which fall as 1/elements.
double suited_range_db(const Figures& figures) {
  const double near = figures.sidelobe ? 25 - figures.sidelobe->level_db : 0;
  const double far = 15 + 10 * std::log10(static_cast<double>(figures.elements));
  return std::clamp(10 * std::ceil(std::max(near, far) / 10 - 0.05), 40.0, 200.0);
}

Projection projection_for(const Sampler& sampler, const Vector3& peak) {
  // A level array's pattern keeps its shape in u and v right down to the horizon.
  const double width = std::max(sampler.extent_along(along_x), sampler.extent_along(along_y));
  const bool is_low = std::abs(peak[2]) < std::sin(20 * degree);
  if (is_low && sampler.extent_along(along_z) > 0.1 * width) {
    const Vector3 ahead = direction_of({90, std::round(angles_of(peak).phi_deg)});
    return {Projection::Kind::facing, cross(along_z, ahead), along_z, ahead};
  }
  if (peak[2] < -1e-6) return {Projection::Kind::below, along_x, along_y, -1 * along_z};
  return {};
}

double azimuth_deg(const Vector3& direction) {
  const double angle = std::atan2(direction[1], direction[0]) / degree;
  return angle < -1e-4 ? angle + 360 : angle;
}

// Whether the cuts must go on below the horizon.
bool needs_whole_turns(const Figures& figures, const Projection& projection) {
  const bool is_sought_there = figures.search.theta_deg > 90 && !figures.search.is_along_axis;
  const bool is_beam_there =
      figures.peak.theta_deg + figures.beamwidth_deg[0].value_or(10) / 2 > 90;
  const bool is_sidelobe_there = figures.sidelobe && figures.sidelobe->at.theta_deg > 90.001;
  return projection.kind != Projection::Kind::above || figures.elements == 1 || is_sought_there ||
         is_beam_there || is_sidelobe_there;
}

// φ is best shown from 0 and θ from −180°, unless the beam would then be at an end.
Interval whole_turn(const Cut& cut) {
  const double usual = cut.kind == Cut::Kind::parallel ? 180 : 0;
  const double offset = cut.beam_deg - usual;
  return around(std::abs(offset) <= 150 ? usual : usual + std::copysign(180, offset), 180);
}

// The circle of an element's file that passes nearest the peak, if the file has only such cuts.
std::optional<Cut> cut_of_element(const Model& model, const Vector3& peak) {
  std::optional<Cut> nearest;
  double least = pi;
  for (const Circle& circle : model.radiator->cuts) {
    const Vector3 axis = model.groups[0].axes.from_own(circle.axis);
    const double distance = std::abs(angle_between(axis, peak) - circle.polar);
    if (distance >= least) continue;
    const Vector3 point = turned(axis, perpendicular(axis, peak), circle.polar);
    if (std::abs(circle.polar - pi / 2) < 1e-12) {
      const Vector3 tangent = cross(axis, point);
      nearest = principal_cut(point, (azimuth_deg(tangent) < 180 ? 1 : -1) * tangent, true);
    } else if (length(cross(axis, along_z)) < 1e-12) {
      nearest = parallel_cut(point);
    } else {
      continue;
    }
    least = distance;
  }
  return nearest;
}

// So that a file's only cut shows, even if it is in neither principal plane.
void replace_blank_cuts(const Sampler& sampler, const Model& model, const Vector3& peak,
                        PlotData& data) {
  if (!data.cuts[0].is_blank() || !data.cuts[1].is_blank()) return;
  const std::optional<Cut> own = cut_of_element(model, peak);
  if (!own) return;
  std::vector cuts{*own};
  sample_cuts(sampler, cuts);
  data.cuts[0] = cuts[0];
  data.is_cut_replaced = true;
}

// How far a close-up reaches from the beam toward each cut, if the cuts are too wide to show it.
std::optional<Point> close_up_reach(const Figures& figures, double cut_span_deg) {
  constexpr double fewest_pixels = 10, beamwidths = 5, furthest_deg = 60;
  const auto& [first, second] = figures.beamwidth_deg;
  if (!first && !second) return {};
  const double across_first = first ? *first : *second;
  const double across_second = second ? *second : *first;
  if (std::min(across_first, across_second) / cut_span_deg * cut_width >= fewest_pixels) return {};
  return Point{std::min(beamwidths * across_first, furthest_deg),
               std::min(beamwidths * across_second, furthest_deg)};
}

}  // namespace

Map main_map(const Sampler& sampler, const Vector3& peak, const PlotOptions& options) {
  const Projection projection = projection_for(sampler, peak);
  const Vector3 middle = options.zoom > 1 ? peak : Vector3{};
  return {projection, around(dot(middle, projection.right), 1 / options.zoom),
          around(dot(middle, projection.up), 1 / options.zoom), options.samples};
}

Cut principal_cut(const Vector3& peak, const Vector3& tangent, bool is_whole) {
  constexpr double level = 1e-5;
  Cut cut{.fixed_deg = azimuth_deg(tangent), .peak = peak, .tangent = tangent};
  const Vector3 normal = cross(peak, tangent);
  if (std::abs(normal[2]) < level) {
    Vector3 outward = unit(cross(normal, along_z));
    const bool is_at_pole = std::hypot(peak[0], peak[1]) < level;
    if (dot(outward, is_at_pole ? tangent : peak) < 0) {
      outward = -1 * outward;
      cut.tangent = -1 * tangent;
    }
    cut.kind = Cut::Kind::meridian;
    cut.fixed_deg = azimuth_deg(outward);
    cut.beam_deg = std::atan2(dot(peak, outward), peak[2]) / degree;
  } else if (std::hypot(normal[0], normal[1]) < level) {
    cut.kind = Cut::Kind::parallel;
    cut.fixed_deg = std::acos(peak[2]) / degree;
    cut.beam_deg = azimuth_deg(peak);
  }
  const double highest_deg = cut.beam_deg + std::atan2(cut.tangent[2], peak[2]) / degree;
  cut.angles = is_whole ? whole_turn(cut) : around(std::round(highest_deg), 90);
  return cut;
}

Cut parallel_cut(const Vector3& point) {
  const Angles at = angles_of(point);
  Cut cut{Cut::Kind::parallel, at.theta_deg, at.phi_deg, point};
  cut.angles = whole_turn(cut);
  return cut;
}

double scale_top(const PlotData& data, double least) {
  double highest = least;
  const auto include = [&](const std::vector<float>& levels) {
    for (const float level : levels) highest = level > highest ? level : highest;
  };
  include(data.map.levels);
  for (const Cut& cut : data.cuts) include(cut.total);
  return std::ceil(highest - 0.1);
}

Interval bounds_along(const Layout& layout, const Vector3& axis) {
  constexpr double far = std::numeric_limits<double>::infinity();
  Interval bounds{far, -far};
  for (const Vector3& position : layout.positions) {
    const double along = dot(position, axis);
    bounds = {std::min(bounds.low, along), std::max(bounds.high, along)};
  }
  return bounds;
}

Sampler::Sampler(Context& context, const Antenna& antenna, const Figures& figures, double range_db,
                 double co_polar_deg)
    : context_(context),
      antenna_(antenna),
      figures_(figures),
      scale_(std::pow(10, -figures.peak_db / 20)) {
  double sum = 0;
  for (const auto weight : antenna.weights()) sum += std::sqrt(power(weight));
  // A hundredth of the field at the foot of the scale. The peak may be far below the weights' sum.
  const double tolerance = 0.01 * std::pow(10, -range_db / 20) / std::max(sum, 1.0);
  options_ = {.tolerance = std::clamp(tolerance, 1e-13, 1e-6), .co_polar_deg = co_polar_deg};
}

Pattern Sampler::operator()(const Sampling& sampling) const {
  return pattern(context_, antenna_, sampling, options_);
}

double Sampler::extent_along(const Vector3& axis) const {
  return bounds_along(antenna_.layout(), axis).span() / antenna_.wavelength();
}

double Sampler::affordable(double count, const Vector3& centre, double radius,
                           double seconds) const {
  const auto cost = [&](double directions) {
    return level_seconds(context_, antenna_.model(), directions, {centre, radius},
                         options_.tolerance);
  };
  constexpr double fewest = 4096;
  // What does not fall with the count has to be paid anyway.
  const double allowed = seconds + cost(fewest);
  while (count >= 2 * fewest && cost(count) > allowed) count /= 2;
  return count;
}

std::vector<Lobe> Sampler::landmarks() const {
  std::vector<Lobe> lobes = figures_.grating_lobes;
  if (figures_.sidelobe) lobes.push_back(*figures_.sidelobe);
  lobes.push_back({figures_.peak, 0});
  return lobes;
}

PlotData compute_plot(Context& context, const Antenna& antenna, const Figures& figures,
                      const PlotOptions& options) {
  const double range_db = options.range_db.value_or(suited_range_db(figures));
  const Sampler sampler(context, antenna, figures, range_db, options.co_polar_deg);
  const Vector3 peak = direction_of(figures.peak);
  PlotData data;
  data.map = main_map(sampler, peak, options);
  sample_map(sampler, data.map);

  const bool is_whole = needs_whole_turns(figures, data.map.projection);
  for (const Vector3& plane : figures.planes) {
    data.cuts.push_back(principal_cut(peak, perpendicular(peak, plane), is_whole));
  }
  if (const auto reach = close_up_reach(figures, data.cuts[0].angles.span())) {
    Cut first = data.cuts[0];
    Cut second = data.cuts[1];
    first.angles = around(first.beam_deg, reach->x);
    second.angles = around(second.beam_deg, reach->y);
    data.cuts.insert(data.cuts.end(), {first, second});
    data.close_up = {
        {Projection::Kind::beam, first.tangent, perpendicular(first.tangent, second.tangent), peak},
        around(0, reach->x),
        around(0, reach->y),
        close_up_side};
    sample_map(sampler, *data.close_up);
  }
  sample_cuts(sampler, data.cuts);
  replace_blank_cuts(sampler, antenna.model(), peak, data);
  // 0 dB, unless something is higher than the beam.
  const double top = figures.sidelobe ? std::max(figures.sidelobe->level_db, 0.0) : 0;
  data.scale = {-range_db, scale_top(data, top)};
  return data;
}

}  // namespace diatile::detail::antenna::plot
