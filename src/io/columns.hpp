// Some of a table's columns, such as the coordinates among names and serial numbers.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/cells.hpp"
#include "io/input_file.hpp"
#include "io/lines.hpp"
#include "io/matrix_file.hpp"

namespace diatile::io {

/// The places of a name in a header. Case matters only where it tells columns apart.
std::vector<std::size_t> places_named(const std::vector<Cell>& cells, std::string_view name);

/// Throws if the row is labelled as a total.
void check_row_label(std::string_view file, const Line& line, std::string_view first_cell);

/// From "x,y" or "4,5". Throws unless they are all names or all numbers from 1, and differ.
Columns parse_columns(std::string_view flag, std::string_view text);

/// Only these columns need hold numbers.
std::unique_ptr<MatrixFile> open_delimited_columns(const InputFile& text, const Columns& columns,
                                                   const Warn& warn);

/// For a format whose columns have no names.
std::unique_ptr<MatrixFile> keep_columns(std::unique_ptr<MatrixFile> file, const Columns& columns);

}  // namespace diatile::io
