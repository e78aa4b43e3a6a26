// The picture of a basis's profile.
#pragma once

#include <string>
#include <vector>

#include "io/output_file.hpp"

namespace diatile::cli {

/// log₂ ‖b*ᵢ‖ for each row, or −∞ if it is dependent.
using Profile = std::vector<double>;

/// Profiles of one colour.
struct ProfileSet {
  std::string label;  ///< For the legend, or empty.
  std::vector<Profile> profiles;
};
inline constexpr std::size_t most_profile_sets = 3;

/// Throws unless the name picks a format that can be drawn.
void check_profile_path(const io::OutputPath& path);

/// The content of the .png or .svg file.
std::string draw_profiles(const io::OutputPath& path, const std::vector<ProfileSet>& sets,
                          const std::string& source);

}  // namespace diatile::cli
