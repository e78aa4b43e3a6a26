#include "diatile/version.hpp"

namespace diatile {

std::string_view version() { return DIATILE_VERSION; }

}  // namespace diatile
