// The input of the subcommands for lattices.
#pragma once

#include <string>

#include "cli/console.hpp"
#include "io/basis.hpp"

namespace diatile::cli {

/// With `is_gram`, it throws unless each matrix is square.
io::Bases open_bases(const std::string& path, bool is_gram, const io::BasisOptions& options,
                     Console& console);

/// "3×4", "100×3×4", or "5 bases" if they differ in shape.
std::string describe_shape(const io::Bases& bases);
/// The file's name, and in a batch the matrix, for the start of a message.
std::string describe_basis(const io::Bases& bases, Index basis);
/// For a file with a remark.
std::string describe_reading(const io::Bases& bases);

/// The shape of an n×n matrix for each basis in (…, n, m).
Extents shape_of_squares(Extents bases);

/// Throws unless the bases have one shape, which the format of that file needs.
const Extents& common_shape(const io::Bases& bases, const std::string& output);

}  // namespace diatile::cli
