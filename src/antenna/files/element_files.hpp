// Element patterns as solvers and test ranges write them.
#pragma once

#include <string>

#include "diatile/antenna/element.hpp"

namespace diatile::detail::antenna {

/// Tells the format by content. "-" is standard input.
diatile::antenna::Element read_element_file(const std::string& path);

}  // namespace diatile::detail::antenna
