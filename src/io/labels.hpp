// Finds row labels and column names that are numbers, and so could pass for data.
#pragma once

#include "io/table_layout.hpp"

namespace diatile::io {

/// Throws where the first column or row is probably labels, and warns where it may be.
void check_numeric_labels(const InputFile& text, const TableLayout& layout, const Warn& warn);

}  // namespace diatile::io
