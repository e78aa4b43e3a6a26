// Chooses the columns of a layout's table.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "antenna/files/layout_formats.hpp"
#include "io/mixed_table.hpp"

namespace diatile::detail::antenna {

/// The columns of a vector's components, counted from 0. A component without one is zero.
using ComponentColumns = std::array<std::optional<std::size_t>, 3>;

struct LayoutColumns {
  ComponentColumns position{}, normal{}, x_axis{};
  NamedFrame frame = NamedFrame::none;
  /// If neither names nor the user chose: all the numeric columns, up to four. Then `position` is
  /// empty, since only the values can tell whether the first holds serial numbers.
  std::vector<std::size_t> unnamed{};
  bool first_is_label = false;  ///< By its name.
};

/// `chosen` is the user's list, or empty.
LayoutColumns choose_layout_columns(const io::MixedTable& table, const std::string& chosen,
                                    const io::Warn& warn);

/// Lists the columns, and asks for --columns.
[[noreturn]] void ask_for_columns(const io::MixedTable& table, std::string_view why);

}  // namespace diatile::detail::antenna
