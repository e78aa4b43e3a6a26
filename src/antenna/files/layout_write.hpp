// The two halves of save_layout, for a command that checks its output's name before it works.
#pragma once

#include <string>
#include <vector>

#include "diatile/antenna/layout.hpp"
#include "io/save.hpp"

namespace diatile::detail::antenna {

struct ExtraColumn {
  std::string name;
  std::vector<double> values;  ///< One for each element.
};
using ExtraColumns = std::vector<ExtraColumn>;

bool is_delimited_format(io::Format format);

/// Throws unless the format can keep a layout, which is `oriented` if its elements have axes.
void check_layout_destination(const io::Destination& destination, bool oriented);

/// In delimited text, `extra` follows the layout's own columns.
void write_layout(const io::Destination& destination, const diatile::antenna::Layout& layout,
                  const ExtraColumns& extra = {});

}  // namespace diatile::detail::antenna
