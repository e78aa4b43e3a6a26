#include <algorithm>
#include <set>

#include "antenna/synthesis/zone.hpp"
#include "io/messages.hpp"

namespace diatile::antenna {

std::string_view to_string(MaskAxis axis) {
  constexpr std::array names{"u", "v", "theta", "phi", "elevation", "radius", "angle"};
  return names.at(static_cast<std::size_t>(axis));
}

}  // namespace diatile::antenna

namespace diatile::detail::antenna {
namespace {

// Levels further out are lost in the sums' rounding.
constexpr double most_mask_db = 200;

void check_mask_level(const std::string& where, std::string_view key, double level) {
  if (std::fabs(level) <= most_mask_db) return;
  fail("{}: {} is {}, but must be within ±{} dB", where, key, level, most_mask_db);
}

void check_mask_point(const std::string& where, const MaskPoint& point) {
  const auto is_finite = [](const auto& pair) {
    const auto [first, second] = pair;
    return std::isfinite(first + second);
  };
  if (!std::visit(is_finite, point)) fail("{} is not finite", where);
}

void check_mask_range(const std::string& where, const MaskRange& range, bool has_one_phi) {
  const auto [axis, low, high] = range;
  const auto refuse = [&](std::string_view why) {
    fail("{}: {} runs from {} to {}, but {}", where, to_string(range.axis), range.low, range.high,
         why);
  };
  if (!std::isfinite(low) || std::isnan(high)) refuse("needs numbers");
  if (low > high) {
    refuse(axis == MaskAxis::phi ? "must rise; to pass 0°, write it as in -10 to 10" : "must rise");
  }
  if (axis == MaskAxis::u || axis == MaskAxis::v) {
    if (low > 1 || high < -1) refuse("a direction cosine is from -1 to 1");
  } else if (axis == MaskAxis::phi) {
    if (high - low > 360) refuse("may span at most 360°");
  } else if (axis == MaskAxis::elevation) {
    if (low < -90 || low > 90) refuse("an elevation is from -90° to 90°");
  } else if (axis == MaskAxis::theta && low < 0) {
    if (!has_one_phi) refuse("may be negative only where phi has one value");
    if (low < -180) refuse("must start at -180° or above");
  } else if (low < 0 || low > (axis == MaskAxis::radius ? 2 : 180)) {
    refuse(axis == MaskAxis::radius ? "a distance in u-v is from 0 to 2"
                                    : "must start from 0° to 180°");
  }
}

void check_mask_shape(const std::string& where, const MaskRegion& region, const MaskShape& shape) {
  if (shape.at.size() != shape.level_db.size()) {
    fail("{}: the shape has {} places and {} levels", where, shape.at.size(),
         shape.level_db.size());
  }
  for (std::size_t k = 0; k < shape.at.size(); ++k) {
    check_mask_level(where, "a level of the shape", shape.level_db[k]);
    if (std::isfinite(shape.at[k]) && (k == 0 || shape.at[k] > shape.at[k - 1])) continue;
    fail("{}: the shape's places must be finite and rise, but number {} is {}", where, k + 1,
         shape.at[k]);
  }
  if (!shape.at.empty()) return;
  const auto range = std::ranges::find(region.ranges, shape.along, &MaskRange::axis);
  const bool is_clear = range != region.ranges.end() && range->low * range->high > 0 &&
                        std::max(-range->low, range->high) < 180;
  if (is_clear) return;
  fail("{}: a cosecant along {} needs a range of it with two ends, which does not reach 0{}", where,
       to_string(shape.along),
       shape.along == MaskAxis::u || shape.along == MaskAxis::v || shape.along == MaskAxis::radius
           ? ""
           : " or 180");
}

void check_mask_region(const std::string& where, const MaskRegion& region) {
  const bool has_one_phi = std::ranges::any_of(region.ranges, [](const MaskRange& range) {
    return range.axis == MaskAxis::phi && range.low == range.high;
  });
  std::set<MaskAxis> axes;
  for (const MaskRange& range : region.ranges) {
    check_mask_range(where, range, has_one_phi);
    if (!axes.insert(range.axis).second)
      fail("{} has two ranges of {}", where, to_string(range.axis));
  }
  if (!region.lower_db && !region.upper_db && !region.relative_db) {
    fail("{} has no level; give it upper_db, lower_db or relative_db", where);
  }
  check_mask_level(where, "lower_db", region.lower_db.value_or(0));
  check_mask_level(where, "upper_db", region.upper_db.value_or(0));
  check_mask_level(where, "relative_db", region.relative_db.value_or(0));
  if (region.lower_db && region.upper_db && *region.lower_db >= *region.upper_db) {
    fail("{}: lower_db is {}, but must be below upper_db, which is {}", where, *region.lower_db,
         *region.upper_db);
  }
  if (region.lower_db && region.relative_db) {
    fail("{} has both lower_db, for a beam, and relative_db, for sidelobes", where);
  }
  if (region.shape) {
    check_mask_shape(where, region, *region.shape);
    axes.insert(region.shape->along);
  }
  if (!region.centre) return;
  check_mask_point(where + ": its centre", *region.centre);
  if (axes.contains(MaskAxis::radius) || axes.contains(MaskAxis::angle)) return;
  fail("{} has a centre, but no radius or angle from it", where);
}

}  // namespace

std::string name_of_region(const Mask& mask, std::size_t index) {
  const std::string& name = mask.regions[index].name;
  return name.empty() ? fmt::format("region {}", index + 1) : fmt::format("\"{}\"", name);
}

void check_mask(const Mask& mask) {
  const std::string source = mask.source.empty() ? "" : mask.source + ": ";
  for (std::size_t k = 0; k < mask.regions.size(); ++k) {
    check_mask_region(source + name_of_region(mask, k), mask.regions[k]);
  }
  for (std::size_t k = 0; k < mask.nulls.size(); ++k) {
    check_mask_point(fmt::format("{}null {}", source, k + 1), mask.nulls[k]);
  }
}

}  // namespace diatile::detail::antenna
