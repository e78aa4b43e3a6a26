// Finds where the numbers of a delimited text start, and how they are separated.
#pragma once

#include <string>
#include <vector>

#include "io/cells.hpp"
#include "io/input_file.hpp"
#include "io/lines.hpp"
#include "io/messages.hpp"

namespace diatile::io {

struct TableLayout {
  Lines rows;  ///< The next line with content is the first row.
  Line first_row;
  Separator separator = Separator::blanks;
  std::size_t indent = 0;               ///< Tabs before each row's first number.
  std::size_t columns = 0;              ///< After those.
  Index title_lines = 0;                ///< Lines of text above the rows, a header included.
  std::vector<std::string_view> names;  ///< One for each column, or none.
  Index last_title_line = 0;            ///< Its number, or 0.
  std::size_t header_cells = 0;         ///< In that line, unless it holds a value.
  bool separator_is_declared = false;

  /// The separator, but `tab` for blanks that include one.
  [[nodiscard]] Separator visible_separator() const;

  /// "column 2", or "column 2 ("y")", for a column counted from 0.
  [[nodiscard]] std::string describe_column(std::size_t column) const;
};

/// The rows start at the first line that holds only numbers. Throws if there is none, or if the
/// lines above it could be damaged rows instead of a title.
TableLayout find_layout(const InputFile& text, const Warn& warn);

}  // namespace diatile::io
