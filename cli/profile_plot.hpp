// The picture of a basis's profile.
#pragma once

#include <string>
#include <vector>

#include "diatile/view.hpp"
#include "io/output_file.hpp"

namespace diatile::cli {

struct Profiles {
  Index rows;                ///< Of each basis.
  std::vector<double> bits;  ///< log₂ ‖b*ᵢ‖ for each row of each, or −∞ if it is dependent.
};

/// Throws unless the name picks a format that can be drawn.
void check_profile_path(const io::OutputPath& path);

/// The content of the .png or .svg file.
std::string draw_profiles(const io::OutputPath& path, const Profiles& profiles,
                          const std::string& source);

}  // namespace diatile::cli
