// The format is in docs/masks.md. check_mask judges the values.
#include <algorithm>
#include <array>
#include <limits>
#include <nlohmann/json.hpp>

#include "antenna/files/json_input.hpp"
#include "antenna/synthesis/zone.hpp"
#include "io/messages.hpp"

namespace diatile::detail::antenna {
namespace {

constexpr std::array<std::pair<const char*, MaskAxis>, 8> mask_axis_keys{{
    {"u", MaskAxis::u},
    {"v", MaskAxis::v},
    {"theta", MaskAxis::theta},
    {"phi", MaskAxis::phi},
    {"azimuth", MaskAxis::phi},
    {"elevation", MaskAxis::elevation},
    {"radius", MaskAxis::radius},
    {"angle", MaskAxis::angle},
}};

void refuse_phi_with_azimuth(const JsonPart& object) {
  if (!object.find("phi") || !object.find("azimuth")) return;
  fail("{} has both phi and azimuth, which are one angle", object.where());
}

MaskPoint read_mask_point(const JsonPart& point) {
  point.check_keys({"theta", "phi", "u", "v", "azimuth", "elevation"});
  refuse_phi_with_azimuth(point);
  const auto u = point.number_at("u");
  const auto v = point.number_at("v");
  const auto theta = point.number_at("theta");
  const auto elevation = point.number_at("elevation");
  const auto phi = point.number_at(point.find("phi") ? "phi" : "azimuth");
  if (u && !theta && !elevation && !phi) return Cosines{*u, v.value_or(0)};
  if (u || v || theta.has_value() == elevation.has_value()) {
    point.refuse("theta and phi, or u and v, or azimuth and elevation");
  }
  if (std::fabs(theta.value_or(0)) > 180 || std::fabs(elevation.value_or(0)) > 90) {
    point.refuse("a direction, with theta within ±180° or an elevation within ±90°");
  }
  return Angles{theta.value_or(90 - elevation.value_or(0)), phi.value_or(0)};
}

MaskRange read_mask_range(const JsonPart& range, MaskAxis axis) {
  const nlohmann::json& ends = range.value();
  if (ends.is_number()) return {axis, range.number(), range.number()};
  if (!ends.is_array() || ends.size() != 2 || !ends[0].is_number() ||
      !(ends[1].is_number() || ends[1].is_null())) {
    range.refuse("one number or [low, high], where high may be null");
  }
  return {axis, ends[0].get<double>(),
          ends[1].is_null() ? std::numeric_limits<double>::infinity() : ends[1].get<double>()};
}

// The one range that a cosecant could fall along. The others give the beam's width.
MaskAxis evident_cosecant_axis(const JsonPart& shape, std::vector<MaskRange> ranges) {
  std::erase_if(ranges, [](const MaskRange& range) {
    return range.axis == MaskAxis::phi || range.low == range.high;
  });
  if (ranges.size() > 1) {
    std::erase_if(ranges, [](const MaskRange& range) { return range.low <= 0 && range.high >= 0; });
  }
  if (ranges.size() == 1) return ranges[0].axis;
  fail(R"({}: its axis is not evident; name it, as in {{"along": "u", "cosecant": true}})",
       shape.where());
}

MaskAxis read_mask_axis(const JsonPart& name) {
  for (const auto& [key, axis] : mask_axis_keys) {
    if (name.value() == key) return axis;
  }
  name.refuse("u, v, theta, phi, azimuth, elevation, radius or angle");
}

MaskShape read_mask_shape(const JsonPart& shape, const std::vector<MaskRange>& ranges) {
  constexpr std::string_view forms = R"("cosecant", {"along": AXIS, "cosecant": true} or )"
                                     R"({"along": AXIS, "at": […], "level_db": […]})";
  if (shape.value() == "cosecant") return {evident_cosecant_axis(shape, ranges)};
  if (!shape.value().is_object()) shape.refuse(forms);
  shape.check_keys({"along", "cosecant", "at", "level_db"});
  const auto along = shape.find("along");
  const auto cosecant = shape.find("cosecant");
  const auto at = shape.find("at");
  const auto levels = shape.find("level_db");
  if (along && at && levels && !cosecant) {
    return {read_mask_axis(*along), at->numbers(), levels->numbers()};
  }
  if (!along || at || levels || !cosecant || cosecant->value() != true) shape.refuse(forms);
  return {read_mask_axis(*along)};
}

std::string read_region_name(const JsonPart& region) {
  const std::optional<JsonPart> name = region.find("name");
  if (!name) return {};
  if (!name->value().is_string()) name->refuse("text in quotes");
  auto text = name->value().get<std::string>();
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' '; })) {
    name->refuse("one line of text");
  }
  return text;
}

