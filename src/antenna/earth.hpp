// Places on the WGS84 ellipsoid.
#pragma once

#include "diatile/antenna/layout.hpp"

namespace diatile::detail::antenna {

struct Geodetic {
  double latitude_deg, longitude_deg;
  double height;  ///< Metres above the ellipsoid.
};

/// Between Earth-centred, Earth-fixed metres and geodetic coordinates.
Geodetic geodetic_of(const diatile::antenna::Vector3& point);
diatile::antenna::Vector3 earth_centred(const Geodetic& place);

/// Whether an Earth-centred point is at a height that the ground has somewhere.
bool is_near_ground(const diatile::antenna::Vector3& point);

/// Turns Earth-centred positions and orientations to east, north and up at the positions' mean,
/// which becomes the origin and is returned.
Geodetic turn_to_local_axes(diatile::antenna::Layout& layout);

}  // namespace diatile::detail::antenna
