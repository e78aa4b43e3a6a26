// What read_layout does for every format: the choice of frame, and checks of the positions.
#include <algorithm>
#include <bit>

#include "antenna/earth.hpp"
#include "antenna/files/layout_formats.hpp"
#include "antenna/vectors.hpp"
#include "io/formats.hpp"

namespace diatile::detail::antenna {
namespace {

std::string describe_earth_place(const Geodetic& place) {
  return fmt::format("latitude {:.6f}°, longitude {:.6f}°", place.latitude_deg,
                     place.longitude_deg);
}

void localise_geodetic(FoundLayout& found) {
  Layout& layout = found.layout;
  for (Index i = 0; i < std::ssize(layout.positions); ++i) {
    const Geodetic place{layout.positions[i][0], layout.positions[i][1], layout.positions[i][2]};
    if (std::abs(place.latitude_deg) > 90 || std::abs(place.longitude_deg) > 360) {
      fail("{}: {} has {}, which is no place on Earth", layout.source, found.describe_element(i),
           describe_earth_place(place));
    }
    layout.positions[i] = earth_centred(place);
  }
  // Beside latitudes, orientations are east, north and up already.
  std::vector<Orientation> orientations = std::exchange(layout.orientations, {});
  const Geodetic centre = turn_to_local_axes(layout);
  layout.orientations = std::move(orientations);
  layout.remarks.push_back(
      fmt::format("{}: WGS84 coordinates, turned to metres east, north and up from {}",
                  layout.source, describe_earth_place(centre)));
}

bool is_earth_centred(const FoundLayout& found, Frame frame) {
  if (frame == Frame::local || (frame == Frame::automatic && found.frame == NamedFrame::local)) {
    return false;
  }
  const Layout& layout = found.layout;
  const Index near = std::ranges::count_if(layout.positions, is_near_ground);
  if (frame == Frame::earth) {
    if (near > 0) return true;
    fail("{}: no element is near the Earth's surface, so these are not Earth-centred metres",
         layout.source);
  }
  if (near == 0) return false;
  // A map's northing can be the Earth's radius, but its third coordinate is then a mere height.
  if (found.frame != NamedFrame::earth &&
      std::ranges::all_of(layout.positions,
                          [](const Vector3& p) { return std::abs(p[2]) < 9e3; })) {
    fail(
        "{}: these may be map coordinates, or Earth-centred ones at the equator; give --frame "
        "local or --frame earth",
        layout.source);
  }
  if (near == std::ssize(layout.positions)) return true;
  const auto stray = std::ranges::find_if_not(layout.positions, is_near_ground);
  fail(
      "{}: {} of the elements {} Earth-centred, but {} is not near the Earth's surface; mend it, "
      "or give --frame earth or --frame local",
      layout.source, near, near == 1 ? "seems" : "seem",
      found.describe_element(stray - layout.positions.begin()));
}

// A patch of under a degree, many times its own size from the origin along both axes.
void warn_if_like_degrees(Layout& layout) {
  for (const int axis : {0, 1}) {
    const auto [least, most] =
        std::ranges::minmax(layout.positions, {}, [axis](const Vector3& p) { return p[axis]; });
    const double span = most[axis] - least[axis];
    const double offset = std::abs(least[axis]);
    if (span == 0 || span > 1 || offset > 360 || offset < std::max(1.0, 30 * span)) return;
  }
  layout.warnings.push_back(
      fmt::format("{}: x and y look like degrees, but are read as lengths; if they are latitude "
                  "and longitude, name them lat and lon in a header",
                  layout.source));
}

void settle_frame(FoundLayout& found, Frame frame) {
  Layout& layout = found.layout;
  if (found.frame == NamedFrame::geodetic) {
    if (frame == Frame::local) {
      fail("{}: latitudes and longitudes are not lengths, so --frame local cannot keep them",
           layout.source);
    }
    localise_geodetic(found);
  } else if (is_earth_centred(found, frame)) {
    const Geodetic centre = turn_to_local_axes(layout);
    layout.remarks.push_back(
        fmt::format("{}: Earth-centred coordinates, turned to east, north and up at {}",
                    layout.source, describe_earth_place(centre)));
  } else if (frame == Frame::automatic && found.frame == NamedFrame::earth) {
    layout.warnings.push_back(fmt::format(
        "{}: the names are of Earth-centred axes, but no element is near the Earth's surface; the "
        "coordinates are used as they are, so z may not be up",
        layout.source));
  } else if (frame == Frame::automatic && found.frame == NamedFrame::none) {
    warn_if_like_degrees(layout);
  }
}

std::uint64_t hash_of_position(const Vector3& position) {
  std::uint64_t hash = 0;
  for (const double coordinate : position) {
    hash ^= std::bit_cast<std::uint64_t>(coordinate + 0);  // Adding 0 turns −0 into 0.
    hash = (hash ^ (hash >> 32U)) * 0x9E3779B97F4A7C15U;
    hash ^= hash >> 29U;
  }
  return hash;
}

// By open addressing, since sorting a million positions takes as long as reading them.
void warn_of_coincident_elements(FoundLayout& found) {
  const std::vector<Vector3>& positions = found.layout.positions;
  std::vector<Index> slots(std::bit_ceil(2 * positions.size()), -1);
  const std::size_t mask = slots.size() - 1;
  Index repeats = 0;
  std::pair<Index, Index> first_pair;
  for (Index i = 0; i < std::ssize(positions); ++i) {
    std::size_t at = hash_of_position(positions[i]) & mask;
    while (slots[at] >= 0 && positions[slots[at]] != positions[i]) at = (at + 1) & mask;
    if (slots[at] < 0) {
      slots[at] = i;
    } else if (repeats++ == 0) {
      first_pair = {slots[at], i};
    }
  }
  if (repeats == 0) return;
  found.layout.warnings.push_back(fmt::format(
      "{}: {} at the same place as an earlier one, as {} is with {}; all are kept",
      found.layout.source, io::counted(repeats, "element is", "elements are"),
      found.describe_element(first_pair.second), found.describe_element(first_pair.first)));
}

Layout read_any_layout(const std::string& path, const ReadLayoutOptions& options) {
  io::InputFile file = io::open_input(path);
  FoundLayout found;
  found.layout.source = file.name;
  auto matrix = io::open_if_self_describing(file, warn_into(found.layout.warnings));
  const bool is_xml = !matrix && is_xml_text(file);
  if ((matrix || is_xml) && !options.where.empty()) {
    fail("{}: --where is for tables of delimited text", file.name);
  }
  if (is_xml && !options.columns.empty()) fail("{}: --columns is not for XML", file.name);
  if (matrix) {
    read_layout_matrix(std::move(matrix), options, found);
  } else if (is_xml) {
    read_acoular_layout(file, found);
  } else {
    read_layout_table(file, options, found);
  }
  settle_frame(found, options.frame);
  warn_of_coincident_elements(found);
  return std::move(found.layout);
}

}  // namespace

io::Warn warn_into(std::vector<std::string>& warnings) {
  return [&warnings](const std::string& message) {
    if (std::ranges::count(warnings, message) == 0) warnings.push_back(message);
  };
}

}  // namespace diatile::detail::antenna

diatile::antenna::Layout diatile::antenna::read_layout(const std::string& path,
                                                       const ReadLayoutOptions& options) {
  return detail::antenna::read_any_layout(path, options);
}
