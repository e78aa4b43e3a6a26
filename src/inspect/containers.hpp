// Finds the GPU code in a file, whatever wraps it.
#pragma once

#include <string>

#include "inspect/code.hpp"
#include "io/input_file.hpp"

namespace diatile::inspect {

/// io::open_input, with a message that is safe text whatever the path.
io::InputFile open_file(const std::string& path);

/// Throws ValueError, with the file's name, if it is damaged or of another kind.
void read_modules(const io::InputFile& file, const Visitor& visitor);

}  // namespace diatile::inspect