void add_mask_region(Mask& mask, const nlohmann::json& value) {
  MaskRegion& region = mask.regions.emplace_back();
  const auto located = [&] {
    return JsonPart(value, mask.source + ": " + name_of_region(mask, mask.regions.size() - 1));
  };
  region.name = read_region_name(located());
  const JsonPart part = located();
  part.check_keys({"name", "u", "v", "theta", "phi", "azimuth", "elevation", "radius", "angle",
                   "centre", "lower_db", "upper_db", "relative_db", "shape"});
  refuse_phi_with_azimuth(part);
  for (const auto& [key, axis] : mask_axis_keys) {
    if (const auto range = part.find(key)) region.ranges.push_back(read_mask_range(*range, axis));
  }
  if (const auto centre = part.find("centre")) region.centre = read_mask_point(*centre);
  region.lower_db = part.number_at("lower_db");
  region.upper_db = part.number_at("upper_db");
  region.relative_db = part.number_at("relative_db");
  if (const auto shape = part.find("shape")) region.shape = read_mask_shape(*shape, region.ranges);
}

// MATLAB and PowerShell write a list of one as the object alone.
std::vector<const nlohmann::json*> mask_entries(const JsonPart& mask, const std::string& key) {
  const std::optional<JsonPart> list = mask.find(key);
  if (!list) return {};
  if (list->value().is_object()) return {&list->value()};
  if (!list->value().is_array()) list->refuse("a list, [{…}, {…}]");
  std::vector<const nlohmann::json*> entries;
  entries.reserve(list->value().size());
  for (const nlohmann::json& entry : list->value()) entries.push_back(&entry);
  return entries;
}

Mask read_mask_file(const io::InputFile& file) {
  const nlohmann::json document = read_json(file);
  const JsonPart root(document, file.name);
  // First, since a later version may well have other keys.
  if (const auto version = root.find("version"); version && version->number() != 1) {
    version->refuse("1, the only one that this release of diatile reads");
  }
  root.check_keys({"version", "regions", "nulls"});
  Mask mask{.source = file.name};
  for (const nlohmann::json* region : mask_entries(root, "regions")) add_mask_region(mask, *region);
  const std::vector<const nlohmann::json*> nulls = mask_entries(root, "nulls");
  mask.nulls.resize(nulls.size());
  for (std::size_t k = 0; k < nulls.size(); ++k) {
    mask.nulls[k] = read_mask_point({*nulls[k], fmt::format("{}: null {}", file.name, k + 1)});
  }
  if (mask.regions.empty() && nulls.empty()) fail("{}: it has no regions and no nulls", file.name);
  check_mask(mask);
  return mask;
}

}  // namespace
}  // namespace diatile::detail::antenna

diatile::antenna::Mask diatile::antenna::read_mask(const std::string& path) {
  return detail::antenna::read_mask_file(io::open_input(path));
}

diatile::antenna::Mask diatile::antenna::parse_mask(std::string_view json,
                                                    const std::string& source) {
  return detail::antenna::read_mask_file({source, json, nullptr});
}
