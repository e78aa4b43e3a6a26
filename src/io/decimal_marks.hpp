#pragma once

#include <string_view>

#include "io/cells.hpp"
#include "io/messages.hpp"
#include "io/table_layout.hpp"

namespace diatile::io {

/// Judges from a whole file whether its points and commas are decimal marks, since in 1,234 and
/// 1.234 either could separate thousands.
class DecimalMarks {
 public:
  DecimalMarks(std::string_view file, Separator separator) : file_(file), separator_(separator) {}

  /// Takes the text of each number. Throws once the file has used both marks.
  void observe(std::string_view number, Index line);
  /// Throws or warns if the marks are still in doubt.
  void conclude(const Warn& warn) const;

 private:
  struct Use {
    std::string_view first;  // Empty until the mark is seen.
    Index line = 0;
    bool surely_decimal = false;

    void observe(char mark, std::string_view number, Index at_line);
  };

  std::string_view file_;
  Separator separator_;
  Use point_, comma_;
};

inline constexpr std::string_view decimal_comma_remedy =
    "for decimal commas in a single column, make the first line sep=;";

/// Whether the line, such as 1,5, is both one number and two.
bool is_one_number_or_two(std::string_view line);

/// Whether a table of two columns could be one column with decimal commas. Warns if so, and throws
/// if it probably is.
bool check_for_single_column(const InputFile& text, const TableLayout& layout, const Warn& warn);

}  // namespace diatile::io
