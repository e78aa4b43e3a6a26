// Finds the rows and the header of a table in which some columns may be text.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "io/cells.hpp"
#include "io/input_file.hpp"
#include "io/lines.hpp"

namespace diatile::io {

/// What a column holds in most rows. `other` is empty, or starts like a number, as 1.5m does.
enum class Content : std::uint8_t { number, text, other };

struct TableSurvey {
  Separator separator = Separator::blanks;
  Index first_line = 0;  ///< The rows are the lines with content from this one on.
  Line example;          ///< A row with all its numbers.
  std::vector<Content> contents;
  std::vector<std::string> names{};  ///< One for each column, or none.
  Index header_line = 0;
  bool lacks_first_name = false;  ///< The header is one name short, as above row labels.
  Index title_lines = 0;          ///< Lines of text above the rows, the header apart.
};

/// Whether a column's name means something to the caller. That tells a header from a comment.
using KnowsName = std::function<bool(std::string_view)>;

/// Throws if the text has no numbers, or a header that does not fit the rows.
TableSurvey survey_table(const InputFile& text, const KnowsName& knows);

}  // namespace diatile::io
