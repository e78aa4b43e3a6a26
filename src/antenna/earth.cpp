#include "antenna/earth.hpp"

#include "antenna/vectors.hpp"

namespace diatile::detail::antenna {
namespace {

constexpr double equatorial_radius = 6378137;
constexpr double earth_flattening = 1 / 298.257223563;
constexpr double eccentricity_squared = earth_flattening * (2 - earth_flattening);

// From the surface to the polar axis, along the vertical.
double prime_vertical_radius(double sine_of_latitude) {
  return equatorial_radius /
         std::sqrt(1 - eccentricity_squared * sine_of_latitude * sine_of_latitude);
}

Vector3 vertical_at(const Geodetic& place) {
  return direction_of({90 - place.latitude_deg, place.longitude_deg});
}

}  // namespace

Geodetic geodetic_of(const Vector3& point) {
  const double from_axis = std::hypot(point[0], point[1]);
  double latitude = std::atan2(point[2], from_axis);
  // Each step divides the error by about 150.
  for (int step = 0; step < 8; ++step) {
    const double sine = std::sin(latitude);
    latitude =
        std::atan2(point[2] + eccentricity_squared * prime_vertical_radius(sine) * sine, from_axis);
  }
  const double sine = std::sin(latitude);
  const double height = from_axis * std::cos(latitude) + point[2] * sine -
                        equatorial_radius * equatorial_radius / prime_vertical_radius(sine);
  return {latitude / degree, std::atan2(point[1], point[0]) / degree, height};
}

Vector3 earth_centred(const Geodetic& place) {
  const Vector3 up = vertical_at(place);
  const double radius = prime_vertical_radius(up[2]);
  return (radius + place.height) * up - eccentricity_squared * radius * up[2] * along_z;
}

bool is_near_ground(const Vector3& point) {
  const double distance = length(point);
  if (distance < 6e6) return false;
  // This radius of the ellipsoid is good to 30 m.
  const double sine = point[2] / distance;
  const double height = distance - equatorial_radius * (1 - earth_flattening * sine * sine);
  return height > -12e3 && height < 12e3;
}

Geodetic turn_to_local_axes(Layout& layout) {
  // Offsets from one element add up with less rounding than the coordinates do.
  const Vector3 first = layout.positions.front();
  Vector3 sum{};
  for (const Vector3& position : layout.positions) sum = sum + (position - first);
  const Vector3 mean_offset = 1 / static_cast<double>(layout.positions.size()) * sum;
  const Geodetic centre = geodetic_of(first + mean_offset);

  const Vector3 up = vertical_at(centre);
  const Vector3 east = direction_of({90, centre.longitude_deg + 90});
  const Vector3 north = cross(up, east);
  const auto local = [&](const Vector3& v) {
    return Vector3{dot(v, east), dot(v, north), dot(v, up)};
  };
  for (Vector3& position : layout.positions) position = local(position - first - mean_offset);
  for (Orientation& axes : layout.orientations) axes = {local(axes.normal), local(axes.x_axis)};
  return centre;
}

}  // namespace diatile::detail::antenna
