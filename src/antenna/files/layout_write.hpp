// The two halves of save_layout, for a command that checks its output's name before it works.
#pragma once

#include "diatile/antenna/layout.hpp"
#include "io/save.hpp"

namespace diatile::detail::antenna {

/// Throws unless the format can keep a layout, which is `oriented` if its elements have axes.
void check_layout_destination(const io::Destination& destination, bool oriented);

void write_layout(const io::Destination& destination, const diatile::antenna::Layout& layout);

}  // namespace diatile::detail::antenna
