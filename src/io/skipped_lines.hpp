// Checks the lines that a table's reader passes over, since some of them change what it means.
#pragma once

#include "io/table_layout.hpp"

namespace diatile::io {

/// Throws if Octave's comments say that the numbers below them are not the rows of one matrix.
void check_octave_comments(const InputFile& text);
/// For a table whose names matter or whose rows hold text: that, or if a cell holds a line break.
void check_lines_are_rows(const InputFile& text);

/// For a table whose first column may hold labels: warns of a comment, below line `heading`, that
/// would be a row.
void warn_of_label_as_comment(const InputFile& text, Separator separator, std::size_t width,
                              Index heading, const Warn& warn);

/// Warns of a row of empty cells, and of a comment that may be a spreadsheet's #####.
void warn_of_skipped_rows(const InputFile& text, const TableLayout& layout, const Warn& warn);

/// The remark on a title or header above the first row, which is on `line`.
std::string describe_title(Index title_lines, Index line);

}  // namespace diatile::io
