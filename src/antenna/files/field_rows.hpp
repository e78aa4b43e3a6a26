// The header and the numbers of a θ-φ table.
#pragma once

#include <complex>
#include <vector>

#include "antenna/files/field_columns.hpp"
#include "io/input_file.hpp"
#include "io/messages.hpp"

namespace diatile::detail::antenna {

struct FieldRows {
  Index header_line = 0;
  std::vector<FieldColumn> columns;
  std::vector<Index> lines;  ///< Of each row.
  /// For each column, a value for each row, in degrees, hertz or volts; or none if it is not
  /// understood. They are finite, except for −∞ dB.
  std::vector<std::vector<std::complex<double>>> values;
};

FieldRows read_field_rows(const io::InputFile& text, const io::Warn& warn);

}  // namespace diatile::detail::antenna
