#include "antenna/plot/mask_cuts.hpp"

#include <algorithm>
#include <limits>

namespace diatile::detail::antenna::plot {
namespace {

// In radians. A solver's angles are rounded, so its points are never quite on a cut.
constexpr double on_cut = 1e-5;

// Signed, from the plane that holds the cut.
double off_plane(const Cut& cut, const Vector3& direction) {
  const Vector3 normal = cut.kind == Cut::Kind::parallel ? along_z : cross(cut.peak, cut.tangent);
  return dot(direction - cut.direction_at(cut.beam_deg), normal);
}

std::optional<double> angle_on(const Cut& cut, const Vector3& direction) {
  const double angle = cut.angle_of(direction);
  const bool is_within = std::abs(cut.angles.fraction(angle) - 0.5) < 0.5 + on_cut;
  if (!is_within || std::abs(off_plane(cut, direction)) > on_cut) return {};
  return angle;
}

bool share_a_circle(const Cut& one, const Cut& other) {
  return std::ranges::all_of(std::array{0, 120, 240}, [&](double angle) {
    return std::abs(off_plane(one, other.direction_at(angle))) < on_cut;
  });
}

Cut cosine_cut(const Vector3& middle, const Vector3& axis, const Vector3& shift) {
  return {.kind = Cut::Kind::cosine,
          .peak = middle,
          .tangent = axis,
          .angles = around(0, 90),
          .shift = shift};
}

// The circle that holds a region with one value of u, v, θ or φ.
std::optional<Cut> own_cut(const MaskRange& range, const Outlook& outlook, bool is_whole) {
  const double value = range.low;
  const Vector3 pole = outlook.side * along_z;
  if (range.high != value) return {};
  if (range.axis == MaskAxis::phi) return principal_cut(pole, direction_of({90, value}), is_whole);
  if (range.axis == MaskAxis::theta || range.axis == MaskAxis::elevation) {
    const double theta = range.axis == MaskAxis::theta ? std::abs(value) : 90 - value;
    if (theta == 0 || theta == 180) return {};
    return parallel_cut(direction_of({theta, angles_of(outlook.beam).phi_deg}));
  }
  if ((range.axis != MaskAxis::u && range.axis != MaskAxis::v) || std::abs(value) >= 1) return {};
  const bool has_u = range.axis == MaskAxis::u;
  const Vector3& way = has_u ? along_y : along_x;
  if (value == 0) return principal_cut(pole, way, is_whole);
  return cosine_cut(pole, way, value * (has_u ? along_x : along_y));
}

std::vector<Cut> cuts_over_surface(const Synthesis& synthesis, const Outlook& outlook,
                                   bool is_whole) {
  constexpr std::size_t most_before_worst = 4;
  const Vector3& beam = outlook.beam;
  const Vector3 outward = direction_of({synthesis.steer.theta_deg + 90, synthesis.steer.phi_deg});
  std::vector cuts{principal_cut(beam, outward, is_whole)};
  const auto add = [&](const Cut& cut) {
    const auto is_same = [&](const Cut& other) { return share_a_circle(cut, other); };
    if (std::ranges::none_of(cuts, is_same)) cuts.push_back(cut);
  };
  for (const MaskRegion& region : synthesis.mask.regions) {
    for (const MaskRange& range : region.ranges) {
      const std::optional<Cut> cut = own_cut(range, outlook, is_whole);
      if (!cut || cuts.size() == most_before_worst) continue;
      add(*cut);
      break;
    }
  }
  const auto pass_through = [&](const Angles& angles) {
    const Vector3 point = direction_of(angles);
    if (std::ranges::any_of(cuts, [&](const Cut& cut) { return angle_on(cut, point).has_value(); }))
      return;
    add(principal_cut(beam, perpendicular(beam, point), is_whole));
  };
  if (!synthesis.margins.empty()) pass_through(synthesis.margins[0].worst.at);
  if (synthesis.sidelobe_at) pass_through(*synthesis.sidelobe_at);
  if (cuts.size() == 1) add(principal_cut(beam, cross(beam, outward), is_whole));
  return cuts;
}

// The angles at which a zone's borders cross the cut, which is all that a thin zone has of it.
std::vector<double> crossings(const Cut& cut, const Zone& zone) {
  constexpr int pieces = 720;
  std::vector<double> angles;
  for (const Curve& curve : zone.outlines()) {
    const auto is_above = [&](double at) { return off_plane(cut, curve.at(at)) > 0; };
    const Interval whole{curve.first, curve.last};
    // A piece more at each end, for a crossing at a closed curve's seam.
    for (int i = -1; i <= pieces; ++i) {
      Interval piece{whole.at((i + 0.0) / pieces), whole.at((i + 1.0) / pieces)};
      const bool starts_above = is_above(piece.low);
      if (starts_above == is_above(piece.high)) continue;
      for (int step = 0; step < 44; ++step) {
        const double middle = piece.middle();
        (is_above(middle) == starts_above ? piece.low : piece.high) = middle;
      }
      const Vector3 point = curve.at(piece.low);
      const std::optional<double> angle = angle_on(cut, point);
      if (angle && zone.contains(point)) angles.push_back(*angle);
    }
  }
  return angles;
}

void add_limits(const Cut& cut, const Zone& zone, const std::optional<double>& sidelobe_db,
                CutLimits& limits) {
  const MaskRegion& region = zone.region();
  const auto tighten = [&](Index step, const Vector3& direction) {
    const double shape_db = 20 * std::log10(zone.shape(direction));
    const auto shaped = [&](double level_db) { return static_cast<float>(level_db + shape_db); };
    if (region.upper_db) {
      limits.upper[step] = std::fmin(limits.upper[step], shaped(*region.upper_db));
    }
    if (region.lower_db) {
      limits.lower[step] = std::fmax(limits.lower[step], shaped(*region.lower_db));
    }
    if (region.relative_db && sidelobe_db) {
      limits.relative[step] =
          std::fmin(limits.relative[step], shaped(*sidelobe_db + *region.relative_db));
    }
  };
  const Index steps = std::ssize(cut.total);
  Index inside = 0;
  for (Index step = 0; step < steps; ++step) {
    const Vector3 direction = cut.direction_at(cut.angle_of_step(step));
    if (!zone.contains(direction)) continue;
    tighten(step, direction);
    ++inside;
  }
  // A zone that is too narrow to be seen gets a dash of a few pixels.
  const Index reach = 4 * steps / cut.width;
  if (inside > reach) return;
  for (const double angle : crossings(cut, zone)) {
    const Index middle = cut.step_of(angle);
    for (Index step = std::max<Index>(middle - reach, 0);
         step < std::min(middle + reach + 1, steps); ++step) {
      tighten(step, cut.direction_at(angle));
    }
  }
}

}  // namespace

std::vector<Cut> choose_mask_cuts(const Sampler& sampler, const Synthesis& synthesis,
                                  const Outlook& outlook, bool is_whole) {
  std::vector<Cut> cuts = outlook.is_line
                              ? std::vector{cosine_cut(outlook.broadside, outlook.u_axis, {})}
                              : cuts_over_surface(synthesis, outlook, is_whole);
  if (outlook.is_line) cuts[0].width = wide_cut_width;

  constexpr double fewest_pixels = 10, lobes_each_side = 10;
  Cut close_up = cuts[0];
  const double beam_deg = close_up.angle_of(outlook.beam);
  const double lobe_deg = 1 / sampler.extent_along(close_up.tangent) / degree;
  if (lobe_deg / close_up.angles.span() * close_up.width < fewest_pixels) {
    close_up.angles = {std::max(beam_deg - lobes_each_side * lobe_deg, close_up.angles.low),
                       std::min(beam_deg + lobes_each_side * lobe_deg, close_up.angles.high)};
    cuts.push_back(close_up);
  }
  for (std::size_t i = 2; i < cuts.size(); ++i) cuts[i].width = half_cut_width;
  // One that has a row to itself.
  if (cuts.size() % 2 == 1) cuts.back().width = wide_cut_width;
  return cuts;
}

CutLimits limits_along(const Cut& cut, const Synthesis& synthesis, const Outlook& outlook,
                       const std::vector<Zone>& zones, const MaskPlot& data) {
  CutLimits limits;
  limits.upper.assign(cut.total.size(), std::numeric_limits<float>::quiet_NaN());
  limits.lower = limits.relative = limits.upper;
  for (const Zone& zone : zones) add_limits(cut, zone, synthesis.sidelobe_db, limits);

  const auto place = [&](const Angles& angles, double level_db) -> std::optional<Point> {
    Vector3 direction = direction_of(angles);
    if (outlook.is_line) {
      // A line's array factor is the same all round its axis.
      const double u = std::clamp(dot(direction, outlook.u_axis), -1.0, 1.0);
      direction = cut.direction_at(std::asin(u) / degree);
    }
    const std::optional<double> angle = angle_on(cut, direction);
    return angle ? std::optional(Point{cut.abscissa(*angle), level_db}) : std::nullopt;
  };
  for (const Angles& null : data.nulls) {
    if (const auto point = place(null, 0)) limits.nulls.push_back(point->x);
  }
  if (!synthesis.margins.empty()) {
    const Reading& worst = synthesis.margins[0].worst;
    limits.worst = place(worst.at, worst.level_db);
  }
  if (data.landmarks.sidelobe) {
    limits.sidelobe = place(data.landmarks.sidelobe->at, data.landmarks.sidelobe->level_db);
  }
  return limits;
}

}  // namespace diatile::detail::antenna::plot
