// Rows of numbers as field solvers print them, Fortran's habits included.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "io/input_file.hpp"
#include "io/lines.hpp"

namespace diatile::detail::antenna {

/// Null unless the text holds only numbers. They may touch, as in 1.5-2.5, and an exponent of three
/// digits may lack its E.
std::optional<std::vector<double>> numbers_in_row(std::string_view text);

/// Throws unless the line holds `count` finite numbers. `what` says what they are.
std::vector<double> required_numbers(const io::InputFile& file, const io::Line& line,
                                     std::size_t count, std::string_view what);

/// Throws unless `value` is a whole number from 1.
Index required_count(const io::InputFile& file, const io::Line& line, double value,
                     std::string_view what);

/// The number of the file's last line, for a message that says that it ends there.
Index last_line_number(const io::InputFile& file);

/// Throws if the file stops inside its last number, which could turn 1E-15 into 1E-1.
void check_last_number(const io::InputFile& file);

}  // namespace diatile::detail::antenna
