// Cuts a line into cells, and leaves what they mean to the caller.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace diatile::io {

enum class Separator : std::uint8_t { comma = ',', semicolon = ';', tab = '\t', blanks = ' ' };

struct Cell {
  std::string_view text;  ///< Without the blanks and quotes round it.
  bool quoted = false;

  /// Nothing at all, which is less than "".
  [[nodiscard]] bool is_absent() const { return text.empty() && !quoted; }
};

/// Replaces `cells` with those of `line`, less any absent ones at its end, and returns how many
/// there were with those. Between `blanks`, a second tab marks an empty cell, and "1 + 2i" is one.
std::size_t split_cells(std::string_view line, Separator separator, std::vector<Cell>& cells);

/// What a line such as Excel's "sep=;" says.
std::optional<Separator> declared_separator(std::string_view line);

/// Whether a cell starts with a quote that the line does not close.
bool has_open_quote(std::string_view line);

}  // namespace diatile::io
