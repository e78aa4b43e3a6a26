// What the names in the header of a layout or of a weights file mean.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "diatile/array.hpp"
#include "io/mixed_table.hpp"

namespace diatile::detail::antenna {

enum class ColumnRole : std::uint8_t {
  unknown,
  label,  ///< A name or a serial number.
  x,
  y,
  z,
  east,
  north,
  up,
  latitude,
  longitude,
  polar,  ///< A radius or an angle.
  weight,
  real,
  imaginary,
  amplitude,
  phase,
};

struct ColumnName {
  ColumnRole role = ColumnRole::unknown;
  std::string family;  ///< The other words, in lower case: "etrs" for ETRS-X, and "n" for nx.
  std::string unit;    ///< Such as "m", "mm", "wavelengths", "deg", "rad" or "db"; or empty.

  /// 0, 1 or 2 for a coordinate, and otherwise -1.
  [[nodiscard]] int axis() const;
  [[nodiscard]] bool is_compass() const;
};

ColumnName parse_column_name(std::string_view name);
bool is_known_column_name(std::string_view name);

/// One for each column, all unknown if there is no header.
std::vector<ColumnName> column_names_of(const io::MixedTable& table);

/// How much column 0 of a row-major f64 matrix looks like serial numbers.
enum class Serial : std::uint8_t { no, rising, counting };
Serial first_column_as_serial(const Array& matrix);

}  // namespace diatile::detail::antenna
