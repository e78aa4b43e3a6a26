#include "antenna/synthesis/zone.hpp"

#include <algorithm>

#include "io/messages.hpp"

namespace diatile::detail::antenna {
namespace {

// A point that was computed on a border belongs to the region.
constexpr double border_slack = 1e-11;

bool is_in_degrees(MaskAxis axis) {
  return axis != MaskAxis::u && axis != MaskAxis::v && axis != MaskAxis::radius;
}

// A point past the horizon moves onto it.
Vector3 lifted(double u, double v, double side) {
  const double sine = std::hypot(u, v);
  if (sine >= 1) return {u / sine, v / sine, 0};
  return {u, v, side * std::sqrt((1 - sine) * (1 + sine))};
}

}  // namespace

Curve circle_round(const Vector3& axis, double polar) {
  const Vector3 first = perpendicular(axis, along_x);
  const Vector3 second = cross(axis, first);
  return {[=](double angle) { return turned(axis, turned(first, second, angle), polar); }, 0,
          2 * pi};
}

Outlook::Outlook(const Model& model, const Vector3& toward)
    : beam(toward),
      side(toward[2] < 0 ? -1 : 1),
      is_line(model.aperture.is_line()),
      u_axis(is_line ? model.aperture.axes[0] : along_x) {
  const double largest = std::ranges::max(u_axis, {}, [](double x) { return std::fabs(x) - 1; });
  if (largest < 0) u_axis = -1 * u_axis;
  broadside = perpendicular(u_axis, beam);
}

Vector3 Outlook::direction(const MaskPoint& point, std::string_view what) const {
  if (const auto* const angles = std::get_if<Angles>(&point)) return direction_of(*angles);
  const auto [u, v] = std::get<Cosines>(point);
  if (std::hypot(u, v) > 1 + border_slack) {
    fail("{} is at u = {}, v = {}, which is past the horizon", what, u, v);
  }
  if (!is_line) return lifted(u, v, side);
  if (v != 0) fail("{} has v = {}, but a line array has only u, along its axis", what, v);
  return turned(broadside, u_axis, std::asin(std::clamp(u, -1.0, 1.0)));
}

Zone::Zone(const Outlook& outlook, MaskRegion region, std::string name)
    : outlook_(outlook),
      region_(std::move(region)),
      name_(std::move(name)),
      centre_(region_.centre ? outlook.direction(*region_.centre, "the centre of " + name_)
                             : outlook.beam) {
  const auto has = [&](MaskAxis axis) { return range_of(axis) != nullptr; };
  if (outlook.is_line &&
      (has(MaskAxis::v) || (region_.shape && region_.shape->along == MaskAxis::v))) {
    fail("{} uses v, but a line array has only u, along its axis", name_);
  }
  const bool has_polar = has(MaskAxis::theta) || has(MaskAxis::elevation) || has(MaskAxis::angle);
  is_along_line_ = outlook.is_line && !has_polar && !has(MaskAxis::phi);
  is_one_sided_ = !has_polar && !is_along_line_;
  const MaskRange* const theta = range_of(MaskAxis::theta);
  if (theta != nullptr && theta->low < 0) cut_phi_ = range_of(MaskAxis::phi)->low;
}

const MaskRange* Zone::range_of(MaskAxis axis) const {
  const auto found = std::ranges::find(region_.ranges, axis, &MaskRange::axis);
  return found == region_.ranges.end() ? nullptr : &*found;
}

bool Zone::is_thin() const {
  return std::ranges::any_of(region_.ranges,
                             [](const MaskRange& range) { return range.low == range.high; });
}

// φ is taken within half a turn of this.
double Zone::middle_phi() const {
  if (const MaskRange* const range = range_of(MaskAxis::phi)) return (range->low + range->high) / 2;
  return (region_.shape->at.front() + region_.shape->at.back()) / 2;
}

double Zone::coordinate(MaskAxis axis, const Vector3& s) const {
  switch (axis) {
    case MaskAxis::u:
      return dot(s, outlook_.u_axis);
    case MaskAxis::v:
      return s[1];
    case MaskAxis::theta:
      if (!cut_phi_) return angle_between(s, along_z) / degree;
      return std::atan2(dot(s, direction_of({90, *cut_phi_})), s[2]) / degree;
    case MaskAxis::elevation:
      return 90 - angle_between(s, along_z) / degree;
    case MaskAxis::phi: {
      const double middle = middle_phi();
      if (std::hypot(s[0], s[1]) < border_slack) return middle;
      return middle +
             std::remainder(std::atan2(s[1], s[0]) / degree - middle, cut_phi_ ? 180 : 360);
    }
    case MaskAxis::radius:
      if (outlook_.is_line) return std::fabs(dot(s - centre_, outlook_.u_axis));
      return length(across(s - centre_, along_z));
    default:
      return angle_between(s, centre_) / degree;
  }
}

int Zone::side_of(const MaskRange& range, const Vector3& s) const {
  const double value = coordinate(range.axis, s);
  const double slack = is_in_degrees(range.axis) ? 1e3 * border_slack : border_slack;
  return value < range.low - slack ? -1 : value > range.high + slack ? 1 : 0;
}

bool Zone::is_behind(const Vector3& s) const {
  return is_one_sided_ && s[2] * outlook_.side < -border_slack;
}

bool Zone::contains(const Vector3& s) const {
  return !is_behind(s) && std::ranges::all_of(region_.ranges, [&](const MaskRange& range) {
    return side_of(range, s) == 0;
  });
}

Index Zone::cell(const Vector3& s) const {
  Index cell = 0;
  if (region_.shape) {
    const double place = coordinate(region_.shape->along, s) + 1e3 * border_slack;
    cell = std::ranges::upper_bound(region_.shape->at, place) - region_.shape->at.begin();
  }
  for (const MaskRange& range : region_.ranges) cell = 3 * cell + side_of(range, s) + 1;
  return 2 * cell + (is_behind(s) ? 1 : 0);
}

double Zone::shape(const Vector3& s) const {
  if (!region_.shape) return 1;
  const auto& [along, at, level_db] = *region_.shape;
  const double x = coordinate(along, s);
  if (at.empty()) {
    const auto sine = [in_degrees = is_in_degrees(along)](double value) {
      return std::fabs(in_degrees ? std::sin(value * degree) : value);
    };
    const MaskRange& range = *range_of(along);
    return std::min(1.0, std::min(sine(range.low), sine(range.high)) / sine(x));
  }
  const auto next = static_cast<std::size_t>(std::ranges::upper_bound(at, x) - at.begin());
  if (next == 0 || next == at.size()) return std::pow(10, level_db[next == 0 ? 0 : next - 1] / 20);
  const double part = (x - at[next - 1]) / (at[next] - at[next - 1]);
  return std::pow(10, std::lerp(level_db[next - 1], level_db[next], part) / 20);
}

std::vector<Curve> Zone::contours(MaskAxis axis, double value) const {
  if (!std::isfinite(value)) return {};
  std::vector<Curve> curves;
  const auto add_cone = [&](const Vector3& round, double cosine) {
    if (std::fabs(cosine) <= 1) curves.push_back(circle_round(round, std::acos(cosine)));
  };
  if (axis == MaskAxis::u || axis == MaskAxis::v) {
    add_cone(axis == MaskAxis::u ? outlook_.u_axis : along_y, value);
  } else if (axis == MaskAxis::phi) {
    const Vector3 level = direction_of({90, value});
    curves.push_back(
        {[=](double theta) { return turned(along_z, level, theta); }, cut_phi_ ? -pi : 0, pi});
  } else if (axis != MaskAxis::radius) {
    curves.push_back(circle_round(axis == MaskAxis::angle ? centre_ : along_z,
                                  (axis == MaskAxis::elevation ? 90 - value : value) * degree));
  } else if (outlook_.is_line) {
    for (const double way : {-value, value}) {
      add_cone(outlook_.u_axis, dot(centre_, outlook_.u_axis) + way);
    }
  } else if (value < 2) {
    for (const double side : {1.0, -1.0}) {
      const auto at = [=, centre = centre_](double angle) {
        return lifted(centre[0] + value * std::cos(angle), centre[1] + value * std::sin(angle),
                      side);
      };
      curves.push_back({at, 0, 2 * pi});
    }
  }
  return curves;
}

std::vector<Curve> Zone::outlines() const {
  std::vector<Curve> all;
  const auto add = [&](MaskAxis axis, double value) {
    std::ranges::move(contours(axis, value), std::back_inserter(all));
  };
  for (const MaskRange& range : region_.ranges) {
    add(range.axis, range.low);
    if (range.high != range.low) add(range.axis, range.high);
  }
  // An element that radiates only forward has its edge there too.
  add(MaskAxis::theta, 90);
  if (region_.shape) {
    for (const double bend : region_.shape->at) add(region_.shape->along, bend);
    // Where its ends meet it may jump, so each side has a curve.
    if (region_.shape->along == MaskAxis::phi) {
      for (const double seam : {180 - 1e-6, 180 + 1e-6}) add(MaskAxis::phi, middle_phi() + seam);
    }
  }
  return all;
}

Curve Zone::half_circle() const {
  return {[from = outlook_.broadside, axis = outlook_.u_axis](double angle) {
            return turned(from, axis, angle);
          },
          -pi / 2, pi / 2};
}

}  // namespace diatile::detail::antenna
