// The banner and the line of sizes that start a Matrix Market file.
#pragma once

#include <vector>

#include "io/cells.hpp"
#include "io/elements.hpp"
#include "io/lines.hpp"

namespace diatile::io::matrix_market {

enum class Field : std::uint8_t { real, integer, complex, pattern, unsigned_integer };
enum class Symmetry : std::uint8_t { general, symmetric, skew, hermitian };

struct Header {
  bool coordinate = false;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  Index rows = 0, columns = 0;
  Index entries = 0;  // Lines that follow.

  [[nodiscard]] DType dtype() const {
    if (field == Field::integer) return i64;
    if (field == Field::unsigned_integer) return u64;
    return field == Field::complex ? c128 : f64;
  }
  [[nodiscard]] std::size_t numbers_in_entry() const {
    const std::size_t indices = coordinate ? 2 : 0;
    if (field == Field::pattern) return indices;
    return indices + (field == Field::complex ? 2 : 1);
  }
};

/// Moves past the banner and returns its words. Only comments and blank lines may come before it.
std::optional<Line> find_banner(Lines& lines);
/// Moves to the first entry.
Header parse_header(std::string_view file, Lines& lines);

/// A u64 comes back with the same bits.
std::optional<Index> parse_integer(std::string_view text, DType type = i64);
std::vector<Cell> words_of(const Line& line);

}  // namespace diatile::io::matrix_market
