// A file that lists the directions of a pattern.
#pragma once

#include <string>

#include "diatile/antenna/pattern.hpp"
#include "io/messages.hpp"

namespace diatile::cli {

/// Two columns of θ and φ in degrees; or those that a header names, among any others.
antenna::Sampling read_directions(const std::string& path, const io::Warn& warn);

}  // namespace diatile::cli
