// A lattice basis or its Gram matrix, read with no rounding.
#pragma once

#include <string>

#include "io/exact_file.hpp"

namespace diatile::io {

struct Basis {
  FileInfo file;
  /// Of mp::integer for text, and of a type that `convert` takes for .npy.
  ScaledMatrix matrix;
};

/// From fplll's text or any format of open_matrix. It has two axes or more, and is real and finite.
Basis read_basis(const std::string& path, const Warn& warn);

}  // namespace diatile::io
